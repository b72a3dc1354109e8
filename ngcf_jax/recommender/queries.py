"""Questions in the user's own ids, turned into rows for the ranker and back into tables."""

import numbers
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ngcf_jax.data.ids import as_id, as_ids
from ngcf_jax.data.pairs import user_degrees
from ngcf_jax.errors import InputError
from ngcf_jax.recommender.answers import Answer, Columns
from ngcf_jax.recommender.ranker import Filter, Ranked, Ranker

NEW_USER = "new"  # Who a history that comes without a name belongs to.
_ROWS_PER_BATCH = 1 << 20


class Queries:
    """What the Python API, the command line and the server share."""

    def __init__(self, ranker: Ranker) -> None:
        self.ranker, self.users, self.items = ranker, ranker.trained.users, ranker.trained.items
        # A user who occurs only in test data was never trained. The last entry is for row -1.
        self._trained = np.append(user_degrees(ranker.trained.seen) > 0, False)

    def recommend(
        self,
        users: Any = None,
        k: int = 10,
        history: Any = None,
        allow: Any = None,
        block: Any = None,
        include_seen: bool = False,
    ) -> Answer:
        if users is not None and history is not None:
            raise InputError("Give users or a history, not both.")
        notes: list[str] = []
        rule = self._filter(k, allow, block, notes)._replace(include_seen=bool(include_seen))
        if history is None:
            names = self.users.ids if users is None else as_ids(users)
            rows = self.users.rows(names)
            own, source = self._trained[rows], "model"
            if strangers := [names[place] for place in np.flatnonzero(rows < 0)]:
                listed = self.users.describe_unknown(strangers)
                notes.append(f"Unknown users get the popular items: {listed}.")

            def rank(places: np.ndarray) -> Ranked:
                return self.ranker.for_users(rows[places], rule)
        else:
            by_name = history if isinstance(history, Mapping) else {NEW_USER: history}
            names, source = list(map(as_id, by_name)), "history"
            histories = self._histories(list(by_name.values()), notes)
            own = np.array([len(each) > 0 for each in histories], bool)
            if not own.all():
                notes.append("A history with no known item gets the popular items.")

            def rank(places: np.ndarray) -> Ranked:
                return self.ranker.for_histories([histories[place] for place in places], rule)

        return Answer(self._lists(names, own, rank, source, rule), tuple(notes))

    def similar(
        self, items: Any = None, k: int = 10, allow: Any = None, block: Any = None
    ) -> Answer:
        notes: list[str] = []
        rule = self._filter(k, allow, block, notes)
        ids = list(self.items.ids) if items is None else as_ids(items)
        rows = self._known(ids, notes)
        if ids and not len(rows):
            raise UnknownId(f"Unknown item: {self.items.describe_unknown(ids)}.")

        def batches() -> Iterator[Columns]:
            for places in _batches(len(rows), rule.k):
                ranked = self.ranker.similar(rows[places], rule)
                yield self._table(("item", "similar"), self.items.at(rows[places]), ranked)

        return Answer(batches(), tuple(notes))

    def explain(
        self, user: Any = None, item: Any = None, history: Any = None, k: int = 10
    ) -> Answer:
        if (user is None) == (history is None):
            raise InputError("To explain, give either a user or a history.")
        notes: list[str] = []
        count = self._filter(k, None, None, notes).k
        if history is not None:
            [own] = self._histories([history], notes)
        elif (row := self.users.rows([as_id(user)])[0]) >= 0:
            own = self.ranker.seen_by(row)
        else:
            raise UnknownId(f"Unknown user: {self.users.describe_unknown([as_id(user)])}.")
        if not len(own):
            raise InputError(" ".join(["There is no known item in the history.", *notes]))
        if item is None:
            best = self.recommend(user, 1, None if history is None else self.items.at(own))
            item = next(iter(best.columns()["item"]), None)
            if item is None:
                raise InputError("The history holds every item, so nothing is recommended.")
        if (target := self.items.rows([as_id(item)])[0]) < 0:
            raise UnknownId(f"Unknown item: {self.items.describe_unknown([as_id(item)])}.")
        shares = self.ranker.contributions(own, target)
        order = np.argsort(-shares, kind="stable")[None, :count]
        ranked, names = Ranked(own[order], shares[order]), self.items.at(np.array([target]))
        return Answer(
            [self._table(("item", "because"), names, ranked, "contribution")], tuple(notes)
        )

    def embeddings(self, side: str) -> Answer:
        if side not in ("users", "items"):
            raise InputError(f"side must be 'users' or 'items', not {side!r}.")
        users, items = map(np.asarray, self.ranker.model.vectors(self.ranker.trained.state))
        vocabulary, vectors = (self.users, users) if side == "users" else (self.items, items)
        rows = np.flatnonzero(self._trained) if side == "users" else np.arange(len(items))
        return Answer(
            {side[:-1]: vocabulary.at(rows[places])}
            | {f"e{n}": column for n, column in enumerate(vectors[rows[places]].T)}
            for places in _batches(len(rows), vectors.shape[1])
        )

    def _lists(
        self,
        names: Sequence[str],
        own: np.ndarray,
        rank: Callable[[np.ndarray], Ranked],
        source: str,
        rule: Filter,
    ) -> Iterator[Columns]:
        """Those who have no list of their `own` get the popular one."""
        labels, sources = np.array(names, object), np.array(["popular", source], object)
        for places in _batches(len(names), rule.k):
            mine = own[places]
            ranked = rank(places[mine])
            if not mine.all():
                rows = np.where(mine, np.cumsum(mine) - 1, -1)
                both = zip(ranked, self.ranker.popular(rule), strict=True)
                ranked = Ranked(*(np.concatenate(parts)[rows] for parts in both))
            lengths = (ranked.scores > -np.inf).sum(axis=1)
            table = self._table(("user", "item"), labels[places], ranked)
            yield table | {"source": sources[mine.astype(int)].repeat(lengths)}

    def _table(
        self, titles: tuple[str, str], names: np.ndarray, ranked: Ranked, value: str = "score"
    ) -> Columns:
        rows, ranks = np.nonzero(ranked.scores > -np.inf)
        return {
            titles[0]: names[rows],
            "rank": ranks + 1,
            titles[1]: self.items.at(ranked.items[rows, ranks]),
            value: ranked.scores[rows, ranks],
        }

    def _filter(self, k: int, allow: Any, block: Any, notes: list[str]) -> Filter:
        if isinstance(k, bool) or not isinstance(k, numbers.Integral) or k < 1:
            raise InputError(f"k must be a whole number above 0, not {k!r}.")
        allowed = None
        if allow is not None or block is not None:
            allowed = np.full(len(self.items), allow is None)
            for ids, name, value in ((allow, "allow", True), (block, "block", False)):
                if ids is not None:
                    allowed[self._known(as_ids(ids), notes, f" in {name}")] = value
        return Filter(min(int(k), len(self.items)), allowed)

    def _histories(self, histories: list[Any], notes: list[str]) -> list[np.ndarray]:
        ids = list(map(as_ids, histories))
        self._known([text for each in ids for text in each], notes, " in the history")
        return [np.unique(rows[rows >= 0]) for rows in map(self.items.rows, ids)]

    def _known(self, ids: list[str], notes: list[str], where: str = "") -> np.ndarray:
        rows = self.items.rows(ids)
        if strangers := [ids[place] for place in np.flatnonzero(rows < 0)]:
            notes.append(
                f"Unknown items{where}, skipped: {self.items.describe_unknown(strangers)}."
            )
        return rows[rows >= 0]


class UnknownId(InputError):
    """The one id that a question is about is not in the model."""


def _batches(count: int, width: int) -> Iterator[np.ndarray]:
    size = max(_ROWS_PER_BATCH // width, 1)
    return (np.arange(start, min(start + size, count)) for start in range(0, max(count, 1), size))
