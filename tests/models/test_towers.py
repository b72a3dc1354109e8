import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from ngcf_jax.models import table
from tests import reference
from tests.helpers import from_dense, random_pairs
from tests.reference_towers import logit

# Enough rows that a batch of two users walks its own histories. User 0 has a single item.
MATRIX = random_pairs(17, 50, density=0.15).toarray()
MATRIX[0] = np.arange(50) == 3
USERS = np.array([0, 5])
ITEMS = np.array([[3, 49, 8], [*MATRIX[5].argsort()[[-1, 0]], 49]])
SIZES = {
    "embedding_size": 2,
    "layer_sizes": (4, 3),
    "representation_sizes": (3, 4),
    "matching_size": 3,
    "feature_sizes": (4, 3),
    "history_exponent": 0.8,
}
TOWERS = [name for name, entry in table.MODELS.items() if entry.family == "towers"]
TOWERS.remove("cmn")  # It has its own reference.


def build(name, **settings):
    """The model, its graph, and random parameters, so that no bias or weight is 0 or 1."""
    config = table.entry(name).config
    settings = {key: value for key, value in (SIZES | settings).items() if key in config.names()}
    model = table.build(name, config(**settings))
    graph = model.build_graph(from_dense(MATRIX))
    random = np.random.default_rng(0)
    shapes = jax.eval_shape(model.initial_params, jax.random.key(0), graph)
    return (
        model,
        graph,
        jax.tree.map(lambda x: np.float32(random.normal(0.2, 0.6, x.shape)), shapes),
    )


def all_scores(model, graph, params):
    def scores(params):
        state = model.run("encode", params, graph)
        return model.run("score_block", params, graph, state, jnp.arange(17))

    return jax.jit(scores)(params)


@pytest.mark.parametrize(
    ("name", "settings"),
    [(name, {"leave_out": True}) for name in TOWERS]
    + [("dnmf", {"leave_out": False, "layer_sizes": (3,)}), ("cfnet", {"leave_out": False})]
    + [("dgmf", {"combination": how}) for how in ("mean", "concat", "attention")],
    ids=str,
)
def test_scores_and_gradients_equal_the_dense_reference(name, settings):
    model, graph, params = build(name, **settings)

    def training_logits(params):
        rows = []
        for u, items in zip(USERS, ITEMS, strict=True):
            matrix = MATRIX.copy()
            if getattr(model.config, "leave_out", False):
                matrix[u, items[0]] = 0
                for negative in items[1:]:
                    if len(owners := np.flatnonzero(MATRIX[:, negative])):
                        matrix[owners[(u + items[0]) % len(owners)], negative] = 0
            rows.append([logit(name, params, model.config, matrix, u, i) for i in items])
        return np.array(rows)

    def summary(params):
        scores, _ = model.run("__call__", params, graph, USERS, ITEMS)
        return jnp.sin(scores).sum(), scores

    exact = reference.float64(params)
    expected = reference.gradient(lambda p: np.sin(training_logits(p)).sum(), params)
    found = jax.jit(jax.grad(summary, has_aux=True))(params)
    chex.assert_trees_all_close(found, (expected, training_logits(exact)), rtol=1e-3, atol=1e-4)

    ranked = [
        [logit(name, exact, model.config, MATRIX, u, i) for i in range(50)] for u in range(17)
    ]
    np.testing.assert_allclose(all_scores(model, graph, params), ranked, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("name", ["svdpp", "fism"])
def test_dgmf_reduces_to(name):
    """With no item histories and h = 1 it is SVD++; with no user IDs as well, FISM."""
    model, graph, params = build(name, history_exponent=0.5, leave_out=True)
    params["branch_biases"] = jax.tree.map(np.zeros_like, params["branch_biases"])
    users, items = params["branch_factors"]["users"], params["branch_factors"]["items"]
    nothing = {"embeddings": np.zeros((17, 2), np.float32)}
    reduced = {
        "bias": params["bias"],
        "branch_dgmf": {
            "users": users if name == "svdpp" else {"id": nothing, "history": users},
            "items": {"id": items, "history": nothing},
            "head": {"output": np.ones((2, 1), np.float32)},
        },
    }
    dgmf, *_ = build("dgmf", leave_out=True)
    both = [(dgmf, reduced), (model, params)]
    chex.assert_trees_all_close(*(all_scores(m, graph, p) for m, p in both), atol=1e-5)
    trained = (jax.jit(m.apply)({"params": p}, graph, USERS, ITEMS)[0] for m, p in both)
    chex.assert_trees_all_close(*trained, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "parts"),
    [("dnmf", ["dgmf", "dmlp"]), ("neumf", ["gmf", "mlp"]), ("cfnet", ["cfnet_rl", "cfnet_ml"])],
)
def test_a_fused_model_starts_as_the_weighted_mean_of_its_pretrained_parts(name, parts):
    model, graph, params = build(name, product_share=0.75)
    built = {part: build(part) for part in parts}
    fused = model.start_from(params, {part: each[2] for part, each in built.items()})
    mean = np.average([all_scores(*each) for each in built.values()], 0, [3, 1])
    np.testing.assert_allclose(all_scores(model, graph, fused), mean, atol=1e-4)


def test_cfnet_gives_the_wider_layer_to_the_longer_input():
    branch = build("cfnet_rl")[2]["branch_rl"]
    tables = [branch[side]["network"]["layer_1"]["embeddings"] for side in ("users", "items")]
    assert [table.shape for table in tables] == [(50, 4), (17, 3)]
