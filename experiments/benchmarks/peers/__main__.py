"""`python -m experiments.benchmarks.peers PEER FOLDER DEVICE` writes FOLDER/PEER.json.

FOLDER holds train.npz and test.npz, as SciPy saves sparse matrices.
"""

import importlib
import json
import sys
from pathlib import Path

import scipy.sparse

peer, folder, device = sys.argv[1], Path(sys.argv[2]).resolve(), sys.argv[3]
train, test = (scipy.sparse.load_npz(folder / f"{split}.npz") for split in ("train", "test"))
seconds = importlib.import_module(f"{__package__}.{peer}").measure(train, test, device)
(folder / f"{peer}.json").write_text(json.dumps(seconds))
