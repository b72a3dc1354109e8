"""Ranking metrics of each user's list. They run on the host, where they need no compiling.

Each takes `hits` [users, k], which is 1 where the item at that rank is relevant, and `relevant`
[users], the number of items that are relevant to each user, which is at least 1.
"""

import numpy as np


def recall(hits: np.ndarray, relevant: np.ndarray) -> np.ndarray:
    return hits.sum(axis=1) / relevant


def precision(hits: np.ndarray, relevant: np.ndarray) -> np.ndarray:
    return hits.mean(axis=1)


def hit_rate(hits: np.ndarray, relevant: np.ndarray) -> np.ndarray:
    return hits.max(axis=1)


def ndcg(hits: np.ndarray, relevant: np.ndarray) -> np.ndarray:
    """The ideal list has min(k, relevant) hits."""
    gains = 1 / np.log2(_ranks(hits) + 1)
    return np.sum(gains * hits, axis=1) / gains.cumsum()[np.minimum(len(gains), relevant) - 1]


def average_precision(hits: np.ndarray, relevant: np.ndarray) -> np.ndarray:
    """The precision at each hit, summed and divided by min(k, relevant)."""
    precisions = hits * hits.cumsum(axis=1) / _ranks(hits)
    return precisions.sum(axis=1) / np.minimum(hits.shape[1], relevant)


def reciprocal_rank(hits: np.ndarray, relevant: np.ndarray) -> np.ndarray:
    return np.max(hits / _ranks(hits), axis=1)


def _ranks(hits: np.ndarray) -> np.ndarray:
    return np.arange(1, hits.shape[1] + 1, dtype=np.float32)


PER_USER = {
    "recall": recall,
    "ndcg": ndcg,
    "precision": precision,
    "hr": hit_rate,
    "map": average_precision,
    "mrr": reciprocal_rank,
}
