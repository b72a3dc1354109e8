"""Print users' best items as CSV."""

from absl import flags

from ngcf_jax.cli import model_flags

_QUESTION = ("users", "k", "history", "allow", "block", "include_seen")


def define(values: flags.FlagValues) -> None:
    model_flags.define(values, *_QUESTION, "raw_ids")


def run(values: flags.FlagValues) -> None:
    question = {name: getattr(values, name) for name in _QUESTION}
    model_flags.print_csv(model_flags.load(values).queries.recommend(**question), values)
