"""The partition term of sampled softmax, in memory that does not grow with the batch."""

import jax
import jax.numpy as jnp
from jax import Array

from ngcf_jax.ops import sharding


@jax.custom_vjp
def summed_logsumexp(queries: Array, keys: Array) -> Array:
    """Σ log Σ_k exp(q · k) over `queries` [groups, q, width] and `keys` [groups, k, width].

    Each query meets the keys of its own group. One group's logits exist at a time, and they give
    both the value and the gradients while they are in the cache.
    """
    return _forward(queries, keys)[0]


def _forward(queries: Array, keys: Array) -> tuple[Array, tuple[Array, Array]]:
    def one_group(group: tuple[Array, Array]) -> tuple[Array, tuple[Array, Array]]:
        queries, keys = group
        logits = queries @ keys.T
        peaks = logits.max(axis=1, keepdims=True)
        weights = jnp.exp(logits - peaks)
        totals = weights.sum(axis=1, keepdims=True)
        # Without the barrier, XLA folds the transpose into a product that is half as fast.
        scaled = jax.lax.optimization_barrier((queries / totals).T)
        gradients = (weights @ keys) / totals, (scaled @ weights).T
        return jnp.sum(peaks + jnp.log(totals)), gradients

    sums, gradients = jax.lax.map(one_group, (sharding.split(queries, 1), sharding.copied(keys)))
    return sums.sum(), gradients


def _backward(gradients: tuple[Array, Array], cotangent: Array) -> tuple[Array, Array]:
    return cotangent * gradients[0], cotangent * gradients[1]


summed_logsumexp.defvjp(_forward, _backward)
