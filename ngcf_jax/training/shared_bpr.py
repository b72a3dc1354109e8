"""BPR for models with one vector a node, estimated from millions of triples a step.

Most uniform negatives already rank far below the positive and teach nothing, so single triples give
a very noisy gradient. Here a group of users shares its negatives, which one matrix product scores,
and each of a user's sampled positives meets all of them. The expected loss is that of `BPR`.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from ngcf_jax.models.base import Model, Params
from ngcf_jax.models.graph import Graph
from ngcf_jax.ops.blocks import Entries
from ngcf_jax.training.objectives import Objective
from ngcf_jax.training.samplers import spread_seen_items


class Triples(NamedTuple):
    users: Array  # [groups, users in a group]
    positives: Array  # [groups, users in a group, positives]
    negatives: Array  # [groups, negatives]
    weights: Array  # [groups, users in a group, negatives]: 0 for a user's own items.


@struct.dataclass
class SharedBPR(Objective):
    @property
    def shape(self) -> tuple[int, int]:
        """Groups, and users in a group."""
        return self.grouped(-(-self.config.batch_size // self.config.positives))

    @property
    def pairs_per_step(self) -> int:
        groups, size = self.shape
        return groups * size * (self.config.positives + self.config.negatives)

    def draw(self, key: Array, graph: Graph) -> Triples:
        """The catalogue is cut into slices, and a group draws one negative from each."""
        (groups, size), history, keys = self.shape, graph.history.blocks, jax.random.split(key, 3)
        users = self.draw_groups(keys[0], groups, size)
        positives = self.positives(keys[1], graph, users)
        width = -(-graph.n_items // self.config.negatives)
        starts = jnp.arange(0, graph.n_items, width)
        negatives = starts + jax.random.randint(keys[2], (groups, len(starts)), 0, width)

        def strike(unseen: Array, own: Entries) -> Array:
            slices = own.columns // width
            drawn = negatives[own.rows // size, slices] == own.columns
            return unseen.at[own.rows, slices].add(-own.values * drawn)

        unseen = (negatives < graph.n_items).repeat(size, axis=0).astype(jnp.float32)
        unseen = history.fold_rows(users.ravel(), strike, unseen).reshape(groups, size, -1)
        expected = (graph.n_items - history.spans(users)[1]) / width
        negatives = jnp.minimum(negatives, graph.n_items - 1)
        return Triples(users, positives, negatives, unseen / expected[..., None])

    def positives(self, key: Array, graph: Graph, users: Array) -> Array:
        return spread_seen_items(key, graph.history.blocks, users, self.config.positives)

    def losses(self, gaps: Array) -> Array:
        """Each negative's loss, from the positives' leads over it: [..., positives, negatives]."""
        return jax.nn.softplus(-gaps).mean(axis=-2)

    def loss(self, model: Model, params: Params, graph: Graph, batch: Triples, key: Array) -> Array:
        state = model.run("encode", params, graph, key=key)
        users = state.users[batch.users]
        positives = jnp.sum(users[:, :, None] * state.items[batch.positives], axis=-1)
        negatives = users @ state.items[batch.negatives].mT
        gaps = (positives[..., None] - negatives[:, :, None]) / self.config.temperature
        losses = jnp.sum(self.losses(gaps) * batch.weights, axis=-1)
        if self.config.l2_on == "parameters":
            penalty = self.parameter_penalty(params)
        else:
            of_users, of_items = (jnp.sum(side**2, axis=1) / 2 for side in state[:2])
            of_negatives = jnp.sum(of_items[batch.negatives][:, None] * batch.weights, axis=-1)
            penalty = jnp.mean(
                of_users[batch.users] + of_items[batch.positives].mean(axis=-1) + of_negatives
            )
        return losses.mean() + self.config.l2 * penalty
