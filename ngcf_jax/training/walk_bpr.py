"""HOP-Rec's objective (Yang et al., RecSys 2018): BPR on the items of a random walk."""

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from ngcf_jax.models.base import Model, Params
from ngcf_jax.models.graph import Graph
from ngcf_jax.training.objectives import BPR, Examples
from ngcf_jax.training.samplers import seen_items, unseen_items


@struct.dataclass
class WalkBPR(BPR):
    """A walk goes from a user to an item, to a user of that item, and so on.

    Its k-th item meets a negative with weight 1/k, unless it already leads by more than 1/k.
    `Examples.items` holds the walk's items, then a negative for each.
    """

    @property
    def shape(self) -> tuple[int, int]:
        return self.config.batch_size, 2 * self.config.hops - 1

    def draw(self, key: Array, graph: Graph) -> Examples:
        history, hops = graph.history, self.config.hops
        bits = jax.random.bits(key, (3, self.config.batch_size, hops), jnp.uint32)
        users = self.users.draw(bits[0, :, 0])
        walk = [seen_items(bits[1, :, 0], history.blocks, users)]
        for hop in range(1, hops):
            others = seen_items(bits[0, :, hop], history.transposed, walk[-1])
            walk.append(seen_items(bits[1, :, hop], history.blocks, others))
        negatives = unseen_items(bits[2], history.blocks, users[:, None].repeat(hops, axis=1))
        return Examples(users, jnp.column_stack([*walk, negatives]))

    def loss(
        self, model: Model, params: Params, graph: Graph, batch: Examples, key: Array
    ) -> Array:
        scores, state = model.run("__call__", params, graph, *batch, key=key)
        gaps = jnp.subtract(*jnp.split(scores, 2, axis=1)) / self.config.temperature
        decay = 1 / jnp.arange(1, self.config.hops + 1)
        losses = jnp.where(gaps > decay, 0, decay * jax.nn.softplus(-gaps))
        return losses.sum(axis=1).mean() + self.penalty(params, state)
