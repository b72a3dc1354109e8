"""Numbers the ids of the view `events` inside DuckDB, so that only distinct ones reach Python."""

from typing import Any, NamedTuple

import duckdb
import numpy as np

from ngcf_jax.data.ids import Vocabulary

SIDES = ("user", "item")
# Ids that are plain numbers below this index a table, which is twice as fast as hashing text.
_SMALL = 1 << 25


class Keys(NamedTuple):
    """Small numbers for a column's ids, in a vocabulary's order. An empty cell is 0."""

    sql: str
    join: str = ""
    ids: np.ndarray | None = None  # Of the keys from 1 on. None if a key is its id plus 1.

    def texts(self, keys: np.ndarray) -> tuple[str, ...]:
        return tuple(map(str, (keys - 1).tolist()) if self.ids is None else self.ids[keys - 1])


def fetch(
    database: duckdb.DuckDBPyConnection, values: dict[str, str], padded: bool
) -> tuple[dict[str, Keys], dict[str, Any]]:
    """Each side's keys and the other `values`. The first rows show which ids are not numbers."""
    keys, limit = {side: _own_numbers(side) for side in SIDES}, "LIMIT 1000"
    while True:
        cells = {side: keys[side].sql for side in SIDES} | values
        selected = ", ".join(f'{sql} AS "{name}"' for name, sql in cells.items())
        joins = " ".join(each.join for each in keys.values())
        arrays = database.sql(f"SELECT {selected} FROM events {joins} {limit}").fetchnumpy()
        textual = [side for side in SIDES if np.min(arrays[side], initial=0) < 0]
        if not textual and not limit:
            return keys, arrays
        keys, limit = keys | _looked_up(database, textual, padded), ""


def _own_numbers(side: str) -> Keys:
    """An id that is not a small number, plainly written, is -1."""
    number = f"{side}_number"
    sql = f"""CASE WHEN {number}::VARCHAR = {side}_text AND {number} < {_SMALL}
        THEN {number}::INTEGER + 1 WHEN {side}_text IS NULL THEN 0 ELSE -1 END"""
    return Keys(sql)


def _looked_up(
    database: duckdb.DuckDBPyConnection, sides: list[str], padded: bool
) -> dict[str, Keys]:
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
        listed = database.sql(f"SELECT DISTINCT key, id FROM {side}_keys ORDER BY key").fetchnumpy()
        keys[side] = Keys(
            f"coalesce({side}_keys.key, 0)",
            f"LEFT JOIN {side}_keys ON {side}_text = {side}_keys.cell",
            np.asarray(listed["id"]),
        )
    return keys


def to_rows(column: np.ndarray, keys: Keys) -> tuple[Vocabulary, np.ndarray]:
    present = np.zeros(column.max() + 1, bool)
    present[column] = True
    used = np.flatnonzero(present)
    rows = np.zeros(len(present), np.int32)
    rows[used] = np.arange(len(used))
    return Vocabulary(keys.texts(used)), rows[column]
