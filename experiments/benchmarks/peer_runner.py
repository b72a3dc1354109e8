"""Sets up the peers' venv and runs them in it."""

import json
import subprocess
import tempfile
import venv
from collections.abc import Collection
from pathlib import Path

import platformdirs
import scipy.sparse

from ngcf_jax import InputError, progress
from ngcf_jax.data.dataset import Dataset
from ngcf_jax.ops import runtime

JOBS = [
    ("graph", "recbole"),
    ("graph", "pytorch"),
    ("graph", "pyg"),
    ("pairs", "recbole"),
    ("lists", "implicit"),
]
_REQUIREMENTS = Path(__file__).with_name("peers") / "requirements.txt"


def ensure_venv() -> Path:
    """The Python of a per-user venv that holds the peers."""
    folder = platformdirs.user_cache_path("ngcf-jax") / "peers"
    python, installed = folder / "bin" / "python", folder / "requirements.txt"
    if not installed.exists() or installed.read_text() != _REQUIREMENTS.read_text():
        progress.note(f"Installing the peers in {folder}.")
        venv.create(folder, with_pip=True, symlinks=True)
        if subprocess.run([python, "-m", "pip", "install", "-q", "-r", _REQUIREMENTS]).returncode:
            raise InputError(
                "Cannot install the peers. Name a Python that has them: --peers_python."
            )
        installed.write_text(_REQUIREMENTS.read_text())
    return python


def measure(
    python: str | Path | None, data: Dataset, suites: Collection[str], without: Collection[str] = ()
) -> dict[str, dict]:
    """Seconds by peer and job, on JAX's kind of device. A peer that fails has no figures."""
    python = Path(python or ensure_venv()).absolute()
    device = "cuda" if runtime.device()["platform"] == "gpu" else "cpu"
    if not python.is_file():
        raise InputError(f"There is no Python at {python}.")
    seconds: dict[str, dict] = {}
    with tempfile.TemporaryDirectory() as folder:
        scipy.sparse.save_npz(f"{folder}/train.npz", data.train)
        scipy.sparse.save_npz(f"{folder}/test.npz", data.test)
        for suite, peer in (job for job in JOBS if job[0] in suites and job[1] not in without):
            progress.note(f"Timing {peer}'s {suite} models on {data.label}.")
            command = [
                str(python),
                "-m",
                "experiments.benchmarks.peers",
                peer,
                suite,
                folder,
                device,
            ]
            done = subprocess.run(
                command, cwd=Path(__file__).parents[2], capture_output=True, text=True
            )
            if done.returncode:
                progress.note(f"{peer} failed, so it has no figures:\n{done.stderr[-1000:]}")
            else:
                seconds.setdefault(peer, {}).update(
                    json.loads(Path(folder, "seconds.json").read_text())
                )
    return seconds
