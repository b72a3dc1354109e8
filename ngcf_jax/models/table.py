"""Every model, by name. The flags, the saved format and the contract tests all read this table."""

import pkgutil
from typing import TYPE_CHECKING, NamedTuple

from ngcf_jax.errors import unknown
from ngcf_jax.models import configs
from ngcf_jax.settings import Settings

if TYPE_CHECKING:
    from ngcf_jax.models.base import Model


class Entry(NamedTuple):
    module: str  # `package.file:Class`, imported only when the model is built.
    config: type[Settings]


MODELS = {
    "ngcf": Entry("ngcf_jax.models.ngcf:NGCF", configs.NGCFConfig),
    "lightgcn": Entry("ngcf_jax.models.lightgcn:LightGCN", configs.LightGCNConfig),
    "mf": Entry("ngcf_jax.models.mf:MF", configs.EmbeddingConfig),
}


def entry(name: str) -> Entry:
    if name not in MODELS:
        raise unknown("model", name, MODELS)
    return MODELS[name]


def build(name: str, config: Settings) -> "Model":
    return pkgutil.resolve_name(entry(name).module)(config)
