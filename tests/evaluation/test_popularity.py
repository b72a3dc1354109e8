import pytest

from ngcf_jax.data import splits
from ngcf_jax.data.pairs import item_degrees
from ngcf_jax.evaluation import popularity
from ngcf_jax.evaluation.full_ranking import FullRanking
from ngcf_jax.evaluation.ranking import Scorer
from ngcf_jax.models.itempop import ItemPop
from ngcf_jax.settings import Settings
from tests.helpers import random_pairs


@pytest.mark.parametrize(("items", "density"), [(300, 0.03), (9, 0.8)])  # Many ties; short lists.
def test_the_baseline_equals_itempop_on_the_whole_catalogue(items, density):
    pairs, model = random_pairs(50, items, density), ItemPop(Settings())
    seen, relevant = splits.divide(pairs, splits.share_of_each(pairs, 0.4, 0))
    graph = model.build_graph(seen)
    ranking = FullRanking.of(graph.history.blocks, relevant, (3, 20))
    expected = ranking(Scorer.of(model, {}, graph))
    assert popularity.metrics(ranking, item_degrees(seen), seen) == pytest.approx(expected)
    assert expected["recall@20"] > 0
