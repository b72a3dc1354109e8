import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import chex
import pytest
from jax.errors import JaxRuntimeError

import ngcf_jax
from ngcf_jax.cli import program
from ngcf_jax.cli.main import main
from tests.helpers import SMALL, only_cpu, write_folder

ROOT = Path(__file__).parents[2]
QUICK = ["--embedding_size=8", "--layer_sizes=8", "--max_steps=12"]


def start(*arguments, **environment):
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        cwd=ROOT,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process, code=0):
    out, err = process.communicate(timeout=240)
    assert process.returncode == code, err
    return out, err


@pytest.fixture
def data(tmp_path):
    return write_folder(tmp_path / "shop")


@only_cpu
def test_both_entry_points_and_any_hash_seed_give_one_model_that_can_be_moved(data, tmp_path):
    flags = [f"--data={data}", *QUICK]
    for name, command in {"1": ["experiments.run"], "2": ["ngcf_jax", "train"]}.items():
        process = start("-m", *command, *flags, f"--out={tmp_path / name}", PYTHONHASHSEED=name)
        out, err = finish(process)
        assert "recall@20" in out
        assert "Recipe fast: ngcf with softmax" in err
    first, second = (ngcf_jax.load(tmp_path / name) for name in "12")
    chex.assert_trees_all_equal(first.trained.params, second.trained.params)

    shutil.rmtree(data)
    moved = (tmp_path / "1").rename(tmp_path / "moved")
    out, _ = finish(start("-m", "ngcf_jax", "recommend", f"--model_dir={moved}", "--k=3"))
    header, *rows = csv.reader(out.splitlines())
    assert header == ["user", "rank", "item", "score", "source"]
    assert [row[2] for row in rows] == first.recommend(k=3)["item"].tolist()
    assert not any(SMALL.train[int(user), int(item)] for user, _, item, *_ in rows)


@only_cpu
def test_a_run_that_is_terminated_and_then_killed_in_a_save_resumes_exactly(data, tmp_path):
    settings = {"model": "mf", "recipe": "paper", "max_steps": 900, "patience": 999}
    settings |= {"embedding_size": 4, "batch_size": 8, "validate_every": 20}
    flags = [f"--{name}={value}" for name, value in settings.items()]
    command = ["train", f"--data={data}", f"--out={tmp_path}/run", "--resume", *flags]
    saving_often = (
        "import os, signal, sys; from ngcf_jax.cli.main import main; "
        "from ngcf_jax.training import loop; loop.CHECKPOINT_SECONDS = 0; {}; "
        "sys.exit(main(sys.argv[1:]))"
    )
    process = start("-c", saving_often.format("pass"), *command)
    while process.poll() is None and not list(tmp_path.glob("run/checkpoints/*.ngcf-jax")):
        time.sleep(0.01)
    process.terminate()
    assert "--resume" in finish(process, 128 + signal.SIGTERM)[1]

    kill_in_third_write = (
        "fates = iter([0, 0, signal.SIGKILL]); "
        "os.fsync = lambda _: os.kill(os.getpid(), next(fates))"
    )
    finish(start("-c", saving_often.format(kill_in_third_write), *command), -signal.SIGKILL)
    assert list(tmp_path.glob("run/checkpoints/.*partial"))

    assert main(command) == 0
    assert not list(tmp_path.glob("run/checkpoints/.*partial"))
    resumed, whole = ngcf_jax.load(tmp_path / "run"), ngcf_jax.fit(data, **settings)
    chex.assert_trees_all_equal(resumed.trained.params, whole.trained.params)


def test_help_lists_the_settings_without_importing_jax():
    script = (
        "import sys; from ngcf_jax.cli.main import main; "
        "main(['--help']); main(['train', '--help']); main(['recommend', '-h']); "
        "main(['serve', '-h']); main(['evaluate', '-h']); sys.exit('jax' in sys.modules)"
    )
    out, _ = finish(start("-c", script))
    assert all(text in out for text in ("--layer_sizes", "--[no]refit", "--model_dir"))


def test_without_out_each_run_gets_a_folder_and_resume_takes_the_latest(
    data, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    for extra in ([], ["--norefit"], ["--norefit", "--resume"]):
        assert main(["train", f"--data={data}", *QUICK, *extra]) == 0
    results = sorted(Path("runs").glob("*/result.json"))
    assert [path.parent.name for path in results] == ["ngcf-shop-1", "ngcf-shop-2"]
    assert [json.loads(path.read_text())["config"]["refit"] for path in results] == [True, False]


def test_a_refused_run_does_not_hide_the_one_to_resume(data, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for extra, code in [([], 0), (["--select_on=x"], 2), (["--resume"], 0)]:
        assert main(["train", f"--data={data}", *QUICK, *extra]) == code
    assert capsys.readouterr().err.endswith("in runs/ngcf-shop-1.\n")


@pytest.mark.parametrize("error", [MemoryError(), JaxRuntimeError("RESOURCE_EXHAUSTED: 9 TB")])
def test_running_out_of_memory_is_one_message(error, capsys):
    assert program.exit_code(mock.Mock(side_effect=error)) == 2
    assert capsys.readouterr().err.startswith("Error: Out of memory")


def test_an_id_that_looks_like_a_formula_stays_text(data, tmp_path, capsys):
    main(["train", f"--data={data}", f"--out={tmp_path}/run", *QUICK])
    capsys.readouterr()
    main(["recommend", f"--model_dir={tmp_path}/run", "--users==1+1,@a,-5,-5+1,3", "--k=1"])
    out, err = capsys.readouterr()
    users = [row[0] for row in csv.reader(out.splitlines())]
    assert users == ["user", "'=1+1", "'@a", "-5", "'-5+1", "3"]
    assert "text: 3. --raw_ids" in err
    main(["recommend", f"--model_dir={tmp_path}/run", "--users==1+1", "--raw_ids"])
    assert "\n=1+1,1," in capsys.readouterr().out


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("trian", "Did you mean 'train'"),
        ("train", "--dataset"),
        ("train --dataset=demo --max_step=3", "Did you mean '--max_steps'"),
        ("train --dataset=demo --model=mf --layer_sizes=3", "for mf"),
        ("train --dataset=demo --seed=x", "seed must be a whole number"),
        ("train --dataset=demo --data=x", "either"),
        ("train --dataset=gowala", "Did you mean 'gowalla'"),
        ("train --data=absent", "Cannot read absent"),
        ("train demo", "Unexpected argument 'demo'"),
        ("train --dataset", "Missing value"),
        ("train --dataset=demo --model=dnmf --pretrain_settings=l2", "NAME=VALUE"),
        ("train --dataset=demo --split=last", "split already"),
        ("train --data=x.csv --user_column=a", "Did you mean '--user_col'"),
        ("export --model_dir=absent", "--out"),
        ("serve --model_dir=absent", "absent holds no"),
        ("recommend", "--model_dir"),
        ("recommend --model_dir=absent", "absent holds no"),
        ("recommend --model_dir=absent --k=x", "--k"),
    ],
)
def test_bad_input_exits_2_with_one_message_and_leaves_nothing(
    command, message, capsys, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    assert main(command.split()) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err
    assert not list(tmp_path.iterdir())
