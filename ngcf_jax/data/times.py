"""SQL that turns a column of times, however they are written, into numbers in the same order."""

import re
from typing import NamedTuple

import duckdb
import numpy as np

from ngcf_jax.errors import InputError

_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_TEXT = "trim(time_text)"


def _dates(*days: str) -> str:
    """With / between the date's parts. Two-digit years go first, as %Y would take them too."""
    formats = [day + clock for day in days for clock in _CLOCKS]
    slashed = rf"regexp_replace({_TEXT}, '^(\w+)[-./ ](\w+),?[-./ ](\d+)[,T]?\s*', '\1/\2/\3 ')"
    return f"try(epoch_ns(try_strptime(trim({slashed}), {formats})))"


# DuckDB's cast passes over what it does not know, such as PM, so the form is checked first.
_ISO_FORM = (
    r"\d{4}[-/]\d\d?[-/]\d\d?([T ]\d\d?:\d\d(:\d\d(\.\d+)?)? ?(Z|UTC|GMT|[+-]\d\d(:?\d\d)?)?)?"
)
_TIDY = rf"regexp_replace({_TEXT}, '(:\d\d)(:\d\d(\.\d+)?)? ?(Z|UTC|GMT|([+-].*))$', '\1\2\5')"
_WITH_SECONDS = rf"regexp_replace({_TIDY}, '([T ]\d+:\d\d)([+-])', '\1:00\2')"
# A zoned timestamp stops at microseconds, so the last three digits come from a plain one.
_ISO = f"""if(regexp_full_match({_TEXT}, '{_ISO_FORM}'), try(epoch_ns({_WITH_SECONDS}::TIMESTAMPTZ)
    + coalesce(epoch_ns(try_cast({_TIDY} AS TIMESTAMP_NS)) % 1000, 0)), NULL)"""
_REAL = f"try_cast(replace({_TEXT}, ',', '.') AS DOUBLE)"
_READINGS = {
    "whole numbers": rf"if(regexp_matches({_TEXT}, '^-?\d+$'), try_cast({_TEXT} AS BIGINT), NULL)",
    "numbers": f"if(isfinite({_REAL}), {_REAL}, NULL)",
    "ISO dates": _ISO,
    "dates": _dates("%d/%b/%y", "%d/%b/%Y", "%d/%B/%Y", "%b/%d/%Y", "%B/%d/%Y"),
}
_RIVALS = {
    "dates with the day first": _dates("%d/%m/%y", "%d/%m/%Y"),
    "dates with the month first": _dates("%m/%d/%y", "%m/%d/%Y"),
    "dates with the year first": _dates("%y/%m/%d", "%Y/%m/%d"),
}


class Reading(NamedTuple):
    kind: str
    sql: str  # A number, which for a date is nanoseconds since 1970 UTC, or NULL if empty.


def reading(database: duckdb.DuckDBPyConnection, label: str, time_format: str) -> Reading:
    """The one way to read every `time_text` of the view `events`."""
    readings = _READINGS | _RIVALS
    if time_format:
        pattern = duckdb.ConstantExpression(time_format)
        readings = {f"dates like {time_format}": f"epoch_ns(try_strptime({_TEXT}, {pattern}))"}
    failures = {}
    for kind, sql in readings.items():
        failures[kind] = _unreadable(database, sql)
        if failures[kind] is None and kind not in _RIVALS:
            return Reading(kind, sql)
    fitting = [kind for kind, failure in failures.items() if failure is None]
    if not fitting:
        first = _unreadable(database, "NULL")
        value = next((each for each in failures.values() if each != first), first)
        raise InputError(
            f"{label} has the time {value!r:.60}, which is not a number or a date like the "
            f"others. Correct it, or describe the dates with --time_format, as in '%d/%m/%Y %H:%M'."
        )
    for rival in fitting[1:]:
        if found := _first(database, f"{readings[fitting[0]]} <> {readings[rival]}"):
            raise InputError(
                f"In {label}, times such as {found!r} could be {fitting[0]} or {rival}. Say which "
                f"with --time_format, as in '%d/%m/%Y %H:%M' or '%m/%d/%y'."
            )
    return Reading(fitting[0], readings[fitting[0]])


def describe(kind: str, times: np.ndarray) -> str:
    ends = np.array([times.min(), times.max()])
    ends = ends if kind.endswith("numbers") else ends.astype("M8[ns]").astype("M8[s]")
    return f"The times are {kind}, from {ends[0]} to {ends[1]}."


def _unreadable(database: duckdb.DuckDBPyConnection, sql: str) -> str | None:
    return _first(database, f"{_TEXT} <> '' AND ({sql}) IS NULL")


def _first(database: duckdb.DuckDBPyConnection, condition: str) -> str | None:
    found = database.execute(f"SELECT {_TEXT} FROM events WHERE {condition} LIMIT 1").fetchall()
    return found[0][0] if found else None


def cutoff(database: duckdb.DuckDBPyConnection, text: str, kind: str, times: np.ndarray) -> float:
    """`text` in the unit of `times`. A date also fits Unix times, whose size gives their unit."""
    numeric = kind.endswith("numbers")
    if numeric and re.fullmatch(r"-?\d+(\.\d+)?", text):
        return float(text) if "." in text else int(text)
    [(moment,)] = database.execute(f"SELECT {_ISO} FROM (SELECT ? time_text)", [text]).fetchall()
    if moment is None or (numeric and not _are_unix(times)):
        expected = "a number, like the times" if numeric else "a date such as 2024-06-30"
        raise InputError(f"cutoff must be {expected}, not {text!r}.")
    digits_past_seconds = 3 * int(np.log10(np.median(times) / 1e8) // 3) if numeric else 9
    return moment // 10 ** (9 - digits_past_seconds)


def _are_unix(times: np.ndarray) -> bool:
    """From 1973 to 2096, in seconds or a thousandth, millionth or billionth of one."""
    return any(1e8 <= np.median(times) / 1000**n < 4e9 for n in range(4))
