"""Loads a data set by its name."""

from pathlib import Path

import platformdirs

from ngcf_jax.data import demo, folders
from ngcf_jax.data.dataset import SIZES, Dataset
from ngcf_jax.data.download import DownloadError, download
from ngcf_jax.data.sources import NAMES, SOURCES, Source
from ngcf_jax.errors import InputError, unknown


def load_named(name: str, data_dir: str | Path | None = None) -> Dataset:
    """Reads `data_dir`/`name`, after downloading any file that it lacks.

    `data_dir` defaults to a per-user cache.
    """
    if name == "demo":
        return demo.synthetic()
    if name not in SOURCES:
        raise unknown("data set", name, NAMES)
    source = SOURCES[name]
    folder = Path(data_dir or platformdirs.user_cache_path("ngcf-jax") / "data").expanduser() / name
    _fetch_missing(source, folder)
    dataset = folders.read_folder(folder, name)
    if dataset.counts != source.counts:
        raise InputError(
            f"{folder} is not the published {name} split: it has {dataset}, not "
            f"{SIZES.format(*source.counts)}. Replace its files with those at {source.address}/, "
            f"or use it as it is with --data={folder}."
        )
    return dataset


def _fetch_missing(source: Source, folder: Path) -> None:
    missing = [name for name in source.hashes if not (folder / name).is_file()]
    try:
        for name in missing:
            download(f"{source.address}/{name}", source.hashes[name], folder / name)
    except DownloadError as error:
        places = "".join(f"\n  {source.address}/{name}\n    as {folder / name}" for name in missing)
        raise InputError(
            f"{error}\nName a folder that holds {folder.name}/ with --data_dir, or save:{places}"
        ) from None
