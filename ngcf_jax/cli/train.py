"""Train a model, test it and save it."""

import dataclasses
import glob
import itertools
import sys
import typing
from pathlib import Path

from absl import flags

from ngcf_jax.data.sources import NAMES
from ngcf_jax.models.table import MODELS
from ngcf_jax.training.configs import setting_groups, setting_names
from ngcf_jax.training.recipe import BUILT_IN


def define(values: flags.FlagValues) -> None:
    for name, default, about in [
        ("model", "ngcf", f"One of {', '.join(MODELS)}."),
        ("dataset", None, f"One of {', '.join(NAMES)}."),
        ("data_dir", None, "Where named data sets are, or go. The default is a per-user cache."),
        ("data", None, "A folder with a fixed split, in place of --dataset."),
        ("recipe", "fast", f"Gives the settings below: {', '.join(BUILT_IN)} or a .toml file."),
        ("out", None, "The model folder. The default is a new one under runs/."),
    ]:
        flags.DEFINE_string(name, default, about, values)
    flags.DEFINE_boolean("resume", False, "Go on with the run in --out.", values)
    flags.DEFINE_boolean("overwrite", False, "Replace the run in --out.", values)
    flags.DEFINE_multi_string(
        "pretrain_settings", [], "NAME=VALUE for the pre-training stage. Repeat for more.", values
    )
    for field in itertools.chain(*map(dataclasses.fields, setting_groups())):
        if field.name not in values:
            about = field.metadata["about"]
            if typing.get_origin(field.type) is typing.Literal:
                about += f" One of {', '.join(typing.get_args(field.type))}."
            define_flag = flags.DEFINE_boolean if field.type is bool else flags.DEFINE_string
            define_flag(field.name, None, about, values)


def run(values: flags.FlagValues) -> None:
    from ngcf_jax import api
    from ngcf_jax.ops import runtime

    runtime.use_compilation_cache()
    out = values.out or _default_out(values)
    recommender = api.fit(
        values.data,
        values.model,
        dataset=values.dataset,
        data_dir=values.data_dir,
        recipe=values.recipe,
        out=out,
        resume=values.resume,
        overwrite=values.overwrite,
        pretrain_settings=dict(pair.partition("=")[::2] for pair in values.pretrain_settings),
        **{name: values[name].value for name in sorted(setting_names()) if values[name].present},
    )
    print(_summary(recommender.result))
    print(f"Saved the model and result.json in {out}.", file=sys.stderr)


def _default_out(values: flags.FlagValues) -> Path:
    """runs/MODEL-DATA-N: the next number, or the latest run's for --resume."""
    from ngcf_jax.training.run_folder import RunFolder

    stem = f"{values.model}-{values.dataset or Path(values.data or '').resolve().name}"
    paths = Path("runs").glob(f"{glob.escape(stem)}-*")
    numbers = (path.name.removeprefix(f"{stem}-") for path in paths if RunFolder(path).holds_run())
    latest = max((int(number) for number in numbers if number.isdecimal()), default=0)
    return Path("runs") / f"{stem}-{latest if latest and values.resume else latest + 1}"


def _summary(result: dict) -> str:
    config, test = result["config"], result["test"]
    lines = [
        f"{config['model']} on {result['data']['name']}, recipe {config['recipe']}: "
        f"{result['steps']:,} steps, {result['seconds']['total']:.1f} s in all",
        f"Test, {result['protocol']['name']}, {result['protocol']['test_users']:,} users:",
    ]
    metrics = list(dict.fromkeys(name.partition("@")[0] for name in test))

    def row(label: str, scores: dict, k: int) -> str:
        cells = (
            f"{name}@{k} {scores[f'{name}@{k}']:.4f}".rjust(len(name) + 14) for name in metrics
        )
        return label + "".join(cells)

    lines += [row("", test, k) for k in config["ks"]]
    for kind in ("seen", "unseen") if "test_unseen_items" in result else ():
        if part := result.get(f"test_{kind}_items"):
            lines.append(row(f"{part['cases']:,} items {kind} in train:", part, config["ks"][-1]))
    return "\n".join(lines)
