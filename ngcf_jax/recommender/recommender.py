"""A trained model that speaks the user's own ids."""

import functools
import numbers
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import jax
import numpy as np

from ngcf_jax.data.pairs import item_degrees
from ngcf_jax.errors import InputError
from ngcf_jax.evaluation.ranking import Scorer
from ngcf_jax.models import table
from ngcf_jax.models.graph import Graph
from ngcf_jax.ops.blocks import RowBlocks
from ngcf_jax.ops.sparse import SparseMatrix
from ngcf_jax.recommender.trained import Trained
from ngcf_jax.training.run_folder import RunFolder

if TYPE_CHECKING:
    import pandas as pd


class Row(NamedTuple):
    user: str
    rank: int
    item: str
    score: float
    source: str  # "model", or "popular" for an unknown user.


class Recommender:
    def __init__(self, trained: Trained) -> None:
        self.trained = trained

    def __repr__(self) -> str:
        users, items = self.trained.seen.shape
        return f"<Recommender: {self.trained.name}, {users:,} users, {items:,} items>"

    @property
    def result(self) -> dict:
        """What result.json holds."""
        return self.trained.result

    def recommend(self, users: Iterable[str | int] | None = None, k: int = 10) -> "pd.DataFrame":
        """The k best unseen items of `users`, or of all users: user, rank, item, score, source."""
        import pandas as pd

        return pd.DataFrame(list(self.rows(users, k)), columns=Row._fields)

    def rows(self, users: Iterable[str | int] | None = None, k: int = 10) -> Iterator[Row]:
        """The rows of `recommend`, computed as they are read."""
        if not isinstance(k, numbers.Integral) or k < 1:
            raise InputError(f"k must be a whole number above 0, not {k!r}.")
        if isinstance(users, str | numbers.Integral):
            users = [str(users)]
        return self._rows(self.trained.users.ids if users is None else tuple(map(str, users)), k)

    def save(self, folder: str | Path, overwrite: bool = False) -> None:
        """Writes a folder that `load` opens, here or on any other machine."""
        destination = RunFolder(Path(folder).expanduser())
        with destination.locked():
            if destination.holds_run() and not overwrite:
                raise InputError(
                    f"{folder} already holds a run. Pass overwrite=True to replace it."
                )
            self.trained.write(destination.path)
            destination.forget_progress()  # Resuming it would replace this model.

    def _rows(self, users: tuple[str, ...], k: int) -> Iterator[Row]:
        rows, item_ids = self.trained.users.rows(users), self.trained.items.ids
        # A user who occurs only in test data was never trained, so is as good as unknown.
        known = (rows >= 0) & (np.diff(self.trained.seen.indptr)[rows] > 0)
        own_lists = self._own_lists(rows[known], k)
        counts = item_degrees(self.trained.seen)
        popular = np.argsort(-counts, kind="stable")[:k]
        popular_list = popular.tolist(), counts[popular].astype(float).tolist()
        for user, is_known in zip(users, known.tolist(), strict=True):
            items, scores = next(own_lists) if is_known else popular_list
            source = "model" if is_known else "popular"
            for rank, (item, score) in enumerate(zip(items, scores, strict=True), start=1):
                if item >= 0:
                    yield Row(user, rank, item_ids[item], score, source)

    def _own_lists(self, rows: np.ndarray, k: int) -> Iterator[tuple[list[int], list[float]]]:
        for lists in self._scorer.lists(rows, k, self._seen):
            yield from zip(lists.items.tolist(), lists.scores.tolist(), strict=True)

    @functools.cached_property
    def _scorer(self) -> Scorer:
        trained = self.trained
        model = table.build(trained.name, trained.config)
        params, state = jax.device_put((trained.params, trained.state))
        return Scorer(model, params, Graph(SparseMatrix.of(trained.graph_pairs), None), state)

    @functools.cached_property
    def _seen(self) -> RowBlocks:
        return RowBlocks.of(self.trained.seen)


def load(folder: str | Path) -> Recommender:
    """Opens the `out` folder of a run, or one that `Recommender.save` wrote."""
    return Recommender(Trained.read(Path(folder).expanduser()))
