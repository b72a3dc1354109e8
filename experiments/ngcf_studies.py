"""The NGCF paper's experiments, as lists of runs. All train with BPR."""

from typing import Any

from experiments import ngcf_pages as pages
from experiments.studies import Case, SettingsOf, Study


def _case(model: str, value: Any = None, **changes: Any) -> Case:
    return Case(model, value, {"objective": "bpr", **changes})


def _ngcf(settings: SettingsOf, layers: int, value: Any = None, **changes: Any) -> Case:
    sizes = (settings("ngcf")["embedding_size"],) * layers
    return _case("ngcf", value, layer_sizes=sizes, **changes)


def _comparison(settings: SettingsOf) -> list[Case]:
    baselines = ("mf", "neumf", "cmn", "hoprec", "gcmc", "pinsage", "spectralcf")
    return [*map(_case, baselines), _ngcf(settings, 3)]


def _depth(settings: SettingsOf) -> list[Case]:
    return [_ngcf(settings, layers, layers) for layers in (1, 2, 3, 4)]


def _layers(settings: SettingsOf) -> list[Case]:
    return [
        _ngcf(settings, 1, "SVD++", variant="svdpp"),
        _ngcf(settings, 1, "GC-MC", variant="gcmc"),
        _ngcf(settings, 1, "PinSage", variant="pinsage"),
        _ngcf(settings, 1, "SVD++, summed: NGCF-SVD", variant="svdpp", aggregation="sum"),
        _ngcf(settings, 1, "NGCF"),
    ]


def _dropout(settings: SettingsOf) -> list[Case]:
    def case(kind: str, rate: float) -> Case:
        rates = {"message_dropout": 0, "node_dropout": 0} | {f"{kind}_dropout": rate}
        return _ngcf(settings, 1, f"{kind} {rate}" if rate else "none", **rates)

    dropped = [case(kind, rate) for kind in ("message", "node") for rate in (0.2, 0.5)]
    return [*dropped, case("node", 0)]


def _epochs(settings: SettingsOf) -> list[Case]:
    return [_case("mf"), _ngcf(settings, 3, pretrain=())]


def _embeddings(settings: SettingsOf) -> list[Case]:
    return [_case("mf"), _ngcf(settings, 3)]


_BOTH, _GOWALLA, _YELP = ("gowalla", "yelp2018"), ("gowalla",), ("yelp2018",)
STUDIES = {
    "ngcf_comparison": Study("The overall comparison", "", _comparison, pages.comparison, _BOTH),
    "ngcf_sparsity": Study("Users by activity", "", _comparison, pages.sparsity, _BOTH),
    "ngcf_depth": Study("NGCF's depth", "layers", _depth, pages.depth, _YELP),
    "ngcf_layers": Study("NGCF-1 with other layers", "layer", _layers, pages.layers, _YELP),
    "ngcf_dropout": Study(
        "Message and node dropout in NGCF-1", "dropout", _dropout, pages.dropout, _GOWALLA
    ),
    "ngcf_epochs": Study("Recall by epoch", "", _epochs, pages.epochs, _BOTH),
    "ngcf_embeddings": Study("The embeddings", "", _embeddings, pages.embeddings, _GOWALLA),
}
