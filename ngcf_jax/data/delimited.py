"""Has DuckDB read a CSV or TSV text, and makes sure that no row vanishes into a quoted cell."""

import contextlib
import dataclasses
import re
from pathlib import Path

import duckdb

from ngcf_jax import files
from ngcf_jax.data import layout
from ngcf_jax.data.configs import DataConfig
from ngcf_jax.data.dataset import count_notes
from ngcf_jax.data.tables import Relation, Table, literally
from ngcf_jax.errors import InputError

QUOTING_FIX = "If quotes are ordinary text in this file, add --quotes=none."
_ESCAPES = {"doubled": '"', "backslash": "\\", "none": ""}


def read(
    database: duckdb.DuckDBPyConnection,
    text: str,
    path: Path | None,
    copy: Path,
    label: str,
    config: DataConfig,
) -> Table:
    """`path` is a file that holds exactly `text` in UTF-8, if any does. `copy` may be written."""
    found = layout.find(text, label, config)
    above = re.match(f"(.*\n){{{found.lines_above}}}", text)
    start = above.end() if above else 0
    if path is None or found.lines_above > 1 or found.end < len(text):
        # Empty lines stand for those above, so that an error's line number is the file's.
        files.write_text(copy, "\n" * found.lines_above + text[start : found.end])
        path = copy
    escape = _ESCAPES[config.quotes]

    def relation(parallel: bool) -> Relation:
        return database.read_csv(
            literally(path),
            columns={f"c{place}": "VARCHAR" for place in range(found.width)},
            sep=found.separator,
            skiprows=found.lines_above,
            quotechar='"' if escape else "",
            escapechar=escape,
            header=False,
            auto_detect=False,
            null_padding=True,
            parallel=parallel,
            compression="none",
            hive_partitioning=False,
        )

    row_per_line = not escape or '"' not in text
    if not row_per_line:
        lines = text.count("\n", start, found.end - 1) + 1
        with contextlib.suppress(duckdb.Error):  # In parallel, DuckDB refuses a cell of two lines.
            row_per_line = relation(parallel=True).count("*").fetchall() == [(lines,)]
    spanning = 0 if row_per_line else _cells_of_several_lines(text, start, found, escape, label)
    notes = found.notes + count_notes({"Quoted cells that hold several lines": spanning})
    table = Table.of(label, relation(parallel=row_per_line))
    return dataclasses.replace(
        table, names=found.names, sample=found.sample, notes=notes, padded=True
    )


def _cells_of_several_lines(
    text: str, start: int, found: layout.Layout, escape: str, label: str
) -> int:
    """Counts them. They may hold prose; if most hold table rows, they come of stray quotes."""

    def refuse(cell: re.Match, problem: str) -> InputError:
        line = text.count("\n", 0, cell.start(1)) + 1
        return InputError(f"{label}, line {line}, opens a quote that {problem}. {QUOTING_FIX}")

    inside = r'(?:[^"]++|"")*+' if escape == '"' else r'(?:[^"\\]++|\\.)*+'
    quoted = re.compile(rf'(?m)(?:^|{re.escape(found.separator)}) ?"({inside})("?)')
    cells = [cell for cell in quoted.finditer(text, start) if "\n" in cell[1] or not cell[2]]
    if cells and not cells[-1][2]:
        raise refuse(cells[-1], "never closes")
    strays = [cell for cell in cells if _are_rows(text, cell, found)]
    if 2 * len(strays) > len(cells):
        raise refuse(strays[0], "closes only in a later row")
    return len(cells)


def _are_rows(text: str, cell: re.Match, found: layout.Layout) -> bool:
    """Whether most of the cell's lines would be whole rows without the quotes."""
    first, last = text.rfind("\n", 0, cell.start(1)) + 1, text.find("\n", cell.end())
    lines = text[first : last if last >= 0 else None].split("\n")
    whole = [line.count(found.separator) == found.width - 1 for line in lines]
    return 3 * sum(whole) > 2 * len(whole)
