"""Print users' best unseen items as CSV."""

import csv
import re
import sys

from absl import flags

from ngcf_jax.errors import InputError

# A spreadsheet runs a cell that starts like this as a formula, unless it is a plain number.
_FORMULA = re.compile(r"(?!-\d+$)\s*[=+\-@]")


def define(values: flags.FlagValues) -> None:
    flags.DEFINE_string("model_dir", None, "The --out folder of a finished run.", values)
    flags.DEFINE_list("users", None, "Ids with commas between them. The default is all.", values)
    flags.DEFINE_integer("k", 10, "Items for each user.", flag_values=values)


def run(values: flags.FlagValues) -> None:
    if not values.model_dir:
        raise InputError("Give --model_dir, the --out folder of a finished run.")
    from ngcf_jax.ops import runtime
    from ngcf_jax.recommender.recommender import Row, load

    runtime.use_compilation_cache()
    rows = load(values.model_dir).rows(values.users, values.k)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(Row._fields)
    writer.writerows(
        (_as_text(user), rank, _as_text(item), f"{score:.7g}", source)
        for user, rank, item, score, source in rows
    )


def _as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell
