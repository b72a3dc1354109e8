"""Print a model's metrics on new events, or else those of its run, as JSON."""

import json

from absl import flags

from ngcf_jax.cli import model_flags, training_flags
from ngcf_jax.data.configs import TableConfig
from ngcf_jax.errors import InputError


def define(values: flags.FlagValues) -> None:
    model_flags.define(values)
    flags.DEFINE_string("data", None, "A file of events, or a folder with a fixed split.", values)
    flags.DEFINE_string("test_data", None, "Another name for --data.", values)
    flags.DEFINE_string("ks", None, "List lengths to report. The default is 5,10,20.", values)
    training_flags.define_settings(values, [TableConfig])


def run(values: flags.FlagValues) -> None:
    if values.data and values.test_data:
        raise InputError("Give --data or --test_data, not both.")
    model, data = model_flags.load(values), values.data or values.test_data
    print(json.dumps(model.evaluate(data, **training_flags.settings(values)), indent=2))
