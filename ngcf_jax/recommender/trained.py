"""All that a trained model consists of, and its file format."""

import dataclasses
from pathlib import Path
from typing import Self

import numpy as np
from flax import traverse_util

from ngcf_jax import archive, files
from ngcf_jax.data.ids import Vocabulary
from ngcf_jax.data.pairs import Pairs, from_rows
from ngcf_jax.errors import InputError
from ngcf_jax.models import table
from ngcf_jax.models.base import Encoded, Params
from ngcf_jax.settings import Settings
from ngcf_jax.training.run_folder import MODEL_FILE, RESULT_FILE

FORMAT = 1


@dataclasses.dataclass(frozen=True, repr=False)
class Trained:
    name: str
    config: Settings
    params: Params
    state: Encoded
    users: Vocabulary
    items: Vocabulary
    graph_pairs: Pairs  # What the model was trained on.
    seen: Pairs  # What it must not recommend: also the validation pairs, if it was not refit.
    result: dict
    test_by_user: dict[str, np.ndarray]  # Row numbers as "user", and metrics; or nothing.

    def write(self, folder: Path) -> None:
        """The model is one file, so that a reader finds the old one or the new and never a mix."""
        header = {
            "format": FORMAT,
            "model": self.name,
            "config": vars(self.config),
            "users": self.users.ids,
            "items": self.items.ids,
            "result": self.result,
        }
        arrays = {
            "params": self.params,
            "state": {
                name: part for name, part in self.state._asdict().items() if part is not None
            },
            "graph": {"indptr": self.graph_pairs.indptr, "indices": self.graph_pairs.indices},
            "seen": {"indptr": self.seen.indptr, "indices": self.seen.indices},
            "test_by_user": self.test_by_user,
        }
        archive.write(folder / MODEL_FILE, header, traverse_util.flatten_dict(arrays, sep="/"))
        files.write_json(folder / RESULT_FILE, self.result)

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not (folder / MODEL_FILE).is_file():
            raise InputError(
                f"{folder} holds no {MODEL_FILE}. Name the --out folder of a finished run."
            )
        header, flat = archive.read(folder / MODEL_FILE)
        if header["format"] > FORMAT:
            raise InputError(
                f"{folder} is in format {header['format']}, and this ngcf-jax reads up to format "
                f"{FORMAT}. Upgrade ngcf-jax."
            )
        if header["model"] not in table.MODELS:
            raise InputError(
                f"{folder} holds the model {header['model']!r}, which this ngcf-jax lacks. Upgrade "
                f"ngcf-jax, or if the model is your own, call register_model before loading."
            )
        arrays = traverse_util.unflatten_dict(flat, sep="/")
        users, items = (Vocabulary(tuple(header[side])) for side in ("users", "items"))

        def pairs(indptr: np.ndarray, indices: np.ndarray) -> Pairs:
            return from_rows(indptr, indices, (len(users), len(items)))

        return cls(
            header["model"],
            table.entry(header["model"]).config(**header["config"]),
            arrays.get("params", {}),
            Encoded(**{"items": {}} | arrays["state"]),
            users,
            items,
            pairs(**arrays["graph"]),
            pairs(**arrays["seen"]),
            header["result"],
            arrays.get("test_by_user", {}),
        )
