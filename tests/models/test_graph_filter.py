"""The filter and the blend against dense NumPy."""

import jax
import numpy as np
import pytest
import scipy.linalg

import ngcf_jax
from ngcf_jax import InputError
from ngcf_jax.evaluation.ranking import Scorer
from ngcf_jax.models import table
from ngcf_jax.models.configs import GraphFilterConfig
from ngcf_jax.ops.sparse import SparseMatrix
from tests.helpers import SMALL, from_dense, random_pairs


def dense_filter(pairs, config):
    """[items, items]"""
    matrix = pairs.toarray().astype(float)
    of_users, of_items = np.maximum(matrix.sum(1), 1), np.maximum(matrix.sum(0), 1)
    normalised = matrix / np.sqrt(np.outer(of_users, of_items))
    gram = normalised.T @ normalised
    total = sum(c * np.linalg.matrix_power(gram, n + 1) for n, c in enumerate(config.polynomial))
    top = np.linalg.svd(normalised)[2][: min(config.rank, np.linalg.matrix_rank(normalised))]
    total += config.rank_weight * top.T @ top
    return total * np.outer(of_items**-config.degree_exponent, of_items**config.degree_exponent)


def all_scores(scorer, state=None):
    users = np.arange(len(jax.tree.leaves((state or scorer.state).users)[0]))
    return scorer.model.run("score_block", *scorer[1:3], state or scorer.state, users)


@pytest.mark.parametrize(
    ("pairs", "settings"),
    [
        (random_pairs(20, 15), {}),
        (random_pairs(20, 15), {"polynomial": (1, -1.5, 0.8), "degree_exponent": 0.45}),
        (random_pairs(9, 15), {"rank": 512}),
        (random_pairs(70, 90), {"rank": 512}),  # More columns than are multiplied at once.
        (SMALL.train, {"polynomial": (1, -0.8), "rank": 4}),
    ],
)
def test_the_filter_is_its_formula_for_trained_and_new_users(pairs, settings):
    model = table.build("graph_filter", config := GraphFilterConfig(**settings))
    graph = model.build_graph(pairs)
    params, _ = jax.jit(model.sweep)(model.initial_params(jax.random.key(0), graph), graph)
    scorer, expected = Scorer.of(model, params, graph), dense_filter(pairs, config)
    np.testing.assert_allclose(all_scores(scorer), pairs @ expected, atol=2e-4)
    histories = random_pairs(3, pairs.shape[1], seed=5)
    new = model.run("fold_in", *scorer[1:], SparseMatrix.of(histories))
    np.testing.assert_allclose(all_scores(scorer, new), histories @ expected, atol=2e-4)


def test_tiny_components_use_none_of_the_rank_and_their_users_get_popular_items():
    pairs = from_dense(scipy.linalg.block_diag(SMALL.train.toarray(), np.eye(30)))
    model = table.build("graph_filter", config := GraphFilterConfig(rank=4))
    graph = model.build_graph(pairs)
    params, _ = jax.jit(model.sweep)(model.initial_params(jax.random.key(0), graph), graph)
    scores = np.asarray(all_scores(Scorer.of(model, params, graph)))
    expected = SMALL.train @ dense_filter(SMALL.train, config)
    np.testing.assert_allclose(scores[:60, :48], expected, atol=2e-4)
    assert scores[60, :48].argmax() == SMALL.train.sum(0).argmax()


def test_the_filter_never_holds_an_item_by_item_matrix():
    model = table.build("graph_filter", GraphFilterConfig(polynomial=(1, -0.8), rank=8))
    graph = model.build_graph(random_pairs(50, 5000, density=0.002))
    params = model.initial_params(jax.random.key(0), graph)
    programs = (
        jax.jit(model.sweep).lower(params, graph),
        jax.jit(lambda: all_scores(Scorer.of(model, params, graph))).lower(),
    )
    assert not any("5000x5000" in program.as_text() for program in programs)
    assert all("5000x" in program.as_text() for program in programs)


def test_the_blend_adds_the_filter_to_its_model_with_the_weight_that_validation_chose():
    settings = {"embedding_size": 8, "max_steps": 20, "select_on": "recall@5"}
    blend = ngcf_jax.fit(SMALL, "blend", pretrain="mf", rank=4, **settings)
    own = ngcf_jax.fit(SMALL, "mf", **settings)
    curve = blend.result["curve"]
    assert curve[0]["recall@5"] == pytest.approx(own.result["validation"]["recall@5"])
    assert blend.result["validation"]["recall@5"] == max(point["recall@5"] for point in curve)
    weight = 0.015 * 1.5 ** (blend.result["steps"] - 1)
    assert blend.trained.params["weight"] == pytest.approx(weight)

    def scaled(scores):
        unseen = scores * (1 - SMALL.train.toarray())
        return scores / np.maximum(np.linalg.norm(unseen, axis=1, keepdims=True), 1e-10)

    trained = own.trained.state.users @ own.trained.state.items.T
    filtered = SMALL.train @ dense_filter(SMALL.train, blend.trained.config)
    expected = scaled(trained) + weight * scaled(filtered)
    np.testing.assert_allclose(all_scores(blend.queries.ranker.scorer), expected, atol=1e-3)


@pytest.mark.parametrize("pretrain", ["", "gmf", "mf,ngcf"])
def test_a_blend_needs_one_vector_model(pretrain):
    with pytest.raises(InputError, match=r"(?i)blend"):
        ngcf_jax.fit(SMALL, "blend", pretrain=pretrain)
