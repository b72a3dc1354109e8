"""Opens a file, a data frame or a sparse matrix as a table."""

import contextlib
import dataclasses
import gzip
import re
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import scipy.sparse

from ngcf_jax import files
from ngcf_jax.data import delimited
from ngcf_jax.data.configs import DataConfig
from ngcf_jax.data.ids import as_id
from ngcf_jax.data.tables import SAMPLE_ROWS, Relation, Table, literally
from ngcf_jax.errors import InputError

_FORMATS = "CSV, TSV, Parquet or JSON Lines"


@contextlib.contextmanager
def opened(source: Any, config: DataConfig) -> Iterator[tuple[duckdb.DuckDBPyConnection, Table]]:
    """A private database with the table in it. DuckDB's errors become InputErrors."""
    label = str(source) if isinstance(source, str | Path) else f"the {type(source).__name__}"
    with tempfile.TemporaryDirectory(prefix="ngcf-jax-") as folder:
        options: dict = {"temp_directory": folder, "autoinstall_known_extensions": False}
        with duckdb.connect(config=options) as database:
            database.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
            try:
                yield (
                    database,
                    _Opener(database, Path(folder) / "table", label, config).open(source),
                )
            except duckdb.Error as error:
                cause = re.split(r"\n\s*(?:Possible|Try |LINE \d|file =)", str(error))[0]
                cause = " ".join(cause.partition("Error: ")[2].replace(folder, "").split())
                fix = f" {delimited.QUOTING_FIX}" if "quote" in cause else ""
                raise InputError(f"Cannot read {label}: {cause.rstrip('.'):.400}.{fix}") from None


@dataclasses.dataclass(frozen=True)
class _Opener:
    database: duckdb.DuckDBPyConnection
    copy: Path  # For what DuckDB cannot read where it is.
    label: str
    config: DataConfig

    def open(self, source: Any) -> Table:
        library = {kind.__module__.partition(".")[0] for kind in type(source).__mro__}
        if isinstance(source, str | Path):
            return self._file(Path(source).expanduser())
        if scipy.sparse.issparse(source) and source.ndim == 2:
            entries = scipy.sparse.csr_array(source).tocoo()
            arrays = {
                "user": entries.row,
                "item": entries.col,
                "rating": entries.data.astype(float),
            }
            self.database.register("matrix", arrays)
            return Table.of(self.label, self.database.table("matrix"))
        if "pandas" in library and hasattr(source, "columns"):
            return self._pandas(source)
        if "polars" in library and hasattr(source, "lazy"):
            source.lazy().sink_parquet(self.copy)
            return self._parquet(self.copy)
        raise InputError(
            f"Cannot read events from {self.label}. Give the path of a {_FORMATS} file, a pandas "
            f"or Polars frame, or a SciPy sparse matrix of users by items."
        )

    def _file(self, path: Path) -> Table:
        try:
            with path.open("rb") as file:
                if path.is_file() and file.peek(4).startswith(b"PAR1\x15"):
                    return self._parquet(path)
                packed = file.peek(2).startswith(b"\x1f\x8b")
                content = (gzip.GzipFile(fileobj=file) if packed else file).read()
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(
                f"Cannot read {path}: {getattr(error, 'strerror', '') or error}."
            ) from None
        if content.startswith(b"PAR1\x15"):
            with files.writing_to(self.copy):
                self.copy.write_bytes(content)
            return self._parquet(self.copy)
        if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            raise InputError(f"{path} is a workbook or an archive. Save its table as {_FORMATS}.")
        if not content or content.isspace():
            raise InputError(f"{path} is empty.")
        text, encoding = files.decode(content, self.label, self.config.encoding)
        del content
        plain = path.is_file() and not packed and encoding == "utf-8" and "\r" not in text
        text = text if plain else text.replace("\r\n", "\n").replace("\r", "\n")
        if re.match(r"\s*(\[\s*)?\{\s*\"", text):
            table = self._json(text)
        else:
            table = delimited.read(
                self.database, text, path if plain else None, self.copy, self.label, self.config
            )
        if encoding.startswith("utf") or self.config.encoding:
            return table
        note = f"The text is not UTF-8, and was read as {encoding}. --encoding names another."
        return dataclasses.replace(table, notes=(note, *table.notes))

    def _json(self, text: str) -> Table:
        """Values stay JSON, so that DuckDB turns no id into a date or a float."""
        files.write_text(self.copy, text)
        path = literally(self.copy)
        keys = self.database.read_json(
            path, maximum_depth=1, sample_size=-1, records="true"
        ).columns
        return Table.of(
            self.label, self.database.read_json(path, columns=dict.fromkeys(keys, "JSON"))
        )

    def _parquet(self, path: Path) -> Table:
        relation = self.database.read_parquet(literally(path), hive_partitioning=False)
        return Table.of(self.label, relation)

    def _pandas(self, frame: Any) -> Table:
        """Only the chosen columns go to DuckDB, which cannot take every type."""
        if levels := [name for name in frame.index.names if name and name not in frame.columns]:
            frame = frame.reset_index(levels)

        def columns(places: list[int]) -> Relation:
            chosen = frame.iloc[:, places].set_axis([f"c{place}" for place in places], axis=1)
            for name in chosen.columns[chosen.dtypes == "object"]:  # 7 and 7.0 may be in one.
                chosen[name] = chosen[name].map(as_id, na_action="ignore").astype("string")
            # With a zone, DuckDB drops nanoseconds.
            for name in chosen.select_dtypes("datetimetz"):
                chosen[name] = chosen[name].dt.tz_convert(None)
            return self.database.from_df(chosen)

        numbered = list(frame.columns) == list(range(frame.shape[1]))  # Read with header=None.
        names = () if numbered else tuple(map(str, frame.columns))
        first = frame.head(SAMPLE_ROWS).astype(object)
        sample = [tuple(map(str, row)) for row in first.where(first.notna(), "").to_numpy()]
        return Table(self.label, names, columns, sample)
