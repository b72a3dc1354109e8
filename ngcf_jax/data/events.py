"""Reads a table of events: who, what and when, and an account of the rows that were left out."""

import dataclasses
import itertools
import re
from typing import Any

import duckdb
import numpy as np

from ngcf_jax.data import columns, id_keys, labels, openers, tables, times
from ngcf_jax.data.configs import DataConfig
from ngcf_jax.data.dataset import count_notes
from ngcf_jax.data.id_keys import SIDES
from ngcf_jax.data.ids import ALTERED_NUMBER, Vocabulary
from ngcf_jax.errors import InputError

_ODD_IDS = {
    "look like numbers that a spreadsheet changed": ALTERED_NUMBER.pattern,
    "look like missing values but are kept as ids": r"(?i:null|none|nan|n/a|#n/a|undefined)|\\N",
}


@dataclasses.dataclass(frozen=True)
class Events:
    users: Vocabulary
    items: Vocabulary
    user_rows: np.ndarray  # [events]
    item_rows: np.ndarray  # [events]
    times: np.ndarray | None = None  # [events]
    cutoff: float | None = None  # In the unit of `times`.
    notes: tuple[str, ...] = ()


def read(source: Any, config: DataConfig, timed: bool = False) -> Events:
    """Times are read only if `timed`, so that a run that needs none cannot fail on them."""
    with openers.opened(source, config) as (database, table):
        chosen = columns.choose(table.label, table.names, table.sample, config, timed)
        places = {role: place for role, place in chosen._asdict().items() if place is not None}
        _create_view(table, places)
        notes = [*table.notes, *columns.describe(chosen, table.names, table.sample)]
        if (config.time_col or config.time_format) and not timed:
            notes.append("Times are not read: only --split=last and --split=time use them.")
        values = {}
        if "rating" in places:
            values["rating"] = labels.sql(config.min_rating)
        if "time" in places:
            kind, values["time"] = times.reading(database, table.label, config.time_format)
        keys, arrays = id_keys.fetch(database, values, table.padded)

        reasons = {
            "Rows left out for an empty user or item": (arrays["user"] == 0) | (arrays["item"] == 0)
        }
        if "rating" in places:
            if np.isinf(arrays["rating"]).any():
                raise labels.unreadable(database, table.label, config.min_rating)
            note, by_rating = labels.judge(arrays["rating"], config.min_rating)
            notes.append(note)
            reasons |= by_rating
        if "time" in places:
            reasons["Rows left out for an empty time"] = np.ma.getmaskarray(arrays["time"])
        kept = np.ones(len(arrays["user"]), bool)
        for reason, rows in reasons.items():
            notes += count_notes({reason: np.count_nonzero(rows & kept)})
            kept &= ~rows
        if not kept.any():
            raise InputError(f"{table.label} has no usable events. {' '.join(notes)}")
        which = slice(None) if kept.all() else kept
        moments = np.ma.getdata(arrays["time"])[which] if "time" in places else None
        cutoff = None
        if moments is not None:
            notes.append(times.describe(kind, moments))
            cutoff = times.cutoff(database, config.cutoff, kind, moments) if config.cutoff else None
    (users, user_rows), (items, item_rows) = (
        id_keys.to_rows(arrays.pop(side)[which], keys[side]) for side in SIDES
    )
    notes.append(f"Ids such as the user {users.ids[0]!r:.60} and the item {items.ids[0]!r:.60}.")
    notes += _odd_ids("User", users) + _odd_ids("Item", items)
    return Events(users, items, user_rows, item_rows, moments, cutoff, tuple(notes))


def _create_view(table: tables.Table, places: dict[str, int]) -> None:
    relation = table.text(places)
    if table.padded and table.names:  # Files that were joined repeat their header.
        user, item = (duckdb.ConstantExpression(table.names[places[side]]) for side in SIDES)
        cells = "(trim(user_text, ' \ufeff'), trim(item_text))"
        relation = relation.filter(
            f"""CASE WHEN NOT (suffix(item_text, {item}) OR suffix(item_text, {user})) THEN true
            WHEN {cells} = ({item}, {user}) THEN error('A later header has its columns swapped')
            ELSE {cells} IS DISTINCT FROM ({user}, {item}) END"""
        )
    numbers = (f"try_cast({side}_text AS UINTEGER) AS {side}_number" for side in SIDES)
    relation.project(", ".join(["*", *numbers])).create_view("events")


def _odd_ids(side: str, vocabulary: Vocabulary) -> list[str]:
    ids = list(itertools.filterfalse(str.isdigit, vocabulary.ids))
    return [
        f"{side} ids that {problem}, such as {odd[0]!r}: {len(odd):,}."
        for problem, pattern in _ODD_IDS.items()
        if (odd := list(filter(re.compile(pattern).fullmatch, ids)))
    ]
