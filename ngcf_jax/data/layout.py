"""Finds the table in a text: its separator, its header, and the lines around it.

DuckDB's own guess is not used: one ragged row makes it read a single column or skip rows.
"""

import collections
import contextlib
import csv
import re
from typing import NamedTuple

from ngcf_jax.data import columns
from ngcf_jax.data.configs import DataConfig
from ngcf_jax.data.tables import SAMPLE_ROWS
from ngcf_jax.errors import InputError

_SEPARATORS = ("\t", "::", ";", "|", ",", " ")  # On a tie, the first.
_SAMPLE_CHARACTERS = 1 << 20
_TOTAL = re.compile(r'(?i)[\s,;|"]*(grand )?totals?:?"?([\t,;|].*)?')


class Layout(NamedTuple):
    separator: str
    width: int
    names: tuple[str, ...]  # Empty if there is no header.
    sample: list[tuple[str, ...]]  # The first rows.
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
    lines = text[:_SAMPLE_CHARACTERS].split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS]
    given = {"tab": "\t", r"\t": "\t", "space": " "}.get(config.separator, config.separator)
    readings = {each: _rows(lines, each, config) for each in ([given] if given else _SEPARATORS)}
    fits = {each: _fit(rows, each, config) for each, rows in readings.items()}
    separator = max(fits, key=fits.__getitem__)
    if not any(fits[separator]):
        raise InputError(
            f"{label} is not a table with a user and an item in each row. It starts with "
            f"{text.lstrip()[:60]!r}. Name an unusual separator with --separator. For lines of "
            f"`user item item ...`, give the folder that holds train.txt and test.txt."
        )
    rows = [row for row in readings[separator] if row.filled > 1]
    header = _header(rows, config)
    titles = (header or rows[0]).lines_above
    notes = [f"Lines above the table, skipped: {titles:,}."] if titles else []
    names, lines_above = (header.cells, header.last_line) if header else ((), titles)
    rows = [row for row in rows if row.lines_above >= lines_above]
    if header and rows and not "".join(rows[0].cells).strip("-=+"):  # A rule under the header.
        lines_above = rows.pop(0).last_line
    if not rows and len(lines) < SAMPLE_ROWS and not text.count('"') % 2:
        raise InputError(f"{label} has a header and no events.")
    widths = [len(row.cells) for row in rows] or [0]
    width = max(_commonest(widths), len(names)) if header else max(widths)
    if header and any(cell for row in rows[:1] for cell in row.cells[len(names) : width]):
        raise InputError(
            f"The header of {label} names {len(names)} columns, but its rows have {width}. Add the "
            f"missing names, such as one for the row numbers that R writes first."
        )

    tail = text[-10_000:]
    last_line = tail.rstrip().rpartition("\n")[2]
    end = len(text)
    if _TOTAL.fullmatch(last_line):
        end -= len(tail) - tail.rindex(last_line)
        notes.append("The last line is a total, and is skipped.")
    sample = [_widened(row.cells, width) for row in rows]
    names = _widened(names, width) if header else ()
    return Layout(separator, width, names, sample, lines_above, end, tuple(notes))


def _rows(lines: list[str], separator: str, config: DataConfig) -> list[_Row]:
    reader = csv.reader(
        (line.replace(separator, "\x1f") + "\n" for line in lines),  # csv takes one character.
        delimiter="\x1f",
        skipinitialspace=True,
        quoting=csv.QUOTE_NONE if config.quotes == "none" else csv.QUOTE_MINIMAL,
        escapechar="\\" if config.quotes == "backslash" else None,
    )
    rows, above = [], 0
    with contextlib.suppress(csv.Error):  # A quote that does not close.
        for cells in reader:
            stripped = tuple(cell.replace("\x1f", separator).strip() for cell in cells)
            rows.append(_Row(above, reader.line_num, stripped))
            above = reader.line_num
    return [row for row in rows if row.filled]


def _fit(rows: list[_Row], separator: str, config: DataConfig) -> tuple[bool, bool, float]:
    """How well the rows make a table. A space is the last resort, as dates and titles hold them."""
    widths = [len(row.cells) for row in rows if row.filled > 1]
    even = widths.count(_commonest(widths)) / len(rows) if widths else 0
    if separator == " ":  # Uneven lines are lists of items.
        even = float(even >= 0.5 and len(set(widths)) == 1)
    named = bool(_naming_both(rows, config))
    return named, even >= 0.5 and separator != " ", round(even, 1) if even >= 0.5 else 0


def _naming_both(rows: list[_Row], config: DataConfig) -> _Row | None:
    """The header, if it names the users' and the items' columns. A title may name them too."""
    usual = _commonest([len(row.cells) for row in rows]) if rows else 0
    for row in rows[:50]:
        if (
            abs(len(row.cells) - usual) <= max(usual // 2, 1)
            and _roles_named(row, config) == 2
            and row.filled > 1
        ):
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
    if any(re.fullmatch(r"[-\d.,]+", cell) for cell in first.cells):
        return None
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
