"""Values and gradients of each model against the per-edge reference, with dropout off and on."""

import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.sparse import csr_array

from ngcf_jax.models import ngcf, propagation, table
from ngcf_jax.models.configs import EmbeddingConfig, HistoryConfig, LightGCNConfig, NGCFConfig
from ngcf_jax.models.graph import symmetric_laplacian
from ngcf_jax.models.lightgcn import LightGCN
from ngcf_jax.models.mf import MF
from ngcf_jax.ops import dropout
from ngcf_jax.ops.sparse import SparseMatrix
from tests import reference
from tests.helpers import from_dense, random_pairs

PAIRS = random_pairs(11, 14, density=0.2)
HISTORY, NODES = PAIRS.toarray(), sum(PAIRS.shape)
# Few enough nodes that the last layer walks their rows alone.
SUBSETS = {"all": None, "few": np.array([0, 12, 0])}


def check(model, expected_vectors, nodes, sparse="auto", key=None):
    graph = model.build_graph(PAIRS, sparse)
    params = jax.jit(model.initial_params)(jax.random.key(1), graph)
    # Off the kinks, where a node without edges meets a bias of 0.
    random = np.random.default_rng(0)
    params = jax.tree.map(lambda leaf: leaf + random.normal(0, 0.05, leaf.shape), params)
    picked = slice(None) if nodes is None else nodes

    def summary(params):
        vectors = model.run("node_vectors", params, graph, nodes, key=key)
        return jnp.sin(vectors + 1).sum(), vectors

    gradients, vectors = jax.jit(jax.grad(summary, has_aux=True))(params)
    expected = expected_vectors(reference.float64(params))[picked]
    slopes = reference.gradient(lambda p: np.sin(expected_vectors(p)[picked] + 1).sum(), params)
    chex.assert_shape(vectors, expected.shape)
    chex.assert_trees_all_close((vectors, gradients), (expected, slopes), rtol=2e-4, atol=2e-5)


def small_ngcf(**settings):
    defaults = {"embedding_size": 3, "embedding_std": 0.5, "layer_sizes": (4, 2)}
    return ngcf.NGCF(NGCFConfig(**defaults | settings))


@pytest.mark.parametrize("nodes", SUBSETS.values(), ids=SUBSETS)
@pytest.mark.parametrize(
    "settings",
    [
        {"layer_sizes": ()},
        {"layer_sizes": (2,), "weight_init": "identity"},
        {"layer_sizes": (4, 2, 3, 2), "normalize_layers": True},
        {"variant": "authors", "normalize_layers": True},
        {"variant": "gcmc"},
        {"variant": "pinsage"},
        {"variant": "svdpp", "layer_sizes": (3,), "aggregation": "sum"},
        {"message_dropout": 0.5, "node_dropout": 0.5},  # Off without a key.
    ],
    ids=str,
)
def test_ngcf(settings, nodes):
    model = small_ngcf(**settings)
    check(model, lambda params: reference.ngcf(HISTORY, params, model.config), nodes)


@pytest.fixture
def dropout_keys(monkeypatch):
    """Hands NGCF the keys 0, 1, 2, ... in place of Flax's, so that the reference can know them."""
    keys = map(jax.random.key, range(99))
    monkeypatch.setattr(ngcf.NGCF, "make_rng", lambda *_: next(keys))
    monkeypatch.setattr(propagation.Layer, "make_rng", lambda *_: next(keys))


def mask(seed, rate, rows, columns=0):
    return np.asarray(dropout.scaled_mask(jax.random.key(seed), rate, rows, columns), np.float64)


@pytest.mark.usefixtures("dropout_keys")
@pytest.mark.parametrize("nodes", SUBSETS.values(), ids=SUBSETS)
@pytest.mark.parametrize(
    ("variant", "sparse"),
    [("paper", "auto"), ("authors", "auto"), ("gcmc", "bcoo"), ("pinsage", "auto")],
)
def test_ngcf_with_dropout(variant, nodes, sparse):
    model = small_ngcf(variant=variant, message_dropout=0.3, node_dropout=0.2)
    ids = jnp.arange(NODES)
    if variant != "authors":
        senders = [np.where(np.eye(NODES), 1, mask(seed, 0.2, ids)) for seed in (1, 3)]
        edges = [mask(2 * layer, 0.3, ids[:, None], ids) * senders[layer] for layer in (0, 1)]
        elements = None
    else:
        edges = [mask(0, 0.2, ids[:, None], ids)] * 2
        elements = [mask(1, 0.3, ids[:, None], ids[:4]), mask(2, 0.3, ids[:, None], ids[:2])]

    def expected(params):
        return reference.ngcf(HISTORY, params, model.config, edges, elements)

    check(model, expected, nodes, sparse, jax.random.key(0))


