"""Which rows a column of ratings, quantities or 0/1 labels makes events."""

import duckdb
import numpy as np

from ngcf_jax.errors import InputError

# NaN is an empty cell, and infinity is one that is not a number.
_RATING = r"""coalesce(try_cast(rating_text AS DOUBLE), CASE
    WHEN coalesce(lower(trim(rating_text)), '') IN ('', 'na', 'n/a', 'null', '\n') THEN 'nan'
    WHEN lower(trim(rating_text)) IN ('true', 't', 'yes', 'y') THEN 1
    WHEN lower(trim(rating_text)) IN ('false', 'f', 'no', 'n') THEN 0
    WHEN {exact} AND regexp_matches(rating_text, '^\s*-?[1-9]\d?\d?,\d\d\d\s*$') THEN 'inf'
    WHEN regexp_matches(rating_text, '^\s*-?\d+(,\d\d\d)+(\.\d+)?\s*$')
        THEN replace(rating_text, ',', '')::DOUBLE
    ELSE try_cast(translate(rating_text, ',−', '.-') AS DOUBLE) END, 'inf')"""


def sql(least: float | None) -> str:
    """`rating_text` as a number. Whether 1,200 is over a thousand matters only for a threshold."""
    return _RATING.format(exact=least is not None)


def judge(ratings: np.ndarray, least: float | None) -> tuple[str, dict[str, np.ndarray]]:
    """How the column is treated, and the rows that it leaves out, by reason."""
    empty, zero = np.isnan(ratings), ratings == 0
    if least is not None:
        return f"Rows rated {least:g} or more are events, all of one weight.", {
            f"Rows left out for a rating below {least:g}": ratings < least,
            "Rows left out for an empty rating": empty,
        }
    one = ratings == 1
    if (zero.any() or (empty.any() and one.any())) and np.all(empty | zero | one):
        return "The rating is a 0/1 label: only rows with 1 are events.", {
            "Rows left out for a label of 0": zero,
            "Rows left out for an empty label": empty,
        }
    unrated = f" and the {np.count_nonzero(empty):,} with none" if empty.any() else ""
    return f"Rows with a rating above 0{unrated} are events, all of one weight.", {
        "Rows left out for a negative rating or quantity": ratings < 0,
        "Rows left out for a rating or quantity of 0": zero,
    }


def unreadable(database: duckdb.DuckDBPyConnection, label: str, least: float | None) -> InputError:
    query = f"SELECT rating_text, user_text FROM events WHERE isinf({sql(least)}) LIMIT 1"
    [(value, user)] = database.sql(query).fetchall()
    return InputError(
        f"{label} has the rating {value!r:.60} (for the user {user!r:.60}), which is not plainly a "
        f"number. Correct it, or ignore the column with --rating_col=none."
    )
