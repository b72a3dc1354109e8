"""Reads a folder in whichever of the two papers' formats it holds."""

from pathlib import Path

from ngcf_jax.data import item_lists, ratings
from ngcf_jax.data.dataset import Dataset


def read_folder(folder: Path, label: str) -> Dataset:
    has_ratings = any(folder.glob(f"*{ratings.TRAIN_SUFFIX}"))
    reader = ratings if has_ratings and not (folder / item_lists.FILES[0]).exists() else item_lists
    return reader.read_folder(folder, label)
