"""Reads a table of events: who, what and when, and an account of the rows that were left out."""

import dataclasses
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import duckdb
import numpy as np

from ngcf_jax.data import columns, openers, tables, times
from ngcf_jax.data.configs import DataConfig
from ngcf_jax.data.dataset import count_notes
from ngcf_jax.data.ids import ALTERED_NUMBER, Vocabulary
from ngcf_jax.errors import InputError

_SIDES = ("user", "item")
# Ids that are plain numbers below this index a table, which is twice as fast as hashing text.
_SMALL = 1 << 25
_ODD_IDS = {
    "look like numbers that a spreadsheet changed": ALTERED_NUMBER.pattern,
    "look like missing values but are kept as ids": r"(?i:null|none|nan|n/a|#n/a|undefined)|\\N",
}
# NaN is an empty cell, and infinity is one that is not a number.
_RATING = r"""coalesce(try_cast(rating_text AS DOUBLE), CASE
    WHEN coalesce(lower(trim(rating_text)), '') IN ('', 'na', 'n/a', 'null', '\n') THEN 'nan'
    WHEN lower(trim(rating_text)) IN ('true', 't', 'yes', 'y') THEN 1
    WHEN lower(trim(rating_text)) IN ('false', 'f', 'no', 'n') THEN 0
    WHEN {exact} AND regexp_matches(rating_text, '^\s*-?[1-9]\d?\d?,\d\d\d\s*$') THEN 'inf'
    WHEN regexp_matches(rating_text, '^\s*-?\d+(,\d\d\d)+(\.\d+)?\s*$')
        THEN replace(rating_text, ',', '')::DOUBLE
    ELSE try_cast(translate(rating_text, ',−', '.-') AS DOUBLE) END, 'inf')"""


@dataclasses.dataclass(frozen=True)
class Events:
    users: Vocabulary
    items: Vocabulary
    user_rows: np.ndarray  # [events]
    item_rows: np.ndarray  # [events]
    times: np.ndarray | None = None  # [events]
    cutoff: float | None = None  # In the unit of `times`.
    notes: tuple[str, ...] = ()


class _Keys(NamedTuple):
    """Small numbers for a column's ids, in a vocabulary's order. An empty cell is 0."""

    sql: str
    join: str
    texts: Callable[[np.ndarray], list[str]]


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
            values["rating"] = _RATING.format(exact=config.min_rating is not None)
        if "time" in places:
            kind, values["time"] = times.reading(database, table.label, config.time_format)
        keys, arrays = _fetch(database, values, table.padded)

        reasons = {
            "Rows left out for an empty user or item": (arrays["user"] == 0) | (arrays["item"] == 0)
        }
        if "rating" in places:
            if np.isinf(arrays["rating"]).any():
                raise _bad_rating(database, table.label, values["rating"])
            note, by_rating = _judge_ratings(arrays["rating"], config.min_rating)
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
        _number(arrays.pop(side)[which], keys[side]) for side in _SIDES
    )
    notes.append(f"Ids such as the user {users.ids[0]!r:.60} and the item {items.ids[0]!r:.60}.")
    notes += [note for side in _SIDES if keys[side].join for note in _odd_ids(side, users, items)]
    return Events(users, items, user_rows, item_rows, moments, cutoff, tuple(notes))


def _create_view(table: tables.Table, places: dict[str, int]) -> None:
    relation = table.text(places)
    if table.padded and table.names:  # Files that were joined repeat their header.
        user, item = (duckdb.ConstantExpression(table.names[places[side]]) for side in _SIDES)
        cells = "(trim(user_text, ' \ufeff'), trim(item_text))"
        relation = relation.filter(
            f"""CASE WHEN NOT (suffix(item_text, {item}) OR suffix(item_text, {user})) THEN true
            WHEN {cells} = ({item}, {user}) THEN error('A later header has its columns swapped')
            ELSE {cells} IS DISTINCT FROM ({user}, {item}) END"""
        )
    numbers = (f"try_cast({side}_text AS UINTEGER) AS {side}_number" for side in _SIDES)
    relation.project(", ".join(["*", *numbers])).create_view("events")


def _fetch(
    database: duckdb.DuckDBPyConnection, values: dict[str, str], padded: bool
) -> tuple[dict[str, _Keys], dict[str, Any]]:
    """Each side's keys and the other `values`. The first rows show which ids are not numbers."""
    keys, limit = {side: _own_numbers(side) for side in _SIDES}, "LIMIT 1000"
    while True:
        cells = {side: keys[side].sql for side in _SIDES} | values
        selected = ", ".join(f'{sql} AS "{name}"' for name, sql in cells.items())
        joins = " ".join(each.join for each in keys.values())
        arrays = database.sql(f"SELECT {selected} FROM events {joins} {limit}").fetchnumpy()
        textual = [side for side in _SIDES if np.min(arrays[side], initial=0) < 0]
        if not textual and not limit:
            return keys, arrays
        keys, limit = keys | _looked_up(database, textual, padded), ""


