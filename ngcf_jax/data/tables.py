"""Opens a file, a data frame or a sparse matrix as a DuckDB table of text."""

import contextlib
import dataclasses
import glob
import gzip
import re
import tempfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import duckdb
import scipy.sparse

from ngcf_jax import files
from ngcf_jax.data import layout
from ngcf_jax.data.configs import DataConfig
from ngcf_jax.data.ids import as_id
from ngcf_jax.errors import InputError

Relation = duckdb.DuckDBPyRelation
_FORMATS = "CSV, TSV, Parquet or JSON Lines"
_EXACT_BELOW = {"FLOAT": 2**24, "DOUBLE": 2**53}


@dataclasses.dataclass(frozen=True)
class Table:
    label: str
    names: tuple[str, ...]  # Empty if there is no header.
    columns: Callable[[list[int]], Relation]  # Those at some places, in their own types.
    first_row: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    padded: bool = False  # Whether spaces around a cell mean nothing.

    def text(self, places: dict[str, int]) -> Relation:
        """The columns at these places as text, under these names."""
        chosen = self.columns(list(places.values()))
        cells = [
            f"{_as_text(f'#{number}', str(kind), role)} AS {role}_text"
            for number, (role, kind) in enumerate(zip(places, chosen.types, strict=True), start=1)
        ]
        return chosen.project(", ".join(cells))


def _as_text(column: str, kind: str, role: str) -> str:
    """SQL. A whole number is its digits alone, even in a column of floats."""
    several = f"The {role} column must have one value in each row, not a list or a record"
    if kind == "JSON":
        number = rf"regexp_replace({column}::VARCHAR, '^(-?\d+)\.0+$', '\1')"
        nested = f"json_type({column}) IN ('ARRAY', 'OBJECT')"
        return f"if({nested}, error('{several}'), {number}::JSON ->> '$')"
    if re.match(r"STRUCT|MAP|.*\]$", kind):
        raise InputError(f"{several}.")
    if not re.match("FLOAT|DOUBLE|DECIMAL", kind):
        return f"{column}::VARCHAR"
    digits = rf"regexp_replace({column}::VARCHAR, '\.0+$', '')"
    if kind in _EXACT_BELOW and role in ("user", "item"):
        problem = f"The {role} ids are floats too large to be exact. Store them as text or integers"
        digits = f"if(abs({column}) >= {_EXACT_BELOW[kind]}, error('{problem}'), {digits})"
    return f"if(isnan({column}), NULL, {digits})"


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
                raise InputError(f"Cannot read {label}: {cause.rstrip('.'):.400}.") from None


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
            return self._typed(self.database.table("matrix"))
        if "pandas" in library and hasattr(source, "columns"):
            return self._pandas(source.reset_index() if any(source.index.names) else source)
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
            table = self._json(self._copied(text, 0, len(text)))
        else:
            table = self._delimited(text, path if plain else None)
        if encoding.startswith("utf") or self.config.encoding:
            return table
        note = f"The text is not UTF-8, and was read as {encoding}. --encoding names another."
        return dataclasses.replace(table, notes=(note, *table.notes))

    def _delimited(self, text: str, path: Path | None) -> Table:
        found = layout.find(text, self.label, self.config)
        if path is None or found.lines_above > 1 or found.notes:
            start = re.match(f"(.*\n){{{found.lines_above}}}", text)
            # Empty lines stand for those above, so that an error's line number is the file's.
            path = self._copied(text, start.end() if start else 0, found.end, found.lines_above)
        relation = self.database.read_csv(
            _literally(path),
            columns={f"c{place}": "VARCHAR" for place in range(len(found.first_row))},
            sep=found.separator,
            skiprows=found.lines_above,
            quotechar='"',
            escapechar='"',
            header=False,
            auto_detect=False,
            null_padding=True,
            parallel='"' not in text,  # DuckDB cannot pad rows in parallel if cells hold lines.
            compression="none",
            hive_partitioning=False,
        )
        columns = self._typed(relation).columns
        return Table(self.label, found.names, columns, found.first_row, found.notes, padded=True)

    def _copied(self, text: str, start: int, end: int, empty_lines: int = 0) -> Path:
        with files.writing_to(self.copy), self.copy.open("wb") as file:
            file.write(b"\n" * empty_lines)
            for place in range(start, end, 1 << 24):
                file.write(text[place : min(place + (1 << 24), end)].encode())
        return self.copy

    def _json(self, path: Path) -> Table:
        """Values stay JSON, so that DuckDB turns no id into a date or a float."""
        keys = self.database.read_json(_literally(path), maximum_depth=1, records="true").columns
        as_json = dict.fromkeys(keys, "JSON")
        return self._typed(self.database.read_json(_literally(path), columns=as_json))

    def _parquet(self, path: Path) -> Table:
        return self._typed(self.database.read_parquet(_literally(path), hive_partitioning=False))

    def _pandas(self, frame: Any) -> Table:
        def columns(places: list[int]) -> Relation:
            chosen = frame.iloc[:, places].set_axis([f"c{place}" for place in places], axis=1)
            for name in chosen.columns[chosen.dtypes == "object"]:  # 7 and 7.0 may be in one.
                chosen[name] = chosen[name].map(as_id, na_action="ignore").astype("string")
            for name in chosen.select_dtypes(
                "datetimetz"
            ):  # With a zone, DuckDB drops nanoseconds.
                chosen[name] = chosen[name].dt.tz_convert(None)
            return self.database.from_df(chosen)

        numbered = list(frame.columns) == list(range(frame.shape[1]))  # Read with header=None.
        names = () if numbered else tuple(map(str, frame.columns))
        first_row = tuple(str(cell) for cell in frame.head(1).astype(object).to_numpy().ravel())
        return Table(self.label, names, columns, first_row)

    def _typed(self, relation: Relation) -> Table:
        def columns(places: list[int]) -> Relation:
            return relation.project(", ".join(f"#{place + 1}" for place in places))

        return Table(self.label, tuple(relation.columns), columns)


def _literally(path: Path) -> str:
    """DuckDB takes a path as a pattern."""
    return glob.escape(str(path.resolve()))
