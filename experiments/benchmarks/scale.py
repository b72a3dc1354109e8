"""Time NGCF on power-law graphs of growing size, and show each device's share of a step."""

import concurrent.futures
import math
import multiprocessing
import os
import re
import resource
from collections.abc import Callable

import jax
import numpy as np
from absl import flags

import ngcf_jax
from experiments import tables
from experiments.benchmarks import ours, report
from ngcf_jax.cli import program
from ngcf_jax.data import splits
from ngcf_jax.data.dataset import Dataset
from ngcf_jax.data.ids import Vocabulary
from ngcf_jax.data.pairs import pairs_of
from ngcf_jax.errors import unknown
from ngcf_jax.ops import sharding
from ngcf_jax.training import memory, plan, stages, step

# Users, items and training pairs.
SHAPES = {
    "gowalla": (30_000, 41_000, 810_000),
    "amazon-book": (52_643, 91_599, 2_380_000),
    "10x": (300_000, 410_000, 8_100_000),
}
_STEPS = 5
_COLLECTIVE = re.compile(r"= (.*?) (?:all-\w+(?:-all)?|collective-permute|reduce-scatter)\(")


def define(values: flags.FlagValues) -> None:
    flags.DEFINE_list("shapes", list(SHAPES), "The graphs to time.", values)
    flags.DEFINE_integer("test_users", 10_000, "How many users are tested.", 1, flag_values=values)
    flags.DEFINE_list("devices", "1,2,4,8", "Simulated, to share the first graph.", values)
    flags.DEFINE_string("json", None, "A file for the raw measurements.", values)


def power_law(users: int, items: int, pairs: int, test_users: int) -> Dataset:
    """The n-th user's or item's degree falls as n^-0.5. Ids are sorted by it, the hardest order."""
    random = np.random.default_rng(0)
    who, what = ((random.random(pairs) ** 2 * count).astype(np.int32) for count in (users, items))
    both = pairs_of(who, what, (users, items))
    tested = random.permutation(users)[both.nonzero()[0]] < test_users
    train, test = splits.divide(both, splits.last_of_each(both, None, 0) & tested)
    user_ids, item_ids = (Vocabulary.of(map(str, range(count))) for count in (users, items))
    return Dataset("power law (synthetic)", user_ids, item_ids, train, test, ())


def one_device(shape: tuple[int, int, int], test_users: int) -> dict[str, str]:
    data = power_law(*shape, test_users)
    result = ngcf_jax.fit(data, max_steps=_STEPS, refit=False).result
    peak_kb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    seconds, every = result["seconds"], result["protocol"]["validate_every"]
    between = every * seconds["train"] / _STEPS
    return {
        "a default step": report.duration(seconds["train"] / _STEPS),
        "a `paper` step": report.duration(ours.paper_step_seconds(data, "ngcf", "paper")),
        "peak memory": f"{peak_kb / 1e6:.1f} GB",
        "set-up": report.duration(seconds["prepare"] + seconds["compile"]),
        "validation's share": f"{seconds['validate'] / (seconds['validate'] + between):.0%}",
        f"testing {test_users:,} users": report.duration(seconds["test"]),
    }


def shares(shape: tuple[int, int, int], counts: list[int]) -> dict[str, dict[str, str]]:
    """From the compiled step of default NGCF, without running it."""
    jax.config.update("jax_num_cpu_devices", max(counts))
    pairs, rows = power_law(*shape, 0).train, {}
    for count in counts:
        with sharding.using(count):
            prepared = stages.prepare(plan.resolve("ngcf"), pairs, pairs)
            task, [state] = prepared[0].refit, stages.state_shapes(prepared)
            sizes = memory.step_bytes(task, state)
            sizes["exchanged"] = exchanged_bytes(step.train_steps.lower(*task, state, 0))
        fullest = np.asarray(task.graph.history.transposed.sizes).sum(axis=1).max()
        rows[str(count)] = {name: f"{size / 1e6:,.0f} MB" for name, size in sizes.items()} | {
            "fullest block of items": f"{fullest * count / pairs.nnz - 1:+.1%}"
        }
    return rows


def exchanged_bytes(lowered: jax.stages.Lowered) -> int:
    """The size of all collectives' results on one device. One in an inner loop counts once."""
    results = " ".join(_COLLECTIVE.findall(lowered.compile().as_text() or ""))
    shapes = re.findall(r"[fsu]32\[([\d,]+)\]", results)
    return sum(4 * math.prod(map(int, shape.split(","))) for shape in shapes)


def _in_new_process(function: Callable, *arguments: object) -> dict:
    """It has its own peak memory and its own devices."""
    with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def run(values: flags.FlagValues) -> None:
    for name in set(values.shapes) - SHAPES.keys():
        raise unknown("shape", name, SHAPES)
    os.environ.update(program.HUGE_PAGES)  # As `ngcf-jax train` has them.
    results = {
        "shape": {
            name: _in_new_process(one_device, SHAPES[name], values.test_users)
            for name in values.shapes
        }
    }
    if values.devices:
        counts = list(map(int, values.devices))
        results["devices"] = _in_new_process(shares, SHAPES[values.shapes[0]], counts)
    for title, rows in results.items():
        print(tables.of_rows(title, rows), end="\n\n")
    report.save(values.json, results)


if __name__ == "__main__":
    program.run_as_script("experiments.benchmarks.scale")
