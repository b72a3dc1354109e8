"""Tables of results that are computed as they are read, and the forms that they leave in."""

import csv
import dataclasses
import functools
import io
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import numpy as np

from ngcf_jax import files, progress
from ngcf_jax.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Columns = dict[str, np.ndarray]  # Ids and other text are arrays of objects.

# A spreadsheet runs a cell that starts like this as a formula, unless it is a plain number.
_FORMULA = re.compile(r"(?!-\d+$)\s*[=+\-@]")


@dataclasses.dataclass(frozen=True)
class Answer:
    """It can be read once. There is at least one batch, which may be empty."""

    batches: Iterable[Columns]
    notes: tuple[str, ...] = ()  # What was unknown or skipped.

    def columns(self) -> Columns:
        first, *rest = self.batches
        if not rest:
            return first
        return {name: np.concatenate([part[name] for part in (first, *rest)]) for name in first}

    def frame(self) -> "pd.DataFrame":
        """The notes go to stderr, and into the frame's `attrs["notes"]`."""
        import pandas as pd

        frame = pd.DataFrame(self.columns(), copy=False)
        frame.attrs["notes"] = self._told()
        return frame

    def write_csv(self, stream: TextIO, raw_ids: bool = False) -> None:
        """Unless `raw_ids`, text that a spreadsheet would run gets a ' in front."""
        writer, marked = csv.writer(stream, lineterminator="\n"), set()

        @functools.cache
        def as_text(cell: str) -> str:
            if raw_ids or not _FORMULA.match(cell):
                return cell
            marked.add(cell)
            return f"'{cell}"

        formats = {"O": as_text, "f": "{:.7g}".format, "i": str}
        self._told()
        for number, batch in enumerate(self.batches):
            if number == 0:
                writer.writerow(batch)
            cells = (map(formats[each.dtype.kind], each.tolist()) for each in batch.values())  # type: ignore[call-overload]
            writer.writerows(zip(*cells, strict=True))
        if marked:
            progress.note(
                f"Ids such as {min(marked)!r} got a ' in front, so that a spreadsheet keeps them "
                f"as text: {len(marked):,}. --raw_ids writes them as they are."
            )

    def save(self, path: Path, overwrite: bool = False, raw_ids: bool = False) -> None:
        """As CSV or Parquet, by the path's ending. The file appears whole or not at all."""
        if path.suffix.lower() not in (".csv", ".parquet"):
            raise InputError(f"The name {path} must end in .csv or .parquet.")
        if path.exists() and not overwrite:
            raise InputError(f"{path} exists. Add --overwrite to replace it.")
        with files.replacing(path) as file:
            if path.suffix.lower() == ".parquet":
                file.write(self._parquet())
            else:
                stream = io.TextIOWrapper(file, "utf-8", newline="")
                self.write_csv(stream, raw_ids)
                stream.detach()

    def _parquet(self) -> bytes:
        import duckdb

        frame = self.frame()
        frame = frame.astype(dict.fromkeys(frame.columns[frame.dtypes == "object"], "string"))
        with tempfile.TemporaryDirectory() as folder, duckdb.connect() as database:
            try:
                database.from_df(frame).write_parquet(f"{folder}/table")
            except duckdb.IOException as error:
                raise OSError(error) from None
            return Path(folder, "table").read_bytes()

    def _told(self) -> list[str]:
        for note in self.notes:
            progress.note(note)
        return list(self.notes)
