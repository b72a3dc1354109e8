from unittest import mock

import pytest

from ngcf_jax import InputError
from ngcf_jax.models.table import MODELS
from ngcf_jax.training.plan import resolve
from ngcf_jax.training.recipe import BUILT_IN


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("ngfc",), "Unknown model 'ngfc'. Did you mean 'ngcf'"),
        (("ngcf", "papers"), "Did you mean 'paper'"),
        (("ngcf", "absent.toml"), "Cannot read absent.toml"),
        (("ngcf", "fast", None, {"learing_rate": 1}), "Did you mean 'learning_rate'"),
        (("ngcf", "fast", None, {"layers": 2}), "ngcf with the softmax.*mean 'layer_sizes'"),
        (("mf", "fast", None, {"node_dropout": 0.1}), "for mf with"),
        (("ngcf", "paper", None, {"negative_weight": 2}), "bpr objective: 'negative_weight'"),
        (("ngcf", "fast", None, {"message_dropout": 1}), "from 0 to below 1, not 1"),
        (("ngcf", "fast", None, {"learning_rate": "nan"}), "must be a number, above 0"),
        (("ngcf", "fast", None, {"batch_size": 1.5}), "must be a whole number"),
        (("ngcf", "fast", None, {"batch_size": True}), "must be a whole number"),
        (("ngcf", "fast", None, {"seed": 2**31}), "below 2,147,483,648"),
        (("ngcf", "fast", None, {"layer_sizes": "64,x"}), "layer_sizes must be"),
        (("ngcf", "fast", None, {"sparse": "csc"}), "one of auto, bcoo, bcsr"),
        (("ngcf", "fast", None, {"refit": "maybe"}), "true or false"),
        (("dmlp", "fast", None, {"objective": "softmax"}), "must be bce or bpr, not 'softmax'"),
        (
            ("neumf", "fast", None, {"objective": "bpr", "pretrain": (), "positives": 2}),
            "for neumf",
        ),
        (("hoprec", "fast", None, {"objective": "bce"}), "must be bpr, not 'bce'"),
        (("ngcf", "fast", None, {"variant": "svdpp", "embedding_size": 8}), "embedding_size, 8"),
        (("eals", "fast", None, {"learning_rate": 1}), "for eals with the solve"),
        (("dmlp", "fast", None, {"layer_sizes": ""}), "at least one hidden layer"),
        (("fism", "fast", None, {"leave_out": False}), "the model is nsvd"),
        (("ngcf", "fast", None, {"max_steps": 0}), "max_steps or max_epochs"),
        (("ngcf", "fast", None, {"pretrain": "ngcf"}), "other models, each once"),
        (("ngcf", "fast", None, {}, {"l2": 1}), "pretrain names no model"),
        (("ngcf", "paper", None, {}, {"embedding_size": 8}), "for the whole run"),
    ],
)
def test_bad_settings_are_refused_with_the_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        resolve(*arguments)


@pytest.mark.parametrize("recipe", BUILT_IN)
@pytest.mark.parametrize("model", MODELS)
def test_every_model_has_every_recipe(model, recipe):
    assert resolve(model, recipe).stages[-1].name == model


def test_the_paper_recipe_is_the_papers():
    mf, ngcf = resolve("ngcf", "paper", "gowalla").stages
    expected = {
        "objective": "bpr",
        "batch_size": 1024,
        "embedding_size": 64,
        "embedding_std": 0,
        "layer_sizes": (64, 64, 64),
        "message_dropout": 0.1,
        "node_dropout": 0,
        "variant": "paper",
        "normalize_layers": False,
        "l2_on": "parameters",
        "patience": 50,
    }
    assert ngcf.settings().items() >= expected.items()
    assert (mf.name, mf.config.objective) == ("mf", "bpr")


def test_the_paper_recipe_of_dnmf_is_its_papers_and_the_parts_share_its_shape():
    dgmf, dmlp, dnmf = resolve("dnmf", "paper", None, {"combination": "mean"}).stages
    expected = {"batch_size": 256, "negatives": 4, "learning_rate": 1e-3, "leave_out": False}
    assert dgmf.settings().items() >= (expected | {"combination": "mean", "l2": 1e-6}).items()
    assert dmlp.settings().items() >= (expected | {"layer_sizes": (256, 128, 64)}).items()
    assert dnmf.optimizer.optimizer == "sgd"
    (scratch,) = resolve("dnmf", "paper", None, {"pretrain": ""}).stages
    assert scratch.optimizer == dmlp.optimizer


