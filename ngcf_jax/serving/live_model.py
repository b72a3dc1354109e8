"""The model in a folder, replaced when a new one is saved there and has been made ready."""

import contextlib
import threading
from pathlib import Path

from ngcf_jax import progress
from ngcf_jax.errors import InputError
from ngcf_jax.recommender.recommender import Recommender, load
from ngcf_jax.training.run_folder import MODEL_FILE

_POLL_SECONDS = 0.5


class LiveModel:
    """A request reads `current` once, so a swap never gives it parts of two models."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.loads, self.reload_failed = folder, 1, False
        self._stamp = self._file_stamp()
        self.current = _ready(folder)

    def watch(self, stop: threading.Event) -> None:
        while not stop.wait(_POLL_SECONDS):
            self.refresh()

    def refresh(self) -> None:
        if (stamp := self._file_stamp()) == self._stamp:
            return
        self._stamp = stamp
        try:
            self.current = _ready(self.folder)
        except Exception as error:  # Whatever is wrong with the new model, the old one still works.
            self.reload_failed = True
            progress.note(f"Keeping the old model, as the new one cannot be used: {error}")
        else:
            self.loads, self.reload_failed = self.loads + 1, False
            progress.note(f"Now serving the new model in {self.folder}.")

    def _file_stamp(self) -> tuple[int, ...]:
        try:
            status = (self.folder / MODEL_FILE).stat()
        except OSError:
            return ()
        return status.st_ino, status.st_mtime_ns, status.st_size


def _ready(folder: Path) -> Recommender:
    """Asks one question of each kind, which compiles every program and builds every index."""
    model = load(folder)
    queries, item = model.queries, model.items[0]
    user = model.users[model.trained.seen.indptr.searchsorted(1) - 1]  # The first with a history.
    for question in ({"users": user}, {"history": item}, {"history": ()}):
        queries.recommend(**question).columns()
    for vocabulary in (queries.users, queries.items):
        vocabulary.near("")
    with contextlib.suppress(InputError):  # Popularity has no similar items.
        queries.similar(item).columns()
    return model
