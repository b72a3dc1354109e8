import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from ngcf_jax.models.cmn import CMN
from ngcf_jax.models.configs import CMNConfig, NeuMFConfig
from ngcf_jax.models.embeddings import left_out_users
from ngcf_jax.models.ncf import NeuMF
from tests import reference
from tests.helpers import random_pairs

PAIRS = random_pairs(9, 6, density=0.5)
COLUMNS = [np.flatnonzero(column) for column in PAIRS.toarray().T]


def started(**settings):
    model = CMN(CMNConfig(embedding_size=3, **settings))
    graph, random = model.build_graph(PAIRS), np.random.default_rng(0)
    shapes = jax.eval_shape(model.initial_params, jax.random.key(0), graph)
    return model, jax.tree.map(lambda leaf: random.normal(0, 0.8, leaf.shape), shapes), graph


def capped(users, cap):
    return users if len(users) <= cap else users[np.arange(cap) * len(users) // cap]


@pytest.mark.parametrize(("hops", "cap"), [(1, 9), (2, 9), (3, 2)])
def test_blocks_and_pairs_follow_the_equations(hops, cap):
    model, params, graph = started(hops=hops, neighbours=cap)
    expected = [
        [reference.cmn(params, model.config, u, i, capped(COLUMNS[i], cap)) for i in range(6)]
        for u in range(9)
    ]

    @jax.jit
    def both(params):
        given = params, graph, model.run("encode", params, graph), jnp.arange(9)
        items = jnp.tile(jnp.arange(6), (9, 1))
        return model.run("score_block", *given), model.run("score_pairs", *given, items)

    for scores in both(params):
        np.testing.assert_allclose(scores, expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("cap", [2, 9])
def test_training_leaves_the_user_out_and_has_the_references_gradients(cap):
    model, params, graph = started(neighbours=cap)
    users, positives = PAIRS.nonzero()
    items = np.column_stack([positives, (positives + users) % 6])
    left_out = np.asarray(left_out_users(graph.history, users, items))
    assert (left_out[:, 0] == users).all()

    def expected(params):
        scores = [
            reference.cmn(params, model.config, u, i, capped(COLUMNS[i][COLUMNS[i] != v], cap))
            for u, i, v in zip(users.repeat(2), items.ravel(), left_out.ravel(), strict=True)
        ]
        return np.sin(scores).sum()

    def found(params):
        return jnp.sin(model.run("__call__", params, graph, users, items)[0]).sum()

    chex.assert_trees_all_close(
        jax.jit(jax.value_and_grad(found))(params),
        (expected(params), reference.gradient(expected, params)),
        rtol=1e-3,
        atol=1e-4,
    )


def test_ranking_memory_beyond_the_scores_does_not_grow_with_the_catalogue():
    model = CMN(CMNConfig())

    def spare_bytes(n_items):
        graph = model.build_graph(random_pairs(64, n_items, density=0.01))
        params = jax.eval_shape(model.initial_params, jax.random.key(0), graph)
        run = jax.jit(model.run, static_argnums=0)
        given = params, graph, run.eval_shape("encode", params, graph), jnp.arange(64)
        memory = run.lower("score_block", *given).compile().memory_analysis()
        return memory.temp_size_in_bytes - memory.output_size_in_bytes

    assert spare_bytes(40_960) < 1.2 * spare_bytes(4096) < 16e6


def test_cmn_and_neumf_start_from_mf():
    table = np.random.default_rng(0).normal(size=(15, 3)).astype(np.float32)
    mf, (cmn, _, graph) = {"mf": {"embeddings": table}}, started(start_at_one=True)
    params = cmn.start_from(jax.jit(cmn.initial_params)(jax.random.key(0), graph), mf)
    state = cmn.run("encode", params, graph)
    scores = cmn.run("score_block", params, graph, state, jnp.arange(9))
    np.testing.assert_allclose(scores, table[:9] @ table[9:].T, atol=1e-5)

    neumf = NeuMF(NeuMFConfig(embedding_size=3, layer_sizes=(4, 4)))
    params = neumf.start_from(jax.jit(neumf.initial_params)(jax.random.key(0), graph), mf)
    for branch in ("branch_gmf", "branch_mlp"):
        sides = [params[branch][side]["embeddings"] for side in ("users", "items")]
        np.testing.assert_array_equal(np.concatenate(sides), table)
