"""From a large CSV file to the matrix of pairs: ours, and pandas with SciPy."""

import tempfile
from pathlib import Path

from experiments.benchmarks import processes

ROWS = 20_000_000
_IDS = "((hash(n) / 2^64) ^ 1.5 * 5e5)::INT AS u, ((hash(-n) / 2^64) ^ 3 * 1e5)::INT AS i"
_FILES = {
    "numbers": "u AS user_id, i AS item_id",
    "text": "'user_' || u AS user_id, 'SKU-' || i AS item_id",
}
_WRITE = "import duckdb, sys; duckdb.sql(sys.argv[1]).to_csv(sys.argv[2])"
# Each prints its seconds without the imports.
_OURS = """
import sys, time
from ngcf_jax.data import inputs, own
start = time.perf_counter()
inputs.load(sys.argv[1])
print(time.perf_counter() - start)
"""
_PANDAS = """
import sys, time, numpy, pandas, scipy.sparse
start = time.perf_counter()
frame = pandas.read_csv(sys.argv[1], dtype=sys.argv[2] or None)
rows = tuple(pandas.factorize(frame[name])[0] for name in frame)
scipy.sparse.csr_array((numpy.ones(len(frame), "float32"), rows))
print(time.perf_counter() - start)
"""


def measure(rows: int = ROWS) -> dict[str, dict]:
    """Each in a new process. pandas reads numbers as integers unless told to keep them as text."""
    ours: dict[str, float] = {}
    peers: dict[str, dict] = {"pandas": {}, "pandas_text": {}}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "events.csv")
        for kind, columns in _FILES.items():
            query = f"SELECT {columns} FROM (SELECT {_IDS} FROM range({rows}) AS rows(n))"
            processes.python("-c", _WRITE, query, path)
            job, finished = f"read_{kind}", processes.python("-c", _OURS, path)
            ours |= {job: float(finished.output), f"{job}_gb": finished.peak_gb}
            peers["pandas"][job] = float(processes.python("-c", _PANDAS, path, "").output)
            if kind == "numbers":
                peers["pandas_text"][job] = float(
                    processes.python("-c", _PANDAS, path, "str").output
                )
    return {"ours": ours, "peers": peers}