@pytest.mark.parametrize("nodes", SUBSETS.values(), ids=SUBSETS)
@pytest.mark.parametrize("layers", [1, 3])
def test_lightgcn(layers, nodes):
    model = LightGCN(LightGCNConfig(embedding_size=3, layers=layers))
    check(model, lambda params: reference.lightgcn(HISTORY, params, model.config), nodes)


@pytest.mark.parametrize("nodes", SUBSETS.values(), ids=SUBSETS)
@pytest.mark.parametrize(
    ("name", "layer", "depth", "joined"),
    [
        ("gcmc", reference.gcmc_layer, 1, lambda outputs: outputs[-1]),
        ("pinsage", reference.pinsage_layer, 2, lambda outputs: outputs[-1]),
        ("spectralcf", reference.spectral_layer, 3, np.hstack),
    ],
    ids=["gcmc", "pinsage", "spectralcf"],
)
def test_the_other_graph_models(name, layer, depth, joined, nodes):
    kind = table.entry(name).config
    assert len(kind().layer_sizes) == depth
    config = kind(embedding_size=3, embedding_std=0.5, layer_sizes=(4,) * depth)

    def expected(params):
        return joined(reference.propagated(HISTORY, params, config, layer))

    check(table.build(name, config), expected, nodes)


def test_ngcf_svd_is_svd_plus_plus_when_only_users_receive_messages():
    """The paper's section 2.5.1: p_ui = |N_u|^-1/2 and p_iu = 0."""
    model = small_ngcf(variant="svdpp", layer_sizes=(3,), aggregation="sum")
    decay = np.zeros((NODES, NODES), np.float32)
    decay[:11, 11:] = HISTORY / np.sqrt(np.maximum(HISTORY.sum(1, keepdims=True), 1))
    graph = model.build_graph(PAIRS).replace(laplacian=SparseMatrix.of(csr_array(decay)))
    params = model.initial_params(jax.random.key(0), graph)

    svdpp = table.build("svdpp", HistoryConfig(embedding_size=3))
    p, q = np.split(params["embeddings"], [11])

    def tied(leaf):  # Its history table is the item table, and its biases stay 0.
        return {p.shape: p, q.shape: q}.get(leaf.shape, leaf)

    theirs = jax.tree.map(tied, svdpp.initial_params(jax.random.key(0), graph))
    scores = [
        each.run("score_block", own, graph, each.run("encode", own, graph), jnp.arange(11))
        for each, own in [(model, params), (svdpp, theirs)]
    ]
    np.testing.assert_allclose(*scores, atol=1e-6)
    np.testing.assert_allclose(scores[0], (p + decay[:11, 11:] @ q) @ q.T, atol=1e-6)


def test_a_batch_with_more_rows_than_nodes_gets_the_same_vectors():
    model = small_ngcf()
    graph, users, items = model.build_graph(PAIRS), np.arange(40) % 11, np.arange(40) % 14
    params = model.initial_params(jax.random.key(0), graph)
    whole, some = (model.run("encode", params, graph, *rows) for rows in [(), (users, items)])
    chex.assert_trees_all_close(some[:2], (whole.users[users], whole.items[items]), atol=1e-6)


def test_mf():
    model = MF(EmbeddingConfig(embedding_size=3))
    check(model, lambda params: params["embeddings"], SUBSETS["few"])


def test_the_laplacian_is_a_bcoo_with_hand_worked_values():
    laplacian, half = symmetric_laplacian(from_dense([[1, 1], [0, 1]])), 0.5**0.5
    expected = [[0, 0, half, 0.5], [0, 0, 0, half], [half, 0, 0, 0], [0.5, half, 0, 0]]
    assert isinstance(laplacian, jax.experimental.sparse.BCOO)
    np.testing.assert_allclose(laplacian.todense(), expected, rtol=1e-6)


def test_xavier_bounds_follow_each_tables_own_shape():
    model = ngcf.NGCF(NGCFConfig(layer_sizes=(32,)))
    params = model.initial_params(jax.random.key(0), model.build_graph(random_pairs(50, 400)))
    users, items = np.split(params["embeddings"], [50])
    for array in (users, items, params["layer_1"]["w1"]["kernel"]):
        assert np.abs(array).max() == pytest.approx((6 / sum(array.shape)) ** 0.5, rel=0.01)
