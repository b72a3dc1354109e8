"""Times the sparse product's forms on the device at hand."""

import time
from collections.abc import Sequence

import jax
import numpy as np
import scipy.sparse

from ngcf_jax.ops import hosts, kernels
from ngcf_jax.ops.blocks import Entries, RowBlocks

# On a CPU the winner is known, and a choice by the clock would stop runs from repeating exactly.
CANDIDATES = {"gpu": ("bcoo", "csr", "coo", "gather"), "tpu": ("bcoo", "gather")}
_WORTH_TIMING, _MOST_TIMED = 100_000, 4_000_000  # Entries.
_WIDTH, _REPEATS = 64, 10


def settled(form: str, matrix: scipy.sparse.csr_array) -> str:
    """On an accelerator, `auto` becomes the form that is fastest on `matrix` and its transpose."""
    forms = CANDIDATES.get(jax.default_backend())
    if form != "auto" or not forms or matrix.nnz < _WORTH_TIMING:
        return form
    both = scipy.sparse.block_diag([matrix, matrix.T], "csr")
    times = seconds(both[:: -(-both.nnz // _MOST_TIMED)], forms)
    worst = hosts.highest(*(int(min(times.get(form, 1e3), 1e3) * 1e6) for form in forms))
    return forms[int(np.argmin(worst))]


def seconds(matrix: scipy.sparse.csr_array, forms: Sequence[str]) -> dict[str, float]:
    """Of one product, by form. A form that cannot run here, or differs from SciPy, is left out."""
    x = np.random.default_rng(0).standard_normal((matrix.shape[1], _WIDTH), np.float32)
    expected, times = matrix @ x, {}
    with jax.set_mesh(None):
        for form in forms:
            room, piece = matrix.nnz * 10 // 9, kernels.piece_for(form, matrix)  # As in selection.
            block = (part[0] for part in RowBlocks.on_host(matrix, room, piece=piece).entries)
            arguments = jax.device_put((Entries(*block), x), jax.local_devices()[0])
            product = jax.jit(kernels.FORMS[form])
            try:
                error = np.abs(np.asarray(product(*arguments)) - expected).max()
            except (NotImplementedError, jax.errors.JaxRuntimeError):
                continue
            if error <= 1e-4 * np.abs(expected).max():
                start = time.perf_counter()
                jax.block_until_ready([product(*arguments) for _ in range(_REPEATS)])
                times[form] = (time.perf_counter() - start) / _REPEATS
    return times
