"""Reads the leave-one-out files of NCF and DeepCF.

NAME.train.rating and NAME.test.rating hold `user item rating [time]`. NAME.test.negative holds
`(user,item)` and then the items to rank that test item against.
"""

import io
import re
from pathlib import Path

import numpy as np

from ngcf_jax import files
from ngcf_jax.data.dataset import Dataset, count_notes
from ngcf_jax.data.ids import Vocabulary
from ngcf_jax.data.pairs import first_times, pairs_of, without
from ngcf_jax.errors import InputError

TRAIN_SUFFIX = ".train.rating"


def read_folder(folder: Path, label: str) -> Dataset:
    found = sorted(folder.glob(f"*{TRAIN_SUFFIX}"))
    if len(found) != 1:
        raise InputError(f"{folder} must hold one *{TRAIN_SUFFIX} file, not {len(found)}.")
    stem = str(found[0]).removesuffix(TRAIN_SUFFIX)
    listed, tested = (_ratings(Path(f"{stem}.{split}.rating")) for split in ("train", "test"))
    events = listed[listed[:, 2] > 0]
    cases = _numbers(Path(f"{stem}.test.negative"), id_columns=slice(None))
    cases = cases[np.lexsort((cases[:, 1], cases[:, 0]))]
    if not np.array_equal(cases[:, :2], np.unique(tested[:, :2], axis=0)):
        raise InputError(f"{stem}.test.negative must have one line for each pair of .test.rating.")

    user_ids = np.union1d(listed[:, 0], cases[:, 0])
    item_ids = np.union1d(listed[:, 1], cases[:, 1:])
    shape = (len(user_ids), len(item_ids))
    users, items = user_ids.searchsorted(events[:, 0]), item_ids.searchsorted(events[:, 1])
    candidates = item_ids.searchsorted(cases[:, 1:]).astype(np.int32)
    train = pairs_of(users, items, shape)
    test = pairs_of(user_ids.searchsorted(cases[:, 0]), candidates[:, 0], shape)
    if without(test, train).nnz < test.nnz:
        raise InputError(f"Some pairs of {stem}.test.rating are also in {found[0].name}.")
    notes = count_notes(
        {
            "Rows left out for a rating of 0 or less": len(listed) - len(events),
            "Repeated pairs merged": len(events) - train.nnz,
        }
    )
    times = first_times(users, items, events[:, 3]) if events.shape[1] > 3 else None
    return Dataset(
        label, _as_text(user_ids), _as_text(item_ids), train, test, notes, times, candidates[:, 1:]
    )


def _as_text(ids: np.ndarray) -> Vocabulary:
    return Vocabulary(tuple(f"{number:.0f}" for number in ids))


def _ratings(path: Path) -> np.ndarray:
    rows = _numbers(path, id_columns=slice(2))
    if rows.shape[1] > 4:
        raise InputError(f"{path} has {rows.shape[1]} columns, not `user item rating [time]`.")
    return rows


def _numbers(path: Path, id_columns: slice) -> np.ndarray:
    text = re.sub(r"\((\d+), ?(\d+)\)", r"\1 \2", files.read_text(path))
    if not text.strip():
        raise InputError(f"{path} is empty.")
    try:
        rows = np.loadtxt(io.StringIO(text), ndmin=2, comments=None, quotechar='"')
    except ValueError as error:
        cause = str(error).partition(";")[0]
        raise InputError(
            f"{path} must be a table of numbers between tabs or spaces: {cause}"
        ) from None
    if rows.shape[1] < 3:
        raise InputError(f"{path} must have 3 or more columns, not {rows.shape[1]}.")
    if not np.isfinite(rows).all():
        raise InputError(f"{path} holds {rows[~np.isfinite(rows)][0]}, which is not a number.")
    ids = rows[:, id_columns]
    if len(bad := ids[(ids < 0) | (ids >= 2**53) | (ids % 1 != 0)]):
        raise InputError(f"{path} must have whole numbers as ids, from 0 to 2^53, not {bad[0]:g}.")
    return rows
