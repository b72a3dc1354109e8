"""Print the items most like some items, as CSV."""

from absl import flags

from ngcf_jax.cli import model_flags


def define(values: flags.FlagValues) -> None:
    model_flags.define(values, "k", "allow", "block", "raw_ids")
    flags.DEFINE_list("items", None, "Ids with commas between them. The default is all.", values)


def run(values: flags.FlagValues) -> None:
    queries = model_flags.load(values).queries
    model_flags.print_csv(
        queries.similar(values.items, values.k, values.allow, values.block), values
    )
