"""The NGCF paper's protocol: a user's held-out items compete with every unseen item."""

import collections
import dataclasses
from collections.abc import Iterable
from typing import Self

import numpy as np

from ngcf_jax import progress
from ngcf_jax.data.pairs import Pairs, user_degrees
from ngcf_jax.evaluation.metrics import PER_USER
from ngcf_jax.evaluation.ranking import Lists, Scorer
from ngcf_jax.ops.blocks import RowBlocks, capacity_for


@dataclasses.dataclass(frozen=True)
class FullRanking:
    users: np.ndarray
    seen: RowBlocks
    relevant: Pairs
    losing_ties: RowBlocks  # `relevant`, on the device.
    ks: tuple[int, ...]

    @classmethod
    def of(cls, seen: RowBlocks, relevant: Pairs, ks: tuple[int, ...]) -> Self:
        """Scores every user who has a `relevant` item."""
        users = np.flatnonzero(user_degrees(relevant))
        # Few sizes, so that validation, test and later events share one compiled program.
        capacity, needed = seen.capacity // 3 + 1, capacity_for(relevant)
        while capacity < needed:
            capacity *= 2
        return cls(users, seen, relevant, RowBlocks.of(relevant, capacity), ks)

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
        return self.of_lists(scorer.lists(self.users, max(self.ks), self.seen, self.losing_ties))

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
        # By columns, in which sums along short lists are vectorised. A small catalogue leaves 0s.
        hits = np.zeros((len(users), max(self.ks)), np.float32, order="F")
        found = self.relevant[users.repeat(items.shape[1]), items.ravel()].reshape(items.shape)
        hits[:, : items.shape[1]] = found * (items >= 0)
        counts = user_degrees(self.relevant)[users]
        return {
            f"{name}@{k}": metric(hits[:, :k], counts).astype(np.float32)
            for name, metric in PER_USER.items()
            for k in self.ks
        }
