"""Small data, and ways to look at results, that several test files use."""

import jax
import numpy as np
import pytest

from ngcf_jax.data.demo import synthetic
from ngcf_jax.data.pairs import pairs_of

SMALL = synthetic(users=60, items=48, events=700, communities=4)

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
