import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from ngcf_jax.models import table
from ngcf_jax.training import objectives
from ngcf_jax.training.configs import BCEConfig, BPRConfig, SoftmaxConfig
from ngcf_jax.training.objectives import Examples
from tests import reference
from tests.helpers import from_dense, random_pairs

PAIRS, KEY = random_pairs(40, 9), jax.random.key(0)
CONFIGS = {
    "bpr": BPRConfig(batch_size=16, l2=0.1),
    "bpr with L2 on the batch": BPRConfig(batch_size=16, l2=0.1, l2_on="batch"),
    "bce": BCEConfig(batch_size=16, negatives=3, l2=0.1),
    "softmax": SoftmaxConfig(batch_size=12, group_size=4, negatives=5, negative_weight=1.2),
    "softmax on few users": SoftmaxConfig(batch_size=4, negatives=99),
}
each_objective = pytest.mark.parametrize("config", CONFIGS.values(), ids=CONFIGS)


class Case:
    def __init__(self, config, name="mf", pairs=PAIRS, **settings):
        self.model = table.build(name, table.entry(name).config(embedding_size=3, **settings))
        self.graph = self.model.build_graph(pairs)
        self.objective = objectives.build(type(config).__name__[:-6].lower(), config, pairs)
        self.params = jax.jit(self.model.initial_params)(KEY, self.graph)
        self.batch = jax.device_get(jax.jit(self.objective.draw)(KEY, self.graph))

    def loss_and_gradients(self):
        def loss(params, batch):
            return self.objective.loss(self.model, params, self.graph, batch, KEY)

        return jax.jit(jax.value_and_grad(loss))(self.params, self.batch)


@each_objective
def test_loss_and_gradients_equal_the_reference(config):
    case = Case(config)

    def loss(params):
        if isinstance(config, BPRConfig):
            return reference.bpr(params["embeddings"], 40, case.batch, params, config)
        if isinstance(config, BCEConfig):
            return reference.bce(params["embeddings"], 40, case.batch, config.l2)
        return reference.softmax(
            params["embeddings"],
            PAIRS.toarray(),
            case.batch,
            config.temperature,
            config.negative_weight,
        )

    expected = loss(reference.float64(case.params)), reference.gradient(loss, case.params)
    chex.assert_trees_all_close(case.loss_and_gradients(), expected, rtol=1e-4, atol=1e-5)


@each_objective
def test_the_batch_duplicated_has_the_same_loss(config):
    case = Case(config)
    once, _ = case.loss_and_gradients()
    case.batch = jax.tree.map(lambda part: np.concatenate([part, part]), case.batch)
    assert case.loss_and_gradients()[0] == pytest.approx(float(once), rel=1e-5)


@pytest.mark.parametrize(
    ("config", "gap", "expected"),
    [
        (BPRConfig(l2=0), 1e4, 0),
        (BPRConfig(l2=0), -1e4, 1e4),
        (BCEConfig(l2=0), 1e4, 0.34657),
        (BCEConfig(l2=0), -1e4, 5000.3466),
    ],
)
def test_huge_score_gaps_stay_finite(config, gap, expected):
    case = Case(config, pairs=from_dense([[1, 0]]))
    case.params = {"embeddings": jnp.array([[1, 0, 0], [gap, 0, 0], [0, 0, 0]])}
    case.batch = Examples(np.array([0]), np.array([[0, 1]]))
    loss, gradients = case.loss_and_gradients()
    assert float(loss) == pytest.approx(expected, rel=1e-4)
    chex.assert_tree_all_finite(gradients)


def test_a_tiny_temperature_stays_finite():
    chex.assert_tree_all_finite(Case(SoftmaxConfig(temperature=1e-4)).loss_and_gradients())


@pytest.mark.parametrize("config", [CONFIGS["bpr"], CONFIGS["softmax"]], ids=["bpr", "softmax"])
def test_zero_embeddings_and_nodes_without_edges_stay_finite(config):
    case = Case(config, "ngcf", layer_sizes=(2, 2), normalize_layers=True)
    case.params["embeddings"] *= 0
    chex.assert_tree_all_finite(case.loss_and_gradients())
