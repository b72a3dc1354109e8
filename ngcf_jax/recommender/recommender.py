"""A trained model that speaks the user's own ids."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from ngcf_jax import progress
from ngcf_jax.data.configs import TableConfig
from ngcf_jax.errors import InputError, unknown
from ngcf_jax.evaluation.full_ranking import FullRanking
from ngcf_jax.recommender.queries import Queries
from ngcf_jax.recommender.ranker import Ranker
from ngcf_jax.recommender.trained import Trained
from ngcf_jax.training.configs import RunConfig
from ngcf_jax.training.run_folder import RunFolder

if TYPE_CHECKING:
    import pandas as pd

Id = str | int | float
Ids = Id | Iterable[Id]
_FILTERS = {"users", "history", "allow", "block", "include_seen"}


class Recommender:
    """Ids are text, and a whole number stands for its digits.

    Unknown ids are reported on stderr and in a frame's `attrs["notes"]`.
    """

    def __init__(self, trained: Trained) -> None:
        self.trained = trained
        self.queries = Queries(Ranker(trained))

    def __repr__(self) -> str:
        users, items = self.trained.seen.shape
        return f"<Recommender: {self.trained.name}, {users:,} users, {items:,} items>"

    @property
    def result(self) -> dict:
        """What result.json holds."""
        return self.trained.result

    @property
    def users(self) -> tuple[str, ...]:
        return self.trained.users.ids

    @property
    def items(self) -> tuple[str, ...]:
        return self.trained.items.ids

    def recommend(
        self,
        users: Ids | None = None,
        k: int = 10,
        *,
        history: Ids | Mapping[Any, Ids] | None = None,
        allow: Ids | None = None,
        block: Ids | None = None,
        include_seen: bool = False,
    ) -> "pd.DataFrame":
        """Each user's k best items, in the columns user, rank, item, score and source.

        Args:
            users: The default is all. An unknown user gets the popular items.
            k: A list is shorter if fewer items pass the filters.
            history: In place of `users`: a new user's items, or a dict of them by user.
            allow: Only these items.
            block: None of these items.
            include_seen: Also items that the user has, for repeat purchases.
        """
        return self.queries.recommend(users, k, history, allow, block, include_seen).frame()

    def similar(
        self,
        items: Ids | None = None,
        k: int = 10,
        *,
        allow: Ids | None = None,
        block: Ids | None = None,
    ) -> "pd.DataFrame":
        """The k items most like each of `items`, or of all: item, rank, similar, score."""
        return self.queries.similar(items, k, allow, block).frame()

    def explain(
        self,
        user: Id | None = None,
        item: Id | None = None,
        *,
        history: Ids | None = None,
        k: int = 10,
    ) -> "pd.DataFrame":
        """The k items of a history that do most for `item`: item, rank, because, contribution.

        A contribution is how far the item's score, as `recommend(history=...)` gives it, falls
        without that one item. The default `item` is the first recommendation.
        """
        return self.queries.explain(user, item, history, k).frame()

    def embeddings(self, side: Literal["users", "items"] = "items") -> "pd.DataFrame":
        """The final vectors, indexed by id."""
        return self.queries.embeddings(side).frame().set_index(side[:-1])

    def evaluate(
        self, data: Any = None, ks: int | Iterable[int] | None = None, **reading: Any
    ) -> dict[str, float]:
        """Full-ranking metrics on later or held-out events, in any form that `fit` takes.

        Without `data`, the metrics of the run: on test data, or else on validation data.
        """
        if data is None:
            if reading or ks is not None:
                raise InputError("Give the events to evaluate on, as --data.")
            return self.result["test"] or self.result["validation"]
        from ngcf_jax.data import inputs

        for name in reading.keys() - set(TableConfig.names()):
            raise unknown("setting", name, TableConfig.names())
        trained, ranker = self.trained, self.queries.ranker
        asked = RunConfig(ks=() if ks is None else ks)  # type: ignore[arg-type]
        lengths = tuple(sorted(set(asked.ks or asked.settled("full").ks)))
        earlier = self.result["config"].get("data", {})
        test, notes = inputs.test_pairs(
            data, reading, earlier, trained.users, trained.items, trained.seen
        )
        ranking = FullRanking.of(ranker.seen, test, lengths)
        for note in (*notes, f"Users scored: {len(ranking.users):,}."):
            progress.note(note)
        return ranking(ranker.scorer)

    def test_by_user(self) -> "pd.DataFrame":
        """Each test user's recall and NDCG in the run, indexed by id, as paired tests need."""
        import pandas as pd

        if not (columns := dict(sorted(self.trained.test_by_user.items()))):
            raise InputError("Only a run that was tested by full ranking has metrics by user.")
        users = self.trained.users.at(columns.pop("user"))
        return pd.DataFrame(columns, pd.Index(users, name="user"))

    def export(
        self,
        path: str | Path,
        what: Literal["lists", "users", "items"] = "lists",
        k: int | None = None,
        *,
        overwrite: bool = False,
        raw_ids: bool = False,
        **filters: Any,
    ) -> None:
        """Writes every user's list, or one side's embeddings, to a .csv or .parquet file.

        In CSV, an id that a spreadsheet would run gets a ' in front, unless `raw_ids`. `k` and
        `filters` are those of `recommend`.
        """
        if what not in ("lists", "users", "items"):
            raise unknown("export", what, ("lists", "users", "items"))
        for name in filters.keys() - _FILTERS:
            raise unknown("filter", name, _FILTERS)
        filters |= {} if k is None else {"k": k}
        if what != "lists" and filters:
            raise InputError(f"{min(filters)} applies to lists, not to embeddings.")
        queries = self.queries
        answer = queries.recommend(**filters) if what == "lists" else queries.embeddings(what)
        answer.save(Path(path).expanduser(), overwrite, raw_ids)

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


def load(folder: str | Path) -> Recommender:
    """Opens the `out` folder of a run, or one that `Recommender.save` wrote."""
    return Recommender(Trained.read(Path(folder).expanduser()))
