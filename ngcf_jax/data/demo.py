"""Seeded synthetic data: users in communities, with a long tail of items."""

import numpy as np

from ngcf_jax.data.dataset import Dataset
from ngcf_jax.data.ids import Vocabulary
from ngcf_jax.data.pairs import pairs_of
from ngcf_jax.data.splits import divide, share_of_each


def synthetic(
    users: int = 2000, items: int = 1500, events: int = 50_000, communities: int = 20, seed: int = 0
) -> Dataset:
    """User or item n is in community n % `communities`, and four events in five stay inside one."""
    random = np.random.default_rng(seed)
    activity = random.lognormal(sigma=0.7, size=users)
    who = random.choice(users, events, p=activity / activity.sum())
    community = np.where(random.random(events) < 0.8, who, random.integers(items, size=events))
    place = (random.random(events) ** 2 * (items // communities)).astype(int)
    what = place * communities + community % communities
    pairs = pairs_of(who, what, (users, items))
    train, test = divide(pairs, share_of_each(pairs, 0.2, seed + 1))
    user_ids, item_ids = (Vocabulary.of(map(str, range(count))) for count in (users, items))
    note = "The data is synthetic: its scores say nothing about real data."
    return Dataset("demo (synthetic)", user_ids, item_ids, train, test, (note,))
