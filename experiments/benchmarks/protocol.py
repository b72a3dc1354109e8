"""What both sides of the benchmark share: the workload and the way to time it."""

import statistics
import time
from collections.abc import Callable

# The NGCF paper's settings.
BATCH_SIZE = 1024
WIDTH = 64
LAYERS = 3
DROPOUT = 0.1
L2 = 1e-5
LEARNING_RATE = 1e-4
K = 20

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
