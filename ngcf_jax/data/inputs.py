"""Chooses the reader for whatever a user gives as data. DuckDB is imported only for tables."""

from pathlib import Path
from typing import Any

from ngcf_jax.data import folders, named
from ngcf_jax.data.configs import DataConfig
from ngcf_jax.data.dataset import Dataset
from ngcf_jax.data.ids import Vocabulary
from ngcf_jax.data.pairs import Pairs
from ngcf_jax.errors import InputError


def load(
    data: Any = None,
    test_data: Any = None,
    dataset: str | None = None,
    data_dir: str | Path | None = None,
    config: DataConfig | None = None,
    seed: int = 0,
    timed: bool = False,
) -> Dataset:
    """A named `dataset`, or `data`: a table of events, a folder with a fixed split or a Dataset."""
    if (data is None) == (dataset is None):
        raise InputError("Give either --data=FILE or --dataset=NAME.")
    config = config or DataConfig()
    if dataset is None and not _is_split(data):
        from ngcf_jax.data import own

        return own.read(data, config, test_data, seed, timed)
    changed = [name for name, value in vars(config).items() if value != getattr(DataConfig, name)]
    if changed or test_data is not None:
        name = changed[0] if changed else "test_data"
        raise InputError(f"{name} is for a table of events, and this data is split already.")
    return _split(data) if dataset is None else named.load_named(dataset, data_dir)


def test_pairs(
    data: Any, config: DataConfig, users: Vocabulary, items: Vocabulary, seen: Pairs
) -> tuple[Pairs, tuple[str, ...]]:
    """The pairs in a table, or in a fixed split's test, that can test a model, and notes."""
    from ngcf_jax.data import events, own

    if _is_split(data):
        split = _split(data)
        user_rows, item_rows = split.test.nonzero()
        found = events.Events(split.users, split.items, user_rows, item_rows)
    else:
        found = events.read(data, config)
    return own.unseen_pairs(found, users, items, seen)


def _is_split(data: Any) -> bool:
    return isinstance(data, Dataset) or (
        isinstance(data, str | Path) and Path(data).expanduser().is_dir()
    )


def _split(data: Dataset | str | Path) -> Dataset:
    if isinstance(data, Dataset):
        return data
    folder = Path(data).expanduser()
    return folders.read_folder(folder, folder.resolve().name)
