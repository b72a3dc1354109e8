"""HOP-Rec's objective (Yang et al., RecSys 2018): BPR on the items of random walks."""

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from ngcf_jax.models.graph import Graph
from ngcf_jax.training.samplers import seen_items
from ngcf_jax.training.shared_bpr import SharedBPR


@struct.dataclass
class WalkBPR(SharedBPR):
    """A walk goes from a user to an item, to a user of that item, to an item of theirs, and so on.

    Its k-th item meets a negative with weight 1/k, unless it already leads by more than 1/k.
    """

    def positives(self, key: Array, graph: Graph, users: Array) -> Array:
        """The first item of each of a user's walks, then the second of each, and so on."""
        first_key, later_key = jax.random.split(key)
        walks = [super().positives(first_key, graph, users)]
        for bits in jax.random.bits(later_key, (self.config.hops - 1, 2, *walks[0].shape)):
            others = seen_items(bits[0], graph.history.transposed, walks[-1])
            walks.append(seen_items(bits[1], graph.history.blocks, others))
        return jnp.concatenate(walks, axis=-1)

    def losses(self, gaps: Array) -> Array:
        decay = 1 / jnp.arange(1, self.config.hops + 1).repeat(self.config.positives)[:, None]
        terms = jnp.where(gaps > decay, 0, decay * jax.nn.softplus(-gaps))
        return terms.sum(axis=-2) / self.config.positives
