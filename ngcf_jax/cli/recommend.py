"""Print users' best unseen items as CSV."""

import csv
import functools
import re
import sys

from absl import flags

from ngcf_jax import progress
from ngcf_jax.errors import InputError

# A spreadsheet runs a cell that starts like this as a formula, unless it is a plain number.
_FORMULA = re.compile(r"(?!-\d+$)\s*[=+\-@]")


def define(values: flags.FlagValues) -> None:
    flags.DEFINE_string("model_dir", None, "The --out folder of a finished run.", values)
    flags.DEFINE_list("users", None, "Ids with commas between them. The default is all.", values)
    flags.DEFINE_integer("k", 10, "Items for each user.", flag_values=values)
    flags.DEFINE_boolean("raw_ids", False, "Print an id such as =1+1 without a ' in front.", values)


def run(values: flags.FlagValues) -> None:
    if not values.model_dir:
        raise InputError("Give --model_dir, the --out folder of a finished run.")
    from ngcf_jax.ops import runtime
    from ngcf_jax.recommender.recommender import Row, load

    runtime.use_compilation_cache()
    rows = load(values.model_dir).rows(values.users, values.k)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(Row._fields)
    marked: set[str] = set()

    @functools.cache
    def cell(text: str) -> str:
        if values.raw_ids or not _FORMULA.match(text):
            return text
        marked.add(text)
        return f"'{text}"

    writer.writerows(
        (cell(user), rank, cell(item), f"{score:.7g}", source)
        for user, rank, item, score, source in rows
    )
    if marked:
        progress.note(
            f"Ids such as {min(marked)} got a ' in front, so that a spreadsheet keeps them as "
            f"text: {len(marked):,}. --raw_ids prints them as they are."
        )
