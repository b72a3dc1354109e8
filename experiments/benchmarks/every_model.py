"""Time every model's training, evaluation and one list, through Python and the command line."""

import json
import sys
import tempfile
from pathlib import Path

import pandas as pd
from absl import flags

from experiments import tables
from experiments.benchmarks import processes, report
from ngcf_jax.cli import program
from ngcf_jax.data.demo import synthetic
from ngcf_jax.errors import unknown
from ngcf_jax.models import table

SIZES = {"small": (2000, 1500, 50_000), "large": (20_000, 15_000, 500_000)}  # Users, items, events.
SETTINGS = {"max_steps": 10, "refit": False, "validation_users": 256}
_TEST_USERS = 512

# It starts with nothing compiled, and leaves its programs in the cache for the commands.
_PYTHON = """
import json, sys, time
model, folder, settings = sys.argv[1:]
marks = [time.perf_counter()]
import ngcf_jax
from ngcf_jax.ops import runtime
runtime.use_compilation_cache()
trained = ngcf_jax.fit(f"{folder}/train.csv", model, **json.loads(settings))
marks.append(time.perf_counter())
trained.evaluate(f"{folder}/test.csv")
marks.append(time.perf_counter())
trained.recommend(trained.users[0])
marks.append(time.perf_counter())
print(json.dumps([end - start for start, end in zip(marks, marks[1:])]))
"""


def define(values: flags.FlagValues) -> None:
    flags.DEFINE_list("models", list(table.MODELS), "What to time.", values)
    flags.DEFINE_list("sizes", list(SIZES), "Of the synthetic events.", values)
    flags.DEFINE_string("json", None, "A file for the raw measurements.", values)


def write_events(folder: Path, users: int, items: int, events: int) -> None:
    data = synthetic(users, items, events)
    for name, pairs in {"train": data.train, "test": data.test[:_TEST_USERS]}.items():
        columns = dict(zip(("user", "item"), pairs.nonzero(), strict=True))
        pd.DataFrame(columns).to_csv(folder / f"{name}.csv", index=False)


def seconds(model: str, folder: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as own:

        def python(*arguments: object) -> processes.Finished:
            return processes.python(*arguments, environment={"XDG_CACHE_HOME": own}, quiet=True)

        in_python = json.loads(python("-c", _PYTHON, model, folder, json.dumps(SETTINGS)).output)
        settings = [f"--{name}={value}" for name, value in SETTINGS.items()]
        commands = {
            "train": [
                f"--data={folder}/train.csv",
                f"--model={model}",
                f"--out={own}/m",
                *settings,
            ],
            "evaluate": [f"--model_dir={own}/m", f"--data={folder}/test.csv"],
            "recommend": [f"--model_dir={own}/m", "--users=0"],
        }
        return dict(zip(("`fit`", "`.evaluate`", "`.recommend`"), in_python, strict=True)) | {
            f"`{name}`": python("-m", "ngcf_jax", name, *more).seconds
            for name, more in commands.items()
        }


def run(values: flags.FlagValues) -> None:
    for size in set(values.sizes) - SIZES.keys():
        raise unknown("size", size, SIZES)
    for model in values.models:
        table.entry(model)
    results: dict[str, dict] = {size: {} for size in values.sizes}
    for size, rows in results.items():
        with tempfile.TemporaryDirectory() as folder:
            write_events(Path(folder), *SIZES[size])
            for model in values.models:
                print(f"Timing {model} on the {size} input.", file=sys.stderr)
                rows[f"`{model}`"] = seconds(model, Path(folder))
                report.save(values.json, results)
        print(tables.of_rows(f"{size}, in seconds", rows, "{:.1f}".format), end="\n\n", flush=True)


if __name__ == "__main__":
    program.run_as_script("experiments.benchmarks.every_model")
