"""RecBole's own models, trainer and evaluator, on the fixed split."""

import contextlib
import itertools
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from recbole.config import Config
from recbole.data import create_dataset, data_preparation
from recbole.trainer import Trainer
from recbole.utils import get_model

from experiments.benchmarks import protocol

_STEPS = 4


def measure(train: scipy.sparse.sparray, test: scipy.sparse.sparray, device: str) -> dict:
    sys.argv[1:] = []  # RecBole reads the command line as settings.
    # It also writes logs under the working directory.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("pairs").mkdir()
        for name, matrix in {"train": train, "valid": test, "test": test}.items():
            pairs, header = np.transpose(matrix.nonzero()), "user_id:token\titem_id:token"
            np.savetxt(f"pairs/pairs.{name}.inter", pairs, "%d", "\t", header=header, comments="")
        configs = {name: _config(name, train.shape[1], device) for name in ("NGCF", "LightGCN")}
        train_data, _, test_data = data_preparation(
            configs["NGCF"], create_dataset(configs["NGCF"])
        )
        trainers = {
            name: Trainer(config, get_model(name)(config, train_data.dataset).to(device))
            for name, config in configs.items()
        }
        ngcf = trainers["NGCF"]
        return {
            "ngcf_step": _step_seconds(ngcf, train_data),
            "lightgcn_step": _step_seconds(trainers["LightGCN"], train_data),
            "evaluation": protocol.median_seconds(
                lambda: ngcf.evaluate(test_data, load_best_model=False), repeats=1
            ),
        }


def _config(model: str, items: int, device: str) -> Config:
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
        "eval_batch_size": 128 * (items + 1),
        "metrics": ["Recall", "NDCG", "Precision", "Hit", "MAP", "MRR"],
        "topk": [protocol.K],
        "valid_metric": f"Recall@{protocol.K}",
    }
    return Config(model=model, dataset="pairs", config_dict=settings)


def _step_seconds(trainer: Trainer, loader: Any) -> float:
    """Batches are drawn beforehand, so RecBole's sampling is not counted against it."""
    batches = list(itertools.islice(loader, _STEPS))
    return protocol.median_seconds(lambda: trainer._train_epoch(batches, 0), repeats=3) / _STEPS
