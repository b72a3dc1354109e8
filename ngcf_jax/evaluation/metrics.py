"""Ranking metrics of one user's list.

Each takes `hits` [k], which is 1 where the item at that rank is relevant, and the number of items
that are relevant to the user, which is at least 1.
"""

import jax.numpy as jnp
from jax import Array


def recall(hits: Array, relevant: Array) -> Array:
    return hits.sum() / relevant


def precision(hits: Array, relevant: Array) -> Array:
    return hits.mean()


def hit_rate(hits: Array, relevant: Array) -> Array:
    return hits.max()


def ndcg(hits: Array, relevant: Array) -> Array:
    """The ideal list has min(k, relevant) hits."""
    gains = 1 / jnp.log2(_ranks(hits) + 1)
    return jnp.sum(gains * hits) / jnp.sum(gains * (_ranks(hits) <= relevant))


def average_precision(hits: Array, relevant: Array) -> Array:
    """The precision at each hit, summed and divided by min(k, relevant)."""
    return jnp.sum(hits * jnp.cumsum(hits) / _ranks(hits)) / jnp.minimum(len(hits), relevant)


def reciprocal_rank(hits: Array, relevant: Array) -> Array:
    return jnp.max(hits / _ranks(hits))


def _ranks(hits: Array) -> Array:
    return jnp.arange(1, len(hits) + 1)


PER_USER = {
    "recall": recall,
    "ndcg": ndcg,
    "precision": precision,
    "hr": hit_rate,
    "map": average_precision,
    "mrr": reciprocal_rank,
}
