"""Runs that are made once and remembered, so that a long study can be stopped and resumed."""

import dataclasses
import hashlib
import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import ngcf_jax
from ngcf_jax import files
from ngcf_jax.recommender.trained import Trained
from ngcf_jax.training import plan
from ngcf_jax.training.run_folder import RunFolder


@dataclasses.dataclass(frozen=True)
class Runs:
    folder: Path
    recipe: str
    data_dir: str | None
    protocol: str = "sampled"
    wholes: tuple[str, ...] = ("dnmf", "neumf", "cfnet")  # Models that pre-train others.
    keep_models: bool = False

    def settings(self, dataset: str, model: str, changes: Mapping[str, Any] = {}) -> dict:
        return plan.resolve(model, self.recipe, dataset, changes).settings()

    def result(self, dataset: str, model: str, seed: int, changes: Mapping[str, Any] = {}) -> dict:
        """The run's result.json."""
        return json.loads(Path(f"{self._finish(dataset, model, seed, changes)}.json").read_text())

    def trained(self, dataset: str, model: str, seed: int, changes: Mapping[str, Any]) -> Trained:
        """The run's model. It needs `keep_models`."""
        return Trained.read(self._finish(dataset, model, seed, changes))

    def report(self, dataset: str, model: str, seed: int, changes: Mapping[str, Any] = {}) -> dict:
        """The run's metrics. A model that pre-trains another the same way is not trained twice."""
        own = self.settings(dataset, model, changes)
        for fused in self.wholes:
            as_part = self.settings(dataset, fused)["pretrain_settings"].get(model)
            if as_part and as_part.items() <= own.items():
                return self.result(dataset, fused, seed)["pretraining"][model]
        return self.result(dataset, model, seed, changes)

    def _finish(self, dataset: str, model: str, seed: int, changes: Mapping[str, Any]) -> Path:
        """A run is filed under its settings: after a change of code, start a new folder."""
        shared = {"seed": seed, "test_pretrained": bool(self.wholes), "protocol": self.protocol}
        changes = {**changes, **shared}
        settings = json.dumps(self.settings(dataset, model, changes), sort_keys=True)
        name = f"{dataset}-{model}-{hashlib.sha256(settings.encode()).hexdigest()[:12]}"
        record, work = self.folder / f"{name}.json", self.folder / name
        if not record.exists():
            source: dict[str, Any] = {"dataset": dataset, "data_dir": self.data_dir}
            fitted = ngcf_jax.fit(
                model=model, recipe=self.recipe, out=work, resume=True, **source, **changes
            )
            files.write_json(record, fitted.result)
            shutil.rmtree(RunFolder(work).checkpoint_folder if self.keep_models else work)
        return work
