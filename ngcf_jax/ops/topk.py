"""Exact top-k of long rows."""

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

_GROUP = 32


def top_k(scores: Array, k: int) -> tuple[Array, Array]:
    """What `lax.top_k` returns for `scores` [rows, n], ties included, without sorting whole rows.

    The k best entries lie in the k groups with the highest maxima, so only those are searched.
    Check for NaN beforehand: the CPU's vectorised maximum passes over it.
    """
    rows, n = scores.shape
    if n <= 2 * k * _GROUP:
        return lax.top_k(scores, k)
    window, padding = (1, _GROUP), ((0, 0), (0, -n % _GROUP))
    maxima = lax.reduce_window(scores, -jnp.inf, lax.max, window, window, padding)
    groups = jnp.sort(lax.top_k(maxima, k)[1], axis=1)
    columns = (groups[:, :, None] * _GROUP + jnp.arange(_GROUP)).reshape(rows, -1)
    candidates = jnp.take_along_axis(scores, columns, axis=1, mode="fill", fill_value=-jnp.inf)
    best, places = lax.top_k(candidates, k)
    return best, jnp.take_along_axis(columns, places, axis=1)


def top_k_of_row(scores: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The same for one row on the host, where k costs no compile."""
    last = np.partition(scores, -k)[-k]
    above = np.flatnonzero(scores > last)
    chosen = np.concatenate([above, np.flatnonzero(scores == last)[: k - len(above)]])
    chosen = chosen[np.argsort(-scores[chosen], kind="stable")]
    return scores[chosen], chosen
