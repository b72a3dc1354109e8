"""Chooses the reader for whatever a user gives as data. DuckDB is imported only for tables."""

from pathlib import Path
from typing import Any

from ngcf_jax.data import folders, named
from ngcf_jax.data.configs import DataConfig
from ngcf_jax.data.dataset import Dataset
from ngcf_jax.data.ids import Vocabulary
from ngcf_jax.data.pairs import Pairs
from ngcf_jax.errors import InputError

_CONTENT = {"user_col", "item_col", "rating_col", "min_rating"}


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
    _refuse_for_split(changed if test_data is None else [*changed, "test_data"])
    return _split(data) if dataset is None else named.load_named(dataset, data_dir)


def test_pairs(
    data: Any, reading: dict, earlier: dict, users: Vocabulary, items: Vocabulary, seen: Pairs
) -> tuple[Pairs, tuple[str, ...]]:
    """The pairs in a table, or in a fixed split's test, that can test a model, and notes.

    A table is read with the settings in `reading`, and else as the training data was `earlier`.
    """
    from ngcf_jax.data import events, own

    if _is_split(data):
        _refuse_for_split(list(reading))
        split = _split(data)
        user_rows, item_rows = split.test.nonzero()
        found = events.Events(split.users, split.items, user_rows, item_rows)
    else:
        kept = {name: earlier[name] for name in earlier.keys() & _CONTENT}
        if reading.get("rating_col") == "none":
            kept.pop("min_rating", None)
        found = events.read(data, DataConfig(**kept | reading))
    return own.unseen_pairs(found, users, items, seen)


def _refuse_for_split(settings: list[str]) -> None:
    if settings:
        raise InputError(f"{settings[0]} is for a table of events, and this data is split already.")


def _is_split(data: Any) -> bool:
    return isinstance(data, Dataset) or (
        isinstance(data, str | Path) and Path(data).expanduser().is_dir()
    )


def _split(data: Dataset | str | Path) -> Dataset:
    if isinstance(data, Dataset):
        return data
    folder = Path(data).expanduser()
    return folders.read_folder(folder, folder.resolve().name)
