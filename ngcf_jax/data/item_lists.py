"""Reads a folder with train.txt and test.txt, where each line is `user item item ...`."""

import itertools
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ngcf_jax import files
from ngcf_jax.data.dataset import Dataset, count_notes
from ngcf_jax.data.ids import Vocabulary
from ngcf_jax.data.pairs import Pairs, pairs_of, without
from ngcf_jax.errors import InputError

FILES = ("train.txt", "test.txt")
_FORMAT = "Each line must be `user item item ...`, with spaces or tabs between the ids."
# Signs of a table in another format, or of a binary file.
_FOREIGN = re.compile(r'[,;|"\x00-\x08\x0e-\x1f]')


class _Line(NamedTuple):
    number: int
    user: str
    items: list[str]


def read_folder(folder: Path, label: str) -> Dataset:
    splits = [_read_lines(folder / name) for name in FILES]
    lines = list(itertools.chain(*splits))
    users = Vocabulary.of(line.user for line in lines)
    items = Vocabulary.of(itertools.chain.from_iterable(line.items for line in lines))
    train, listed_test = (_to_pairs(split, users, items) for split in splits)
    test = without(listed_test, train)
    if not test.nnz:
        raise InputError(f"Every pair in {folder / FILES[1]} is also in {FILES[0]}.")
    counts = {
        "Repeated pairs merged": sum(len(line.items) for line in lines)
        - (train.nnz + listed_test.nnz),
        "Test pairs left out because they are also in train": listed_test.nnz - test.nnz,
    }
    return Dataset(label, users, items, train, test, count_notes(counts))


def _to_pairs(lines: list[_Line], users: Vocabulary, items: Vocabulary) -> Pairs:
    return pairs_of(
        np.repeat(users.rows(line.user for line in lines), [len(line.items) for line in lines]),
        items.rows(itertools.chain.from_iterable(line.items for line in lines)),
        (len(users), len(items)),
    )


def _read_lines(path: Path) -> list[_Line]:
    text = files.read_text(path)
    if foreign := _FOREIGN.search(text):
        number = text.count("\n", 0, foreign.start()) + 1
        raise InputError(f"{path}, line {number}, holds {foreign[0]!r}. {_FORMAT}")
    rows = enumerate(map(str.split, text.split("\n")), start=1)
    lines = [_Line(number, ids[0], ids[1:]) for number, ids in rows if ids]
    if not any(line.items for line in lines):
        raise InputError(f"{path} holds no pairs. {_FORMAT}")
    _refuse_stray_text(path, lines)
    _refuse_extra_columns(path, lines)
    return lines


def _refuse_stray_text(path: Path, lines: list[_Line]) -> None:
    """A title, header or footer around numbered users would pass for a user."""
    named = [line for line in lines if not line.user.isdigit()]
    numbered = [line.number for line in lines if line.user.isdigit()]
    if 0 < len(named) < len(numbered) and all(
        not numbered[0] < line.number < numbered[-1] for line in named
    ):
        raise InputError(
            f"{path}, line {named[0].number}, starts with {named[0].user!r} where the other lines "
            f"have a user's number. Remove titles, headers and footers. {_FORMAT}"
        )


def _refuse_extra_columns(path: Path, lines: list[_Line]) -> None:
    """In rows of `user item rating`, the ratings would pass for items."""
    widths = {len(line.items) for line in lines}
    if len(widths) == 1 and widths != {1} and len({line.user for line in lines}) < len(lines):
        raise InputError(
            f"{path} looks like a table: users repeat, and every line has {widths.pop() + 1} "
            f"columns. Remove ratings, times and other columns. {_FORMAT}"
        )
