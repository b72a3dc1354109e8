import chex
import jax
import numpy as np
import pytest

from ngcf_jax.training import plan, stages, step
from ngcf_jax.training.configs import OptimizerConfig
from ngcf_jax.training.optimizer import Optimizer
from tests import reference
from tests.helpers import SMALL, only_cpu, random_pairs


def start(recipe, pairs, **settings):
    task = stages.prepare(plan.resolve("ngcf", recipe, None, settings), pairs, pairs)[-1].refit
    return task, step.initial_state(task.model, task.optimizer, task.graph, task.key, {})


@pytest.mark.parametrize("recipe", ["paper", "authors"])
def test_bpr_recipes_follow_the_reference_step_for_step(recipe):
    """From the same weights and batches. The rate and L2 are raised so that each has an effect."""
    pairs = random_pairs(5, 6, density=0.5)
    sizes = {"embedding_size": 3, "layer_sizes": (3, 2, 2), "message_dropout": 0}
    task, state = start(recipe, pairs, **sizes, learning_rate=0.02, l2=0.05, batch_size=16)
    params = reference.float64(state.params)
    adam, losses = reference.Adam(params, 0.02), []
    draw = jax.jit(task.objective.draw)
    for number in range(25):
        batch = jax.device_get(draw(step.keys_of_step(task.key, number)[0], task.graph))

        def expected_loss(params, batch=batch):
            vectors = reference.ngcf(pairs.toarray(), params, task.model.config)
            return reference.bpr(vectors, 5, batch, params, task.objective.config)

        state, loss = step.train_steps(*task, state, 1)
        assert loss == pytest.approx(expected_loss(params), rel=1e-4)
        params = adam.step(params, reference.gradient(expected_loss, params))
        losses.append(loss)
    chex.assert_trees_all_close(state.params, params, atol=1e-4)
    assert losses[-1] < 0.7 * losses[0]


@only_cpu
def test_how_steps_are_cut_into_dispatches_changes_nothing():
    task, whole = start("paper", SMALL.train, node_dropout=0.1)
    cut = jax.tree.map(jax.numpy.copy, whole)
    whole, _ = step.train_steps(*task, whole, 6)
    for count in (1, 0, 3, 2):
        cut, _ = step.train_steps(*task, cut, count)
    chex.assert_trees_all_equal(cut, whole)


@pytest.mark.parametrize("recipe", ["fast", "paper"])
def test_every_sparse_form_gives_the_same_loss(recipe):
    losses = []
    for sparse in ("auto", "bcoo", "bcsr"):
        task, state = start(recipe, SMALL.train, sparse=sparse, layer_sizes=(8, 8))
        losses.append(step.train_steps(*task, state, 3)[1])
    chex.assert_trees_all_close(*losses, rtol=1e-4)


@pytest.mark.parametrize(("rule", "direction"), [("adam", 1), ("sgd", 7)])
def test_rates_decay_and_weight_decay_by_hand(rule, direction):
    config = OptimizerConfig(
        optimizer=rule, learning_rate=0.1, weight_rate_ratio=0.5, weight_decay=0.2, half_life=1
    )
    params = {"embeddings": np.float32(3), "layer": {"kernel": np.float32(3)}}
    gradients = jax.tree.map(lambda _: np.float32(7), params)
    descent = Optimizer(config, steps_per_epoch=4).transformation()
    moments = descent.init(params)
    for pace in (1, 0.5):
        updates, moments = descent.update(gradients, moments, params)
        move = -0.1 * pace * direction
        expected = {"embeddings": move - pace * 3 * 0.2 / 4, "layer": {"kernel": move / 2}}
        chex.assert_trees_all_close(updates, expected, rtol=1e-4)


def test_averaging_by_hand():
    task, state = start("fast", SMALL.train, layer_sizes=(), averaging=0.5)
    tables = []
    for _ in range(3):
        state, _ = step.train_steps(*task, state, 1)
        tables.append(np.array(state.params["embeddings"]))
    expected = (tables[0] + 2 * tables[1] + 3 * tables[2]) / 6
    np.testing.assert_allclose(state.trained_params["embeddings"], expected, atol=1e-6)


def test_bfloat16_changes_a_step_slightly_and_keeps_the_state_float32():
    def trained(precision):
        task, state = start("fast", SMALL.train, precision=precision)
        return step.train_steps(*task, state, 5)

    (_, exact), (state, rounded) = trained("float32"), trained("bfloat16")
    assert 0 < abs(rounded - exact) < 0.01 * exact
    assert {leaf.dtype.name for leaf in jax.tree.leaves(state)} == {"float32", "int32"}
