"""Print which items of a history drive a recommendation, as CSV."""

from absl import flags

from ngcf_jax.cli import model_flags


def define(values: flags.FlagValues) -> None:
    model_flags.define(values, "history", "k", "raw_ids")
    flags.DEFINE_string("user", None, "A trained user, in place of --history.", values)
    flags.DEFINE_string(
        "item", None, "What to explain. The default is the first in the list.", values
    )


def run(values: flags.FlagValues) -> None:
    queries = model_flags.load(values).queries
    model_flags.print_csv(
        queries.explain(values.user, values.item, values.history, values.k), values
    )