def test_the_fast_recipe_fine_tunes_more_gently_than_it_trains_from_scratch():
    tuned, scratch = (resolve("dnmf", "fast", None, s).stages[-1] for s in ({}, {"pretrain": ""}))
    assert tuned.optimizer.learning_rate < scratch.optimizer.learning_rate / 10


def test_settings_reach_pretraining_unless_it_has_its_own():
    settings = {"embedding_size": "8", "max_steps": "1e3", "learning_rate": 0.5, "l2": 3}
    mf, ngcf = resolve("ngcf", "paper", None, settings, {"learning_rate": "0.25"}).stages
    assert (mf.model.embedding_size, mf.config.max_steps, mf.config.max_epochs) == (8, 1000, 0)
    assert mf.objective.l2 == 3
    assert (mf.optimizer.learning_rate, ngcf.optimizer.learning_rate) == (0.25, 0.5)


def test_deeper_tables_of_a_recipe_file_win_and_others_do_not_apply(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text("l2 = 1\n[mf.bpr.gowalla]\nl2 = 3\n[mf]\nl2 = 2\n[softmax]\nl2 = 9\n")

    def l2(model, dataset):
        return resolve(model, str(path), dataset).stages[-1].objective.l2

    assert (l2("ngcf", "gowalla"), l2("mf", None), l2("mf", "gowalla")) == (1, 2, 3)


def test_a_recipe_for_the_pretrained_model_alone_is_used(tmp_path):
    (path := tmp_path / "mine.toml").write_text("[mf]\nl2 = 2\n")
    assert resolve("blend", str(path), settings={"pretrain": "mf"}).stages[0].objective.l2 == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("patients = 1", "'patience'"),
        ("[gowala]\nl2 = 1", "'gowalla'"),
        ("l2 =", "Cannot read"),
        ("seed = 1\n[mf]\nl2 = 1", "settings for mf, and none for ngcf"),
    ],
)
def test_a_faulty_recipe_file_is_refused(tmp_path, text, message, monkeypatch):
    (tmp_path / "mine.toml").write_text(text)
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.raises(InputError, match=message):
        resolve("ngcf", "~/mine.toml")


@pytest.mark.parametrize(
    ("model", "users", "pairs", "settings", "batch_size"),
    [
        ("dmlp", 10, 48, {}, 10),  # 24 steps of 2 positives, each with 4 negatives.
        ("dmlp", 10, 48, {"batch_size": 4096}, 4096),
        ("dmlp", 2000, 50_000, {}, 4096),
        ("dmlp", 6000, 10**6, {}, 25_000),
        ("ngcf", 400_000, 10**6, {}, 200_000),
    ],
)
def test_a_recipes_batch_follows_the_data_and_a_flags_does_not(
    model, users, pairs, settings, batch_size
):
    start = resolve(model, settings=settings)
    fitted = start.fitted_to(mock.Mock(shape=(users, 900), nnz=pairs))
    assert fitted.settings()["batch_size"] == batch_size


def test_a_blends_limits_and_widths_go_to_the_model_that_it_trains():
    trained, blend = resolve("blend", settings={"max_steps": 7, "embedding_size": 8}).stages
    assert (trained.config.max_steps, trained.model.embedding_size) == (7, 8)
    assert blend == resolve("blend").stages[-1]


def test_denser_data_gets_a_higher_temperature_unless_one_is_given():
    def temperature(pairs, **settings):
        fitted = resolve("ngcf", settings=settings).fitted_to(
            mock.Mock(shape=(1000, 1000), nnz=pairs)
        )
        return fitted.settings()["temperature"]

    assert [temperature(pairs) for pairs in (10, 18_316, 10**6)] == [0.125, 0.25, 0.5]
    assert temperature(10**6, temperature=0.1) == 0.1
