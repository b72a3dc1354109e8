"""implicit's ALS, with the settings that suit the NGCF paper's data."""

import time

import numpy as np
import scipy.sparse
import threadpoolctl
from implicit.als import AlternatingLeastSquares

from experiments.benchmarks import protocol


def lists(train: scipy.sparse.sparray, test: scipy.sparse.sparray, device: str) -> dict[str, float]:
    train, users = scipy.sparse.csr_matrix(train), np.arange(train.shape[0])
    start = time.perf_counter()
    with threadpoolctl.threadpool_limits(1, "blas"):  # As its docs ask: it has its own threads.
        model = AlternatingLeastSquares(
            protocol.LIST_WIDTH, 30, 30, use_gpu=device == "cuda", random_state=0
        )
        model.fit(train, show_progress=False)
    fit_seconds = time.perf_counter() - start
    some = protocol.some_users(train)
    rows = {user: train[user] for user in some}

    def one(user: int, new: bool) -> None:
        model.recommend(user, rows[user], protocol.K, recalculate_user=new)

    def measure() -> dict[str, float]:
        start = time.perf_counter()
        items, _ = model.recommend(users, train, protocol.K)
        seconds = time.perf_counter() - start
        hits = scipy.sparse.csr_matrix(test)[users[:, None], items].sum(axis=1).A1
        counts = np.diff(test.indptr)
        return {
            "all_lists": seconds,
            "one_list": protocol.median_over(some, lambda user: one(user, False)),
            "one_history": protocol.median_over(some, lambda user: one(user, True)),
            "recall": float(np.mean(hits[counts > 0] / counts[counts > 0])),
        }

    threaded = measure()
    with threadpoolctl.threadpool_limits(1, "blas"):
        best = {name: min(seconds, threaded[name]) for name, seconds in measure().items()}
    return best | {"fit_and_lists": fit_seconds + best["all_lists"]}
