"""Finds the table in a text: its separator, its header, and the lines around it.

DuckDB's own guess is not used: one ragged row makes it read a single column or skip rows.
"""

import collections
import csv
import re
from typing import NamedTuple

from ngcf_jax.data import columns
from ngcf_jax.data.configs import DataConfig
from ngcf_jax.errors import InputError

_SEPARATORS = ("\t", "::", ";", ",", "|", " ")
_SAMPLE_LINES = 300
_SAMPLE_CHARACTERS = 1 << 20
_TOTAL = re.compile(r'(?i)[\s,;|"]*(grand )?totals?:?"?([\t,;|].*)?')


class Layout(NamedTuple):
    separator: str
    names: tuple[str, ...]  # Empty if there is no header.
    first_row: tuple[str, ...]  # As wide as the table.
    lines_above: int  # The header and all that precedes it.
    end: int  # Where the rows end in the text.
    notes: tuple[str, ...]


class _Row(NamedTuple):
    lines_above: int
    last_line: int
    cells: tuple[str, ...]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def find(text: str, label: str, config: DataConfig) -> Layout:
    """Lines of `text` must end in a line feed."""
    lines = text[:_SAMPLE_CHARACTERS].split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
    given = {"tab": "\t", r"\t": "\t", "space": " "}.get(config.separator, config.separator)
    readings = {each: _rows(lines, each) for each in ([given] if given else _SEPARATORS)}
    separator = max(readings, key=lambda each: _fit(readings[each], config))
    rows = [row for row in readings[separator] if row.filled > 1]
    if not rows or not any(_fit(readings[separator], config)):
        raise InputError(
            f"{label} is not a table with a user and an item in each row. It starts with "
            f"{text.lstrip()[:60]!r}. Name an unusual separator with --separator. For lines of "
            f"`user item item ...`, give the folder that holds train.txt and test.txt."
        )
    _refuse_open_quote(text, separator, label)
    header = _header(rows, config)
    rows = [row for row in rows if not header or row.lines_above > header.lines_above]
    if not rows and len(lines) < _SAMPLE_LINES:
        raise InputError(f"{label} has a header and no events.")
    usual = _commonest([len(row.cells) for row in rows]) if rows else 0
    first = next((row for row in rows if len(row.cells) == usual), _Row(0, 0, ()))
    width = max(usual, len(header.cells) if header else 0)
    titles = (header or first).lines_above
    notes = [f"Lines above the table, skipped: {titles:,}."] if titles else []

    tail = text[-10_000:]
    last_line = tail.rstrip().rpartition("\n")[2]
    end = len(text)
    if _TOTAL.fullmatch(last_line):
        end -= len(tail) - tail.rindex(last_line)
        notes.append("The last line is a total, and is skipped.")
    return Layout(
        separator,
        _widened(header.cells, width) if header else (),
        _widened(first.cells, width),
        header.last_line if header else titles,
        end,
        tuple(notes),
    )


def _refuse_open_quote(text: str, separator: str, label: str) -> None:
    """DuckDB passes over a quoted cell that never ends, and over all the rows inside it."""
    last = text.rfind('"')
    while last > 0 and text[last - 1] == '"':  # A doubled quote neither opens nor closes.
        last = text.rfind('"', 0, last - 1)
    if last < 0 or not text[max(last - 8, 0) : last].rstrip(" ").endswith(("\n", separator)):
        return
    # It may yet close a cell that ends in a separator, which only the cells before it can tell.
    quoted = re.compile(rf'(?:^|{re.escape(separator)}) *"(?:[^"]++|"")*+("?)', re.MULTILINE)
    if not all(cell[1] for cell in quoted.finditer(text)):
        line = text.count("\n", 0, last) + 1
        raise InputError(
            f"{label}, line {line}, opens a quote that never closes. Close or remove it."
        )


def _rows(lines: list[str], separator: str) -> list[_Row]:
    marked = (line.replace(separator, "\x1f") + "\n" for line in lines)  # csv takes one character.
    reader, rows, above = csv.reader(marked, delimiter="\x1f", skipinitialspace=True), [], 0
    try:
        for cells in reader:
            stripped = tuple(cell.replace("\x1f", separator).strip() for cell in cells)
            rows.append(_Row(above, reader.line_num, stripped))
            above = reader.line_num
    except csv.Error:  # A quote that never closes, under the wrong separator.
        return []
    return [row for row in rows if row.filled]


def _fit(rows: list[_Row], config: DataConfig) -> tuple[bool, int]:
    """Whether a row names the user and item columns, and how many rows are equally wide."""
    widths = [len(row.cells) for row in rows if row.filled > 1]
    even = widths.count(_commonest(widths)) if widths else 0
    return bool(_naming_both(rows, config)), even if 2 * even >= len(rows) else 0


def _naming_both(rows: list[_Row], config: DataConfig) -> _Row | None:
    """The header, if it names the users' and the items' columns. A title may name them too."""
    usual = _commonest([len(row.cells) for row in rows]) if rows else 0
    for row in rows[:50]:
        if abs(len(row.cells) - usual) <= max(usual // 2, 1) and _roles_named(row, config) == 2:
            return row
    return None


def _roles_named(row: _Row, config: DataConfig) -> int:
    # A number in a flag is a place, and a lone u or i is as likely an id.
    return sum(
        any(
            len(row.cells[place]) > 1 or not row.lines_above
            for place in columns.could_be(role, row.cells, config)
            if not row.cells[place].isdecimal()
        )
        for role in ("user", "item")
    )


def _header(rows: list[_Row], config: DataConfig) -> _Row | None:
    if config.header == "no":
        return None
    if named := _naming_both(rows, config):
        return named
    usual = _commonest([row.filled for row in rows])
    place = next(place for place, row in enumerate(rows) if row.filled >= usual)
    first, later = rows[place], rows[place + 1 :]
    if config.header == "yes" or _roles_named(first, config):
        return first
    for column, cell in enumerate(first.cells):
        below = [each for row in later for each in row.cells[column : column + 1] if each]
        for kind in (r".*\d.*", r"[-+\d.,:/ ]+"):  # Words above ids with digits, or above numbers.
            alike = sum(bool(re.fullmatch(kind, each)) for each in below)
            if cell and not re.fullmatch(kind, cell) and alike > 0.9 * len(below):
                return first
    return None


def _commonest(values: list[int]) -> int:
    return collections.Counter(reversed(values)).most_common(1)[0][0]


def _widened(cells: tuple[str, ...], width: int) -> tuple[str, ...]:
    return cells + ("",) * (width - len(cells))
