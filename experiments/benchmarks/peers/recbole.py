"""RecBole's own models, trainer and evaluator, on the fixed split."""

import contextlib
import itertools
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from recbole.config import Config
from recbole.data import create_dataset, data_preparation
from recbole.trainer import Trainer
from recbole.utils import get_model

from experiments.benchmarks import protocol

_NEUMF = {
    "train_batch_size": protocol.NEUMF_BATCH_SIZE,
    "train_neg_sample_args": {"distribution": "uniform", "sample_num": protocol.NEGATIVES},
    "mf_embedding_size": protocol.WIDTH,
    "mlp_embedding_size": protocol.WIDTH,
    "mlp_hidden_size": list(protocol.NEUMF_LAYERS),
    "dropout_prob": 0.0,
}


def graph(train: scipy.sparse.sparray, test: scipy.sparse.sparray, device: str) -> dict:
    with _as_files(train, test):
        ngcf, lightgcn = (_Run(model, train, device) for model in ("NGCF", "LightGCN"))
        step = ngcf.step_seconds(4)
        return {
            "ngcf_step": step,
            "ngcf_epoch": step * len(ngcf.train_data),
            "lightgcn_step": lightgcn.step_seconds(4),
            "evaluation": protocol.median_seconds(
                lambda: ngcf.trainer.evaluate(ngcf.test_data, load_best_model=False), repeats=1
            ),
        }


def pairs(train: scipy.sparse.sparray, test: scipy.sparse.sparray, device: str) -> dict:
    with _as_files(train, test):
        runs = _Run("BPR", train, device), _Run("NeuMF", train, device, **_NEUMF)
        mf, neumf = (run.step_seconds(50) * len(run.train_data) for run in runs)
        return {"mf_epoch": mf, "neumf_epoch": neumf, "neumf_20_epochs": 20 * neumf}


@contextlib.contextmanager
def _as_files(train: scipy.sparse.sparray, test: scipy.sparse.sparray) -> Iterator[None]:
    sys.argv[1:] = []  # RecBole reads the command line as settings.
    # It also writes logs under the working directory.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("pairs").mkdir()
        for name, matrix in {"train": train, "valid": test, "test": test}.items():
            rows, header = np.transpose(matrix.nonzero()), "user_id:token\titem_id:token"
            np.savetxt(f"pairs/pairs.{name}.inter", rows, "%d", "\t", header=header, comments="")
        yield


class _Run:
    def __init__(self, model: str, train: scipy.sparse.sparray, device: str, **own: Any) -> None:
        settings = {
            "data_path": ".",
            "benchmark_filename": ["train", "valid", "test"],
            "load_col": {"inter": ["user_id", "item_id"]},
            "use_gpu": device == "cuda",
            "gpu_id": "0" if device == "cuda" else "",
            "embedding_size": protocol.WIDTH,
            "hidden_size_list": [protocol.WIDTH] * protocol.LAYERS,
            "n_layers": protocol.LAYERS,
            "message_dropout": protocol.DROPOUT,
            "reg_weight": protocol.L2,
            "learning_rate": protocol.LEARNING_RATE,
            "train_batch_size": protocol.BATCH_SIZE,
            # Its default ranks one user at a time, which is several times slower.
            "eval_batch_size": 128 * (train.shape[1] + 1),
            "metrics": ["Recall", "NDCG", "Precision", "Hit", "MAP", "MRR"],
            "topk": [protocol.K],
            "valid_metric": f"Recall@{protocol.K}",
        }
        config = Config(model=model, dataset="pairs", config_dict=settings | own)
        self.train_data, _, self.test_data = data_preparation(config, create_dataset(config))
        self.trainer = Trainer(config, get_model(model)(config, self.train_data.dataset).to(device))

    def step_seconds(self, steps: int) -> float:
        """Batches are drawn beforehand, so RecBole's sampling is not counted against it."""
        batches = list(itertools.islice(self.train_data, steps))
        seconds = protocol.median_seconds(lambda: self.trainer._train_epoch(batches, 0), repeats=3)
        return seconds / len(batches)
