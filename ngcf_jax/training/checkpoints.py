"""The two newest snapshots of one pass of training."""

import dataclasses
from pathlib import Path
from typing import Any

import jax
from jax.tree_util import keystr

from ngcf_jax import archive, progress
from ngcf_jax.errors import InputError

SUFFIX = ".ngcf-jax"


@dataclasses.dataclass(frozen=True)
class Checkpoints:
    folder: Path
    name: str

    def save(self, step: int, record: dict, arrays: Any) -> None:
        """`arrays` is a pytree and `record` is JSON. Snapshots of later steps are superseded."""
        leaves = {keystr(path): leaf for path, leaf in jax.tree.leaves_with_path(arrays)}
        archive.write(self.folder / f"{self.name}.{step}{SUFFIX}", record, leaves)
        for path in set(self._up_to(2**31)) - set(self._up_to(step)[:2]):
            path.unlink()

    def restore(self, max_step: int, like: Any) -> tuple[dict, Any] | None:
        """The newest whole snapshot up to `max_step`, its arrays in the structure of `like`."""
        for path in self._up_to(max_step):
            try:
                record, leaves = archive.read(path)
            except archive.Damaged as error:
                progress.note(f"{error} Going back to before it.")
                continue
            names = [keystr(place) for place, _ in jax.tree.leaves_with_path(like)]
            if set(names) != leaves.keys():
                raise InputError(
                    f"{path} was written by other versions of ngcf-jax or optax. Use those, or "
                    f"start again with --overwrite."
                )
            return record, jax.tree.unflatten(jax.tree.structure(like), map(leaves.get, names))
        return None

    def _up_to(self, max_step: int) -> list[Path]:
        """Newest first."""
        paths = {
            int(path.suffixes[0][1:]): path for path in self.folder.glob(f"{self.name}.*{SUFFIX}")
        }
        return [paths[step] for step in sorted(paths, reverse=True) if step <= max_step]
