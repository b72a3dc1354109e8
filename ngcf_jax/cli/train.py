"""Train a model, measure it and save it."""

import glob
import sys
from pathlib import Path

from absl import flags

from ngcf_jax.cli import training_flags
from ngcf_jax.ops.configs import DeviceConfig


def define(values: flags.FlagValues) -> None:
    flags.DEFINE_string(
        "out", None, "The model folder. The default is a new one under runs/.", values
    )
    flags.DEFINE_boolean("resume", False, "Go on with the run in --out.", values)
    flags.DEFINE_boolean("overwrite", False, "Replace the run in --out.", values)
    training_flags.define(values)
    training_flags.define_settings(values, [DeviceConfig])


def run(values: flags.FlagValues) -> None:
    from ngcf_jax import api
    from ngcf_jax.ops import hosts, runtime

    runtime.use_compilation_cache()
    out = values.out or _default_out(values)
    with hosts.ending_with_the_others():
        recommender = api.fit(
            values.data,
            values.model,
            test_data=values.test_data,
            dataset=values.dataset,
            data_dir=values.data_dir,
            recipe=values.recipe,
            out=out,
            resume=values.resume,
            overwrite=values.overwrite,
            pretrain_settings=training_flags.assignments(values.pretrain_settings),
            **training_flags.settings(values),
        )
    print(_summary(recommender.result))
    print(f"Saved the model and result.json in {out}.", file=sys.stderr)


def _default_out(values: flags.FlagValues) -> Path:
    """runs/MODEL-DATA-N: the next number, or the latest run's for --resume."""
    from ngcf_jax.training.run_folder import RunFolder

    data = values.dataset or Path(values.data or "").resolve().name.partition(".")[0]
    stem = f"{values.model}-{data}"
    paths = Path("runs").glob(f"{glob.escape(stem)}-*")
    numbers = (path.name.removeprefix(f"{stem}-") for path in paths if RunFolder(path).holds_run())
    latest = max((int(number) for number in numbers if number.isdecimal()), default=0)
    return Path("runs") / f"{stem}-{latest if latest and values.resume else latest + 1}"


def _summary(result: dict) -> str:
    from ngcf_jax.training.report import final_part

    config, protocol, part = result["config"], result["protocol"], final_part(result)
    lines = [
        f"{config['model']} on {result['data']['name']}, recipe {config['recipe']}: "
        f"{result['steps']:,} steps, {result['seconds']['total']:.1f} s in all",
        f"{part.title()}, {protocol['name']}, {protocol[f'{part}_users']:,} users:",
    ]
    metrics, longest = (
        list(dict.fromkeys(name.partition("@")[0] for name in result[part])),
        config["ks"][-1],
    )

    def row(scores: dict, k: int) -> str:
        cells = (f"{name}@{k} {scores[f'{name}@{k}']:.4f}" for name in metrics)
        return "".join(
            cell.rjust(len(name) + 14) for name, cell in zip(metrics, cells, strict=True)
        )

    lines += [row(result[part], k) for k in config["ks"]]
    for kind in ("seen", "unseen") if "test_unseen_items" in result else ():
        if some := result.get(f"test_{kind}_items"):
            lines += [f"The {some['cases']:,} items {kind} in train:", row(some, longest)]
    lines += ["The most popular items, for comparison:", row(result["popularity"][part], longest)]
    return "\n".join(lines)
