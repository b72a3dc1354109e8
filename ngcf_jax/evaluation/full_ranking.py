"""The NGCF paper's protocol: a user's held-out items compete with every unseen item."""

import collections
import dataclasses
import functools
from collections.abc import Iterable
from typing import Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ngcf_jax import progress
from ngcf_jax.data.pairs import Pairs, user_degrees
from ngcf_jax.evaluation.metrics import PER_USER
from ngcf_jax.evaluation.ranking import Lists, Scorer
from ngcf_jax.ops import sharding
from ngcf_jax.ops.blocks import RowBlocks

_USERS_PER_CALL = 2048


@dataclasses.dataclass(frozen=True)
class FullRanking:
    users: np.ndarray
    seen: RowBlocks
    relevant: RowBlocks
    ks: tuple[int, ...]

    @classmethod
    def of(cls, seen: RowBlocks, relevant: Pairs, ks: tuple[int, ...], capacity: int = 0) -> Self:
        """Scores every user who has a `relevant` item."""
        users = np.flatnonzero(user_degrees(relevant))
        return cls(users, seen, RowBlocks.of(relevant, capacity=capacity), ks)

    def sample(self, size: int, seed: int) -> Self:
        chosen = np.random.default_rng(seed).permutation(self.users)[:size]
        return dataclasses.replace(self, users=np.sort(chosen))

    @property
    def items_per_user(self) -> int:
        return self.seen.shape[1]

    def __call__(self, scorer: Scorer) -> dict[str, float]:
        """Each metric's mean over the users, and the share of the catalogue in their lists."""
        return self.measure(scorer)[0]

    def measure(self, scorer: Scorer) -> tuple[dict[str, float], dict[str, np.ndarray]]:
        """The same, and each metric for each of `users`."""
        return self.of_lists(scorer.lists(self.users, max(self.ks), self.seen, self.relevant))

    def of_lists(self, lists: Iterable[Lists]) -> tuple[dict[str, float], dict[str, np.ndarray]]:
        parts = collections.defaultdict(list)
        best_rank = np.full(self.items_per_user + 1, max(self.ks))  # The last is for item -1.
        with progress.bar("rank", len(self.users), unit="user", delay=10, leave=False) as bar:
            for users, items, _ in lists:
                ranks = np.broadcast_to(np.arange(items.shape[1]), items.shape)
                np.minimum.at(best_rank, items.ravel(), ranks.ravel())
                for name, values in self._per_user(users, items).items():
                    parts[name].append(values)
                bar.update(len(users))
        by_user = {name: np.concatenate(values) for name, values in parts.items()}
        means = {name: float(values.mean(dtype=np.float64)) for name, values in by_user.items()}
        coverage = {f"coverage@{k}": float(np.mean(best_rank[:-1] < k)) for k in self.ks}
        return means | coverage, by_user

    def _per_user(self, users: np.ndarray, items: np.ndarray) -> dict[str, np.ndarray]:
        # Calls of one size share one program.
        calls = np.arange(-(-len(users) // _USERS_PER_CALL) * _USERS_PER_CALL) % len(users)
        parts = [
            _metrics(self.relevant, users[rows].astype(np.int32), items[rows], self.ks)
            for rows in calls.reshape(-1, _USERS_PER_CALL)
        ]
        names = [f"{name}@{k}" for name in PER_USER for k in self.ks]
        return {
            name: np.concatenate([part[name] for part in parts])[: len(users)] for name in names
        }


@functools.partial(jax.jit, static_argnames="ks")
def _metrics(
    relevant: RowBlocks, users: Array, items: Array, ks: tuple[int, ...]
) -> dict[str, Array]:
    users, items = sharding.copied((users, items))
    hits = sharding.copied(relevant.contains(users[:, None], items).astype(jnp.float32))
    hits = jnp.pad(hits, ((0, 0), (0, max(ks) - hits.shape[1])))  # A catalogue smaller than k.
    _, counts = relevant.spans(users)
    return {
        f"{name}@{k}": jax.vmap(metric)(hits[:, :k], counts)
        for name, metric in PER_USER.items()
        for k in ks
    }
