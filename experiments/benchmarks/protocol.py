"""What both sides of the benchmark share: the workload and the way to time it."""

import itertools
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

# The NGCF paper's settings.
BATCH_SIZE = 1024
WIDTH = 64
LAYERS = 3
DROPOUT = 0.1
L2 = 1e-5
LEARNING_RATE = 1e-4
K = 20
LIST_WIDTH = 256  # Of its final vectors, and so of the peer that lists are timed against.

# The DNCF paper's.
NEUMF_BATCH_SIZE = 256
NEUMF_LAYERS = (256, 128, 64)
NEGATIVES = 4


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    """The median time of `work`, which must wait for its device, after one warm-up call."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def some_users(train: Any) -> list[int]:
    """About 200 who have a history, evenly spaced."""
    active = (train.indptr[1:] > train.indptr[:-1]).nonzero()[0]
    return active[:: max(len(active) // 200, 1)].tolist()


def median_over(questions: Sequence[Any], ask: Callable[[Any], object]) -> float:
    """The median time of one question."""
    each = itertools.cycle(questions)
    return median_seconds(lambda: ask(next(each)), len(questions))
