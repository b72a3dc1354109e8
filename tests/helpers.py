"""Small data, and ways to look at results, that several test files use."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from ngcf_jax.data import inputs
from ngcf_jax.data.configs import DataConfig
from ngcf_jax.data.demo import synthetic
from ngcf_jax.data.pairs import pairs_of
from ngcf_jax.evaluation.ranking import Scorer
from ngcf_jax.models.base import Encoded, Model

SMALL = synthetic(users=60, items=48, events=700, communities=4)
WIDE = synthetic(users=60, items=160, events=900, communities=4)  # Room for 99 negatives.

only_cpu = pytest.mark.skipif(
    jax.default_backend() != "cpu", reason="Only on a CPU is a run repeatable to the last bit"
)


def from_dense(matrix):
    matrix = np.asarray(matrix)
    return pairs_of(*matrix.nonzero(), matrix.shape)


def random_pairs(users, items, density=0.3, seed=0):
    """The last user and the last item have no pairs."""
    dense = np.random.default_rng(seed).random((users, items)) < density
    dense[-1], dense[:, -1] = False, False
    return from_dense(dense)


def write_folder(folder, dataset=SMALL):
    folder.mkdir(parents=True, exist_ok=True)
    for name, pairs in {"train": dataset.train, "test": dataset.test}.items():
        lines = [
            " ".join([user, *(dataset.items.ids[item] for item in items)]) + "\n"
            for user, items in zip(dataset.users.ids, pairs.tolil().rows, strict=True)
        ]
        (folder / f"{name}.txt").write_text("".join(lines))
    return folder


def read_events(folder, source, seed=0, **settings):
    """Text and bytes are saved as a file first."""
    if isinstance(source, str | bytes):
        content, source = source.encode() if isinstance(source, str) else source, folder / "events"
        source.write_bytes(content)
    return inputs.load(source, config=DataConfig(**settings), seed=seed)


def id_pairs(data, part="train"):
    users, items = getattr(data, part).nonzero()
    return set(zip(data.users.at(users), data.items.at(items), strict=True))


class Lookup(Model):
    """Its state is a table of scores."""

    def score_pairs(self, graph, state, users, items):
        return state.users[users[:, None], items]


def lookup_scorer(scores):
    model, scores = Lookup(None), jnp.asarray(scores, jnp.float32)
    return Scorer(
        model, {}, model.build_graph(from_dense(np.eye(*scores.shape))), Encoded(scores, None)
    )
