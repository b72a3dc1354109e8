import jax
import numpy as np
import pytest

from ngcf_jax.evaluation.ranking import encode
from ngcf_jax.models.configs import EALSConfig
from ngcf_jax.models.eals import EALS
from ngcf_jax.models.itempop import ItemPop
from ngcf_jax.training import plan, stages
from tests.helpers import from_dense, random_pairs


def test_itempop_scores_an_item_by_its_users():
    model = ItemPop(None)
    state = encode(model, {}, model.build_graph(from_dense([[1, 0, 1], [0, 0, 1]])))
    assert (state.users @ state.items.T).tolist() == [[1, 0, 2], [1, 0, 2]]


@pytest.mark.parametrize(("name", "steps"), [("itempop", 1), ("graph_filter", 1), ("eals", 9)])
def test_a_model_that_one_sweep_solves_takes_no_more(name, steps):
    pairs = random_pairs(7, 9)
    [prepared] = stages.prepare(plan.resolve(name, settings={"max_steps": 9}), pairs, pairs)
    assert prepared.max_steps == steps


def test_eals_equals_coordinate_descent_on_the_dense_loss():
    pairs = random_pairs(7, 9, density=0.4)
    model = EALS(EALSConfig(embedding_size=3, missing_weight=2, popularity_exponent=0.5, ridge=0.1))
    graph = model.build_graph(pairs, like=model.build_graph(from_dense(np.ones((7, 9)))))
    params = model.initial_params(jax.random.key(0), graph)

    r = pairs.toarray()
    weights = np.where(r, 1, 2 * r.sum(0) ** 0.5 / np.sum(r.sum(0) ** 0.5))
    p, q = np.split(np.array(params["embeddings"], np.float64), [7])
    for _ in range(3):
        for own, other, target, w in [(p, q, r, weights), (q, p, r.T, weights.T)]:
            for row, f in np.ndindex(own.shape):
                own[row, f] = 0
                residual = target[row] - other @ own[row]
                own[row, f] = (w[row] * residual) @ other[:, f] / (w[row] @ other[:, f] ** 2 + 0.1)
        expected = np.sum(weights * (r - p @ q.T) ** 2) + 0.1 * (np.sum(p**2) + np.sum(q**2))
        params, loss = jax.jit(model.sweep)(params, graph)
        np.testing.assert_allclose(params["embeddings"], np.concatenate([p, q]), atol=1e-4)
        assert float(loss) * pairs.nnz == pytest.approx(expected, rel=1e-4)
