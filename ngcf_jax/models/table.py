"""Every model, by name. The flags, the saved format and the contract tests all read this table."""

import pkgutil
from typing import TYPE_CHECKING, Any, NamedTuple

from ngcf_jax.errors import unknown
from ngcf_jax.models import configs
from ngcf_jax.settings import Settings

if TYPE_CHECKING:
    from ngcf_jax.models.base import Model


class Entry(NamedTuple):
    module: str | type  # A class, or `package.file:Class` to import when the model is built.
    config: type[Settings]
    family: str


# The objectives that fit each family, its default first. Softmax needs one vector per node.
FAMILIES: dict[str, tuple[str, ...]] = {
    "vectors": ("bpr", "softmax", "bce"),
    "towers": ("bce", "bpr"),
    "walks": ("bpr",),
    "solved": ("solve",),
}

MODELS = {
    "ngcf": Entry("ngcf_jax.models.ngcf:NGCF", configs.NGCFConfig, "vectors"),
    "lightgcn": Entry("ngcf_jax.models.lightgcn:LightGCN", configs.LightGCNConfig, "vectors"),
    "mf": Entry("ngcf_jax.models.mf:MF", configs.VectorConfig, "vectors"),
    "gcmc": Entry("ngcf_jax.models.gcmc:GCMC", configs.GCMCConfig, "vectors"),
    "pinsage": Entry("ngcf_jax.models.pinsage:PinSage", configs.PinSageConfig, "vectors"),
    "spectralcf": Entry(
        "ngcf_jax.models.spectralcf:SpectralCF", configs.PropagationConfig, "vectors"
    ),
    "hoprec": Entry("ngcf_jax.models.mf:MF", configs.VectorConfig, "walks"),
    "cmn": Entry("ngcf_jax.models.cmn:CMN", configs.CMNConfig, "towers"),
    "dgmf": Entry("ngcf_jax.models.dncf:DGMF", configs.DGMFConfig, "towers"),
    "dmlp": Entry("ngcf_jax.models.dncf:DMLP", configs.DMLPConfig, "towers"),
    "dnmf": Entry("ngcf_jax.models.dncf:DNMF", configs.DNMFConfig, "towers"),
    "gmf": Entry("ngcf_jax.models.ncf:GMF", configs.GMFConfig, "towers"),
    "mlp": Entry("ngcf_jax.models.ncf:MLP", configs.MLPConfig, "towers"),
    "neumf": Entry("ngcf_jax.models.ncf:NeuMF", configs.NeuMFConfig, "towers"),
    "cfnet_rl": Entry("ngcf_jax.models.cfnet:CFNetRL", configs.CFNetRLConfig, "towers"),
    "cfnet_ml": Entry("ngcf_jax.models.cfnet:CFNetML", configs.CFNetMLConfig, "towers"),
    "cfnet": Entry("ngcf_jax.models.cfnet:CFNet", configs.CFNetConfig, "towers"),
    "jncf": Entry("ngcf_jax.models.jncf:JNCF", configs.JNCFConfig, "towers"),
    "delf": Entry("ngcf_jax.models.delf:DELF", configs.DMLPConfig, "towers"),
    "biased_mf": Entry("ngcf_jax.models.biased:BiasedMF", configs.EmbeddingConfig, "towers"),
    "svdpp": Entry("ngcf_jax.models.biased:SVDPlusPlus", configs.HistoryConfig, "towers"),
    "nsvd": Entry("ngcf_jax.models.biased:NSVD", configs.HistoryConfig, "towers"),
    "fism": Entry("ngcf_jax.models.biased:FISM", configs.FISMConfig, "towers"),
    "graph_filter": Entry(
        "ngcf_jax.models.graph_filter:GraphFilter", configs.GraphFilterConfig, "solved"
    ),
    "blend": Entry("ngcf_jax.models.blend:Blend", configs.GraphFilterConfig, "solved"),
    "eals": Entry("ngcf_jax.models.eals:EALS", configs.EALSConfig, "solved"),
    "itempop": Entry("ngcf_jax.models.itempop:ItemPop", Settings, "solved"),
}


def entry(name: str) -> Entry:
    if name not in MODELS:
        raise unknown("model", name, MODELS)
    return MODELS[name]


def build(name: str, config: Settings) -> "Model":
    return imported(entry(name).module)(config)


def imported(kind: str | type) -> Any:
    return pkgutil.resolve_name(kind) if isinstance(kind, str) else kind
