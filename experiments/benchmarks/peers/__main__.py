"""`python -m experiments.benchmarks.peers PEER SUITE FOLDER DEVICE` writes FOLDER/seconds.json.

FOLDER holds train.npz and test.npz, as SciPy saves sparse matrices.
"""

import importlib
import json
import sys
from pathlib import Path

import scipy.sparse

peer, suite, folder, device = *sys.argv[1:3], Path(sys.argv[3]).resolve(), sys.argv[4]
train, test = (scipy.sparse.load_npz(folder / f"{split}.npz") for split in ("train", "test"))
seconds = getattr(importlib.import_module(f"{__package__}.{peer}"), suite)(train, test, device)
(folder / "seconds.json").write_text(json.dumps(seconds))
