"""A new user has no ID embedding. A linear map, fitted on the trained users, stands in for it.

Its inputs are the sum of the history's item states, scaled by its length, and the part of the
user's state that the model computes without an ID. Its output is the rest of that state.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ngcf_jax.ops.sparse import SparseMatrix

# The penalty on an input, as a share of its energy. The second term matters when users are few.
_RIDGE, _RIDGE_PER_INPUT_AND_USER = 1e-3, 0.05
# 1/2 suits histories as long as the trained users', and 1 suits much shorter ones.
_LENGTH_EXPONENT = 0.75


def fit(users: Any, items: Any, history: SparseMatrix, without_id: Any) -> Array:
    """Ridge regression: [inputs + 1, a user's width]. Users with no history do not count."""
    active = history.blocks.lengths()[:, None] > 0
    inputs = _inputs(items, history, without_id) * active
    targets = _joined(users) - (0 if without_id is None else _joined(without_id))
    gram = inputs.T @ inputs
    scales = jax.lax.rsqrt(jnp.maximum(gram.diagonal(), 1e-20))[:, None]
    ridge = _RIDGE + _RIDGE_PER_INPUT_AND_USER * len(gram) / active.sum()
    penalties = jnp.diag(jnp.full(len(gram), ridge).at[-1].set(0))  # The intercept is free.
    factor = jax.scipy.linalg.cho_factor(scales * gram * scales.T + penalties)
    return scales * jax.scipy.linalg.cho_solve(factor, scales * (inputs.T @ targets))


def derive(id_map: Array, users: Any, items: Any, histories: SparseMatrix, without_id: Any) -> Any:
    """The states of new users, in the structure of the trained `users`."""
    joined = _inputs(items, histories, without_id) @ id_map
    joined += 0 if without_id is None else _joined(without_id)
    leaves, structure = jax.tree.flatten(users)
    ends = np.cumsum([leaf.shape[1] for leaf in leaves])
    return jax.tree.unflatten(structure, jnp.split(joined, ends[:-1], axis=1))


def _inputs(items: Any, histories: SparseMatrix, without_id: Any) -> Array:
    scale = jnp.maximum(histories.blocks.lengths(), 1)[:, None] ** -_LENGTH_EXPONENT
    sums = jax.tree.map(lambda table: (histories @ table) * scale, items)
    return _joined((sums, without_id, jnp.ones_like(scale)))


def _joined(side: Any) -> Array:
    return jnp.concatenate(jax.tree.leaves(side), axis=1)