def _own_numbers(side: str) -> _Keys:
    """An id that is not a small number, plainly written, is -1."""
    number = f"{side}_number"
    sql = f"""CASE WHEN {number}::VARCHAR = {side}_text AND {number} < {_SMALL}
        THEN {number}::INTEGER + 1 WHEN {side}_text IS NULL THEN 0 ELSE -1 END"""
    return _Keys(sql, "", lambda keys: list(map(str, (keys - 1).tolist())))


def _looked_up(
    database: duckdb.DuckDBPyConnection, sides: list[str], padded: bool
) -> dict[str, _Keys]:
    if not sides:
        return {}
    texts, name = ", ".join(f"{side}_text" for side in sides), "_".join(sides)
    database.execute(
        f"CREATE TABLE {name}_ids AS SELECT {texts} FROM events GROUP BY GROUPING SETS ({texts})"
    )
    # DuckDB cannot tell a file's size, and would hash the events in place of the ids.
    database.execute("SET disabled_optimizers = 'join_order, build_side_probe_side'")
    keys = {}
    for side in sides:
        bare = rf"regexp_replace({side}_text, '^[\s\p{{Z}}]+|[\s\p{{Z}}]+$', '', 'g')"
        database.execute(
            f"""CREATE TABLE {side}_keys AS SELECT {side}_text AS cell,
            {bare if padded else "cell"} AS id,
            dense_rank() OVER (ORDER BY length(id), id)::INTEGER AS key
            FROM {name}_ids WHERE {bare} <> ''"""
        )
        ids = np.asarray(
            database.sql(f"SELECT DISTINCT key, id FROM {side}_keys ORDER BY key").fetchnumpy()[
                "id"
            ]
        )
        keys[side] = _Keys(
            f"coalesce({side}_keys.key, 0)",
            f"LEFT JOIN {side}_keys ON {side}_text = {side}_keys.cell",
            lambda used, ids=ids: ids[used - 1].tolist(),  # type: ignore[misc]
        )
    return keys


def _number(column: np.ndarray, keys: _Keys) -> tuple[Vocabulary, np.ndarray]:
    present = np.zeros(column.max() + 1, bool)
    present[column] = True
    used = np.flatnonzero(present)
    rows = np.zeros(len(present), np.int32)
    rows[used] = np.arange(len(used))
    return Vocabulary(tuple(keys.texts(used))), rows.take(column, mode="clip")


def _judge_ratings(ratings: np.ndarray, least: float | None) -> tuple[str, dict[str, np.ndarray]]:
    """How the column is treated, and the rows that it leaves out, by reason."""
    empty, zero = np.isnan(ratings), ratings == 0
    if least is not None:
        return f"Rows rated {least:g} or more are events, all of one weight.", {
            f"Rows left out for a rating below {least:g}": ratings < least,
            "Rows left out for an empty rating": empty,
        }
    one = ratings == 1
    if (zero.any() or (empty.any() and one.any())) and np.all(empty | zero | one):
        return "The rating is a 0/1 label: only rows with 1 are events.", {
            "Rows left out for a label of 0": zero,
            "Rows left out for an empty label": empty,
        }
    unrated = f" and the {np.count_nonzero(empty):,} with none" if empty.any() else ""
    return f"Rows with a rating above 0{unrated} are events, all of one weight.", {
        "Rows left out for a negative rating or quantity": ratings < 0,
        "Rows left out for a rating or quantity of 0": zero,
    }


def _bad_rating(database: duckdb.DuckDBPyConnection, label: str, sql: str) -> InputError:
    query = f"SELECT rating_text, user_text FROM events WHERE isinf({sql}) LIMIT 1"
    [(value, user)] = database.sql(query).fetchall()
    return InputError(
        f"{label} has the rating {value!r:.60} (for the user {user!r:.60}), which is not plainly a "
        f"number. Correct it, or ignore the column with --rating_col=none."
    )


def _odd_ids(side: str, users: Vocabulary, items: Vocabulary) -> list[str]:
    ids = (users if side == "user" else items).ids
    return [
        f"{side.title()} ids that {problem}, such as {odd[0]!r}: {len(odd):,}."
        for problem, pattern in _ODD_IDS.items()
        if (odd := list(filter(re.compile(pattern).fullmatch, ids)))
    ]
