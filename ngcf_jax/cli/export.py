"""Write all users' lists, or the embeddings, to a CSV or Parquet file."""

from absl import flags

from ngcf_jax import progress
from ngcf_jax.cli import model_flags
from ngcf_jax.errors import InputError

_OF_LISTS = ("users", "k", "allow", "block", "include_seen")


def define(values: flags.FlagValues) -> None:
    model_flags.define(values, *_OF_LISTS, "raw_ids")
    flags.DEFINE_string("out", None, "A .csv or .parquet file.", values)
    flags.DEFINE_string("what", "lists", "lists, or the embeddings of users or of items.", values)
    flags.DEFINE_boolean("overwrite", False, "Replace the file.", values)


def run(values: flags.FlagValues) -> None:
    if not values.out:
        raise InputError("Give --out, the .csv or .parquet file to write.")
    given = {name: getattr(values, name) for name in _OF_LISTS if values[name].present}
    model_flags.load(values).export(
        values.out, values.what, overwrite=values.overwrite, raw_ids=values.raw_ids, **given
    )
    progress.note(f"Wrote {values.out}.")
