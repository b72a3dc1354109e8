"""Makes a data set of a user's own events: merged, filtered and split."""

from pathlib import Path
from typing import Any

import numpy as np

from ngcf_jax.data import events, splits
from ngcf_jax.data.configs import DataConfig
from ngcf_jax.data.dataset import Dataset, count_notes
from ngcf_jax.data.ids import Vocabulary
from ngcf_jax.data.pairs import (
    Pairs,
    first_times,
    from_rows,
    item_degrees,
    pairs_of,
    subset,
    user_degrees,
    without,
)
from ngcf_jax.errors import InputError

_TEST_SHARE = 0.2


def read(
    source: Any,
    config: DataConfig,
    test_source: Any = None,
    seed: int = 0,
    timed: bool = False,
) -> Dataset:
    """`timed` asks for the times, if there are any, even where the split does not need them."""
    if test_source is not None and config.split != "none":
        raise InputError("Choose --test_data or --split, not both.")
    found = events.read(source, config, timed or config.split in ("last", "time"))
    users, items, times = found.users, found.items, found.times
    pairs = pairs_of(found.user_rows, found.item_rows, (len(users), len(items)))
    counts = {"Repeated pairs merged": len(found.user_rows) - pairs.nnz}
    if times is not None:
        times = first_times(found.user_rows, found.item_rows, times)
    if config.min_count > 1:
        core = _core(pairs, config.min_count)
        counts[f"Pairs left out by min_count={config.min_count}"] = np.count_nonzero(~core)
        pairs, times = subset(pairs, core), None if times is None else times[core]
        used = np.flatnonzero(user_degrees(pairs)), np.flatnonzero(item_degrees(pairs))
        users, items = Vocabulary(tuple(users.at(used[0]))), Vocabulary(tuple(items.at(used[1])))
        pairs = pairs[used[0]][:, used[1]]

    notes = found.notes + count_notes(counts)
    held = _test_pairs(pairs, times, config, found.cutoff, seed)
    train, test = (subset(pairs, ~held) if held.any() else pairs), subset(pairs, held)
    times = None if times is None else times[~held]
    if test_source is not None:
        listed = events.read(test_source, config)
        known, items = items, Vocabulary.of(items.ids + listed.items.ids)
        renumbered = items.rows(known.ids)[train.indices]
        train = from_rows(train.indptr, renumbered, (len(users), len(items)))
        test, test_notes = unseen_pairs(listed, users, items, train)
        notes += test_notes
    elif config.split == "time":
        cold = np.count_nonzero(user_degrees(test)[user_degrees(train) == 0])
        notes += count_notes({"Users left out of the test, as they have no earlier event": cold})
        test = subset(test, splits.of_users_in(test, train))
    if config.split != "none" and not test.nnz:
        raise InputError(
            f"--split={config.split} leaves nothing to test: a test user needs another item to "
            f"train on, at an earlier time under --split=time."
        )
    label = Path(source).name if isinstance(source, str | Path) else type(source).__name__
    return Dataset(label, users, items, train, test, notes, times, split=config.split)


def unseen_pairs(
    found: events.Events, users: Vocabulary, items: Vocabulary, seen: Pairs
) -> tuple[Pairs, tuple[str, ...]]:
    """The pairs of `found` that can test a model of `seen`, and notes on the others.

    An item that is not in `items` gets a column past theirs, so that it counts as a miss.
    """
    user_rows, item_rows = users.rows(found.users.ids), items.rows(found.items.ids)
    cold = (user_rows < 0) | (user_degrees(seen)[user_rows] == 0)
    new = int(np.sum(item_rows < 0))
    item_rows[item_rows < 0] = len(items) + np.arange(new)
    shape, warm = (len(users), len(items) + new), ~cold[found.user_rows]
    listed = pairs_of(user_rows[found.user_rows[warm]], item_rows[found.item_rows[warm]], shape)
    test = without(listed, from_rows(seen.indptr, seen.indices, shape))
    notes = tuple(f"Test data: {note}" for note in found.notes) + count_notes(
        {
            "Users left out of the test, as they have no training event": np.count_nonzero(cold),
            "Test pairs left out because they are also in train": listed.nnz - test.nnz,
            "Test items that the model does not know, which count as misses": new,
        }
    )
    if not test.nnz:
        raise InputError(f"The test data has no new pair of a known user. {' '.join(notes)}")
    return test, notes


def _core(pairs: Pairs, least: int) -> np.ndarray:
    """Which pairs remain once every user and item with fewer than `least` has gone."""
    users, items = pairs.nonzero()
    kept = np.ones(pairs.nnz, bool)
    while kept.any():
        counts = np.bincount(users, kept)[users], np.bincount(items, kept)[items]
        if not (weak := kept & (np.minimum(*counts) < least)).any():
            return kept
        kept &= ~weak
    raise InputError(f"No users and items have {least} pairs with each other. Lower min_count.")


def _test_pairs(
    pairs: Pairs, times: np.ndarray | None, config: DataConfig, cutoff: float | None, seed: int
) -> np.ndarray:
    share, seed = config.test_share or _TEST_SHARE, seed + 2  # Validation uses the first two.
    match config.split:
        case "random":
            return splits.share_of_each(pairs, share, seed)
        case "last":
            return splits.last_of_each(pairs, times, seed)
        case "time" if times is not None:
            if cutoff is None:
                return splits.latest(times, share)
            held = times >= cutoff
            if held.all() or not held.any():
                side = "before" if held.any() else "from"
                raise InputError(f"No pair first occurs {side} --cutoff={config.cutoff}.")
            return held
    return np.zeros(pairs.nnz, bool)
