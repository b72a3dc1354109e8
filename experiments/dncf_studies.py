"""The DNCF paper's experiments, as lists of runs."""

from experiments import dncf_pages as pages
from experiments.studies import Case, SettingsOf, Study


def _comparison(_: SettingsOf) -> list[Case]:
    baselines = "itempop eals biased_mf gmf mlp neumf cfnet_rl cfnet_ml cfnet jncf"
    return [Case(model) for model in f"{baselines} dgmf dmlp dnmf".split()]


def _top_k(_: SettingsOf) -> list[Case]:
    return [Case(model) for model in ("gmf", "dgmf", "mlp", "cfnet_ml", "dmlp")]


def _pretraining(_: SettingsOf) -> list[Case]:
    return [Case("dnmf", "without", {"pretrain": ()}), Case("dnmf", "with")]


def _negatives(settings: SettingsOf) -> list[Case]:
    """A batch keeps its number of positives."""
    cases = []
    for model in ("dgmf", "dmlp"):
        own = settings(model)
        for count in (1, 2, 4, 8):
            batch_size = own["batch_size"] * (1 + count) // (1 + own["negatives"])
            cases.append(Case(model, count, {"negatives": count, "batch_size": batch_size}))
    return cases


def _factors(_: SettingsOf) -> list[Case]:
    sizes = (8, 16, 32, 64)
    return [Case("dgmf", size, {"embedding_size": size}) for size in sizes] + [
        Case("dmlp", size, {"embedding_size": size, "layer_sizes": (4 * size, 2 * size, size)})
        for size in sizes
    ]


def _depth(_: SettingsOf) -> list[Case]:
    return [Case("dmlp", n, {"layer_sizes": (512, 256, 128, 64)[-n:]}) for n in (1, 2, 3, 4)]


def _combination(_: SettingsOf) -> list[Case]:
    return [Case("dgmf", g, {"combination": g}) for g in ("sum", "mean", "concat", "attention")]


def _history(_: SettingsOf) -> list[Case]:
    return [
        Case("dgmf", "kept", {"leave_out": False}),
        Case("dgmf", "left out", {"leave_out": True}),
    ]


def _relatives(_: SettingsOf) -> list[Case]:
    return [Case(model) for model in ("nsvd", "fism", "svdpp", "delf", "dgmf")]


_ALL, _ONE = ("amusic", "atoy", "lastfm"), ("amusic",)
STUDIES = {
    "comparison": Study("The overall comparison", "", _comparison, pages.results, _ALL, 3),
    "top_k": Study("Lists of 1 to 10 items", "K", _top_k, pages.top_k, _ALL, 3),
    "pretraining": Study(
        "DNMF with and without pre-training", "pre-training", _pretraining, pages.results, _ONE
    ),
    "negatives": Study("The number of negatives", "negatives", _negatives, pages.curves, _ONE),
    "factors": Study("The number of factors", "factors", _factors, pages.curves, _ONE),
    "depth": Study("DMLP's depth", "hidden layers", _depth, pages.curves, _ONE),
    "combination": Study(
        "DGMF's combination function", "function", _combination, pages.results, _ONE, 3
    ),
    "history": Study(
        "The predicted pair in the histories", "the pair is", _history, pages.results, _ONE, 3
    ),
    "relatives": Study("DGMF's relatives", "", _relatives, pages.results, _ONE),
}
