import dataclasses

import numpy as np
import pytest

import ngcf_jax
from ngcf_jax import InputError
from ngcf_jax.data.ids import Vocabulary
from ngcf_jax.recommender import trained
from tests.helpers import SMALL, from_dense

USERS = ("007", "7", "NA", "Zoë", "9148955329465708066", *(f"u{n}" for n in range(55)))
ITEMS = tuple(str(1000 * n) for n in range(48))
TRAIN = SMALL.train.toarray()
TRAIN[-1] = 0  # u54 is in the test pairs alone.


@pytest.fixture(scope="module")
def model():
    ids = {"users": Vocabulary(USERS), "items": Vocabulary(ITEMS)}
    data = dataclasses.replace(SMALL, train=from_dense(TRAIN), **ids)
    return ngcf_jax.fit(data, "mf", max_steps=10, popularity_weight=0)


def test_lists_are_the_best_unseen_items_by_inner_product(model):
    frame = model.recommend(["Zoë", 7, "007"], k=4)
    assert list(frame.columns) == ["user", "rank", "item", "score", "source"]
    assert frame["user"].tolist() == ["Zoë"] * 4 + ["7"] * 4 + ["007"] * 4
    assert frame["rank"].tolist() == [1, 2, 3, 4] * 3
    table = model.trained.params["embeddings"]
    scores = np.where(TRAIN, -np.inf, table[:60] @ table[60:].T)[[3, 1, 0]]
    assert frame["item"].tolist() == [ITEMS[item] for item in np.argsort(-scores)[:, :4].ravel()]
    np.testing.assert_allclose(frame["score"], -np.sort(-scores)[:, :4].ravel(), rtol=1e-5)


def test_by_default_a_score_is_the_cosine_plus_a_share_of_log_popularity():
    model = ngcf_jax.fit(SMALL, "mf", max_steps=10, embedding_size=8)
    table, logs = model.trained.params["embeddings"], np.log(1 + SMALL.train.sum(0))
    unit = table / np.linalg.norm(table, axis=1, keepdims=True)
    expected = unit[60:] @ unit[3] + model.result["config"]["popularity_weight"] * (
        logs - logs.mean()
    )
    found = model.recommend(3, k=48, include_seen=True)
    np.testing.assert_allclose(found["score"], expected[found["item"].astype(int)], atol=1e-5)
    assert model.result["config"]["popularity_weight"] > 0


@pytest.mark.parametrize("user", ["nobody", "u54"])
def test_a_user_without_a_history_gets_the_popular_list_marked(model, user):
    frame = model.recommend([user, "NA"], k=2)
    assert frame["source"].tolist() == ["popular", "popular", "model", "model"]
    assert frame["score"][:2].tolist() == sorted(TRAIN.sum(0), reverse=True)[:2]
    assert frame["item"][2:].tolist() == model.recommend("NA", k=2)["item"].tolist()


def test_a_long_list_holds_each_unseen_item_once(model):
    items = model.recommend("7", k=10**6)["item"]
    assert sorted(items) == sorted(np.array(ITEMS)[TRAIN[1] == 0])


def test_no_users_give_no_rows_and_a_bad_k_is_refused(model):
    assert model.recommend([]).empty
    with pytest.raises(InputError, match="k must be"):
        model.recommend(k=0)


def test_saving_keeps_ids_and_replaces_nothing_unasked(model, tmp_path):
    model.save(tmp_path)
    assert ngcf_jax.load(tmp_path).recommend().equals(model.recommend())
    with pytest.raises(InputError, match="overwrite=True"):
        model.save(tmp_path)


def test_a_missing_cut_or_newer_model_gets_a_clear_error(model, tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"holds no model\.safetensors"):
        ngcf_jax.load(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(trained, "FORMAT", 99)
        model.save(tmp_path)
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        ngcf_jax.load(tmp_path)
    file = tmp_path / "model.safetensors"
    file.write_bytes(file.read_bytes()[:-1])
    with pytest.raises(InputError, match="damaged or cut short"):
        ngcf_jax.load(tmp_path)
