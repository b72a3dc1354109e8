"""What every model in the name table must do."""

import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import ngcf_jax
from ngcf_jax.evaluation.ranking import Scorer
from ngcf_jax.models.table import MODELS
from ngcf_jax.training import plan, stages, step
from tests.helpers import SMALL

pytestmark = pytest.mark.parametrize("name", MODELS)


def task_of(name, recipe="fast"):
    return stages.prepare(plan.resolve(name, recipe), SMALL.train, SMALL.train)[-1].refit


def first_state(task):
    return step.initial_state(task.model, task.optimizer, task.graph, task.key, {})


def test_pairs_blocks_and_the_training_pass_give_one_score(name):
    task = task_of(name)
    model, params, graph, state = Scorer.of(task.model, first_state(task).params, task.graph)
    users, items = jnp.array([3, 0, 59]), jnp.array([[1, 47], [0, 0], [20, 5]])

    @jax.jit
    def scores(params, graph, state):
        return (
            model.run("score_block", params, graph, state, users),
            model.run("score_pairs", params, graph, state, users, items),
            model.run("__call__", params, graph, users, items)[0],
        )

    block, pairs, trained = scores(params, graph, state)
    chex.assert_shape(block, (3, 48))
    chex.assert_trees_all_close(np.take_along_axis(block, items, 1), pairs, trained, atol=1e-5)


@pytest.mark.parametrize("recipe", ["fast", "paper"])
def test_the_train_step_lowers_for_accelerators(name, recipe):
    task = task_of(name, recipe)
    traced = step.train_steps.trace(*task, jax.eval_shape(lambda: first_state(task)), 1)
    for platform in ("tpu", "cuda"):
        program = traced.lower(lowering_platforms=(platform,)).as_text()
        assert "stablehlo.while" in program
        assert "cpu_csr" not in program
        assert "callback" not in program


def test_learns_the_communities_and_survives_saving(name, tmp_path):
    model = ngcf_jax.fit(SMALL, name, max_steps=30, ks=5, select_on="recall@5")
    assert model.result["test"]["recall@5"] > 0.25  # Chance is about 0.12.
    model.save(tmp_path)
    assert list(ngcf_jax.load(tmp_path).rows()) == list(model.rows())
