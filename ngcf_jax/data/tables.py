"""A user's table, whatever it came from, as DuckDB columns of text."""

import dataclasses
import glob
import re
from collections.abc import Callable
from pathlib import Path
from typing import Self

import duckdb

from ngcf_jax.errors import InputError

Relation = duckdb.DuckDBPyRelation
SAMPLE_ROWS = 300
_EXACT_BELOW = {"FLOAT": 2**24, "DOUBLE": 2**53, "JSON": 2**53}


@dataclasses.dataclass(frozen=True)
class Table:
    label: str
    names: tuple[str, ...]  # Empty if there is no header.
    columns: Callable[[list[int]], Relation]  # Those at some places, in their own types.
    sample: list[tuple[str, ...]]  # The first rows.
    notes: tuple[str, ...] = ()
    padded: bool = False  # Whether spaces around a cell mean nothing.

    @classmethod
    def of(cls, label: str, relation: Relation) -> Self:
        def columns(places: list[int]) -> Relation:
            return relation.project(", ".join(f"#{place + 1}" for place in places))

        sample = relation.limit(SAMPLE_ROWS).project("coalesce(COLUMNS(*)::VARCHAR, '')").fetchall()
        return cls(label, tuple(relation.columns), columns, sample)

    def text(self, places: dict[str, int]) -> Relation:
        """The columns at these places as text, under these names."""
        chosen = self.columns(list(places.values()))
        cells = [
            f"{_as_text(f'#{number}', str(kind), role)} AS {role}_text"
            for number, (role, kind) in enumerate(zip(places, chosen.types, strict=True), start=1)
        ]
        return chosen.project(", ".join(cells))


def _as_text(column: str, kind: str, role: str) -> str:
    """SQL. A whole number is its digits alone, even in a column of floats."""
    several = f"The {role} column must have one value in each row, not a list or a record"
    if re.match(r"STRUCT|MAP|.*\]$", kind):
        raise InputError(f"{several}.")
    if not re.match("FLOAT|DOUBLE|DECIMAL|JSON", kind):
        return f"{column}::VARCHAR"
    text, size = rf"regexp_replace({column}::VARCHAR, '\.0+$', '')", f"abs({column})"
    if kind == "JSON":
        nested = f"json_type({column}) IN ('ARRAY', 'OBJECT')"
        text = f"if({nested}, error('{several}'), {text}::JSON ->> '$')"
        size = rf"if(regexp_matches({column}, '^[-\d]+[.eE]'), abs({column}::DOUBLE), 0)"
    if kind in _EXACT_BELOW and role in ("user", "item"):
        problem = f"The {role} ids are floats too large to be exact. Store them as text or integers"
        text = f"if({size} >= {_EXACT_BELOW[kind]}, error('{problem}'), {text})"
    return text if kind == "JSON" else f"if(isnan({column}), NULL, {text})"


def literally(path: Path) -> str:
    """DuckDB takes a path as a pattern."""
    return glob.escape(str(path.resolve()))
