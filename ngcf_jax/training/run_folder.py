"""A run's claim on its output folder: one run at a time, and nothing replaced by accident."""

import contextlib
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock

from ngcf_jax import files, progress
from ngcf_jax.errors import InputError
from ngcf_jax.training import checkpoints

MODEL_FILE = "model.safetensors"
RESULT_FILE = "result.json"


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.checkpoint_folder = path / "checkpoints"
        self._record = self.checkpoint_folder / "ngcf-jax-run.json"

    def holds_run(self) -> bool:
        finished = any((self.path / name).exists() for name in (MODEL_FILE, RESULT_FILE))
        return finished or bool(self._checkpoints())

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock when the process ends, however it does."""
        lock = filelock.FileLock(self.path / ".lock", blocking=False)
        with files.writing_to(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.path).close()
            try:
                lock.acquire()
            except filelock.Timeout:
                raise InputError(
                    f"Another run is using {self.path}. Wait for it, or choose another --out."
                ) from None
        try:
            for folder in (self.path, self.checkpoint_folder):
                files.remove_partials(folder)
            yield
        finally:
            lock.release()

    def check_free(self, resume: bool, overwrite: bool) -> None:
        if resume and overwrite:
            raise InputError("Choose --resume or --overwrite, not both.")
        if self.holds_run() and not (resume or overwrite):
            raise InputError(
                f"{self.path} already holds a run. Add --resume to go on with it or --overwrite "
                f"to replace it, or choose another --out."
            )

    def begin(self, identity: dict[str, Any], limits: dict[str, int], resume: bool) -> None:
        """Records the run, which must match the one it resumes. Only the step `limits` may rise.

        A run that is being replaced keeps its model and result until the new ones are ready.
        """
        record = json.loads(json.dumps({"identity": identity, "limits": limits}))
        if resume and self.holds_run():
            if changes := _changes(self._read_record(), record):
                raise InputError(
                    f"Cannot resume {self.path}: {'; '.join(changes)}. Restore that, or start "
                    f"again with --overwrite or another --out."
                )
        else:
            if resume:
                progress.note(f"{self.path} holds nothing to resume, so a new run starts there.")
            self.forget_progress()
        files.write_json(self._record, record)

    def forget_progress(self) -> None:
        for path in [*self._checkpoints(), self._record]:
            path.unlink(missing_ok=True)

    def _checkpoints(self) -> list[Path]:
        return list(self.checkpoint_folder.glob(f"*{checkpoints.SUFFIX}"))

    def _read_record(self) -> dict:
        try:
            return json.loads(self._record.read_bytes())
        except (OSError, ValueError):
            raise InputError(
                f"Cannot resume {self.path}: {self._record} is missing or damaged. Start again "
                f"with --overwrite or another --out."
            ) from None


def _changes(old: dict, new: dict) -> list[str]:
    before, now = old["identity"], new["identity"]
    changed = [name for name in now if name in before and before[name] != now[name]]
    return [f"{name} was {before[name]} and is now {now[name]}" for name in changed] + [
        f"the step limit of {name} was {limit} and is now lower, {new['limits'][name]}"
        for name, limit in old["limits"].items()
        if new["limits"].get(name, limit) < limit
    ]
