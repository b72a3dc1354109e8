"""What users lose by being folded in from their history and not trained on."""

import dataclasses
from typing import Any

import numpy as np

import ngcf_jax
from experiments.benchmarks import protocol
from ngcf_jax.data.dataset import Dataset
from ngcf_jax.data.pairs import subset, user_degrees

# Both runs of a model are cut short in the same way.
SETTINGS = {"max_steps": 120, "validate_every": 120, "refit": False}


def recalls(data: Dataset, model: str, **settings: Any) -> dict[str, float]:
    """The test recall of a seeded tenth of the users, with and without their pairs in training."""
    new = np.random.default_rng(0).random(len(data.users)) < 0.1
    rows = np.flatnonzero(new & (user_degrees(data.test) > 0) & (user_degrees(data.train) > 0))
    histories = {data.users.ids[row]: data.items.at(data.train[[row]].indices) for row in rows}
    whole = data.without_test()
    kept = ~new.repeat(user_degrees(data.train))
    times = None if data.times is None else data.times[kept]
    others = dataclasses.replace(whole, train=subset(data.train, kept), times=times)
    lists = {
        "trained": ngcf_jax.fit(whole, model, **settings).recommend(histories, protocol.K),
        "new": ngcf_jax.fit(others, model, **settings).recommend(history=histories, k=protocol.K),
    }
    found = {}
    for name, frame in lists.items():
        users, items = data.users.rows(frame["user"]), data.items.rows(frame["item"])
        found[name] = float(
            np.sum(data.test[users, items] / user_degrees(data.test)[users]) / len(rows)
        )
    return found
