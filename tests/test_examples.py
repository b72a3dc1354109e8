import runpy
from pathlib import Path

import pytest

import ngcf_jax
from ngcf_jax import InputError
from ngcf_jax.models import table
from ngcf_jax.training import configs

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture(autouse=True)
def own_tables():
    saved = [(each, dict(each)) for each in (table.MODELS, table.FAMILIES, configs.OBJECTIVES)]
    yield
    for each, content in saved:
        each.clear()
        each.update(content)


def example(name):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")


def beats_popularity(model):
    return model.result["test"]["recall@20"] > 2 * model.result["popularity"]["test"]["recall@20"]


def test_a_model_from_outside_trains_saves_and_takes_new_users(tmp_path):
    model = example("own_model")["model"]
    assert beats_popularity(model)
    model.save(tmp_path)
    assert (
        ngcf_jax.load(tmp_path).recommend(history=[1, 21]).equals(model.recommend(history=[1, 21]))
    )
    del table.MODELS[model.trained.name]
    with pytest.raises(InputError, match="register_model"):
        ngcf_jax.load(tmp_path)


def test_a_loss_from_outside_trains():
    model = example("own_loss")["model"]
    assert beats_popularity(model)
    assert model.result["config"]["margin"] == 0.5


def test_the_pure_functions_train_without_fit():
    assert example("pure_functions")["metrics"]["recall@20"] > 0.15


def test_a_built_in_name_cannot_be_taken():
    with pytest.raises(InputError, match="a new name"):
        ngcf_jax.register_model("ngcf", object, object)
