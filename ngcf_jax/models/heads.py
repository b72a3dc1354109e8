"""Interaction functions: from a user's and an item's vector to their share of the logit."""

import itertools

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from ngcf_jax.models.embeddings import dense, relu_layers

# A network ranks this many pairs at a time, so that its hidden layers stay in the cache.
PAIRS_PER_CHUNK = 4096


class Head(nn.Module):
    """`prepare` does the work that depends on one side alone, once for each user and item."""

    @property
    def cost(self) -> int:
        """Multiplications for one pair, beyond an inner product's."""
        return 0

    def prepare(self, users: Array, items: Array) -> tuple[Array, Array]:
        return users, items

    def pairs(self, users: Array, items: Array) -> Array:
        """Scores [b, c] from prepared `users` [b, 1, width] and `items` [b or 1, c, width]."""
        raise NotImplementedError

    def block(self, users: Array, items: Array) -> Array:
        """Scores [b, n] from prepared `users` [b, width] and `items` [n, width]."""

        def of_item(item: Array) -> Array:
            return self.pairs(users[:, None], item[None, None])[:, 0]

        return jax.lax.map(of_item, items, batch_size=max(PAIRS_PER_CHUNK // len(users), 1)).T


class Sum(Head):
    """b_u + b_i."""

    def pairs(self, users: Array, items: Array) -> Array:
        return (users + items)[..., 0]

    def block(self, users: Array, items: Array) -> Array:
        return users + items.T


class InnerProduct(Head):
    """v_u · v_i."""

    def pairs(self, users: Array, items: Array) -> Array:
        return jnp.sum(users * items, axis=-1)

    def block(self, users: Array, items: Array) -> Array:
        return users @ items.T


class WeightedProduct(InnerProduct):
    """h · (v_u ⊙ v_i)."""

    start_at_one: bool = False

    @nn.compact
    def prepare(self, users: Array, items: Array) -> tuple[Array, Array]:
        init = nn.initializers.ones if self.start_at_one else nn.initializers.lecun_uniform()
        return users * self.param("output", init, (users.shape[1], 1))[:, 0], items


class Perceptron(Head):
    """h · ReLU(... ReLU(W [v_u; v_i] + b)). The first layer is split into its two halves."""

    sizes: tuple[int, ...]

    @property
    def cost(self) -> int:
        return sum(a * b for a, b in itertools.pairwise((*self.sizes, 1)))

    def setup(self) -> None:
        self.user_half = dense(self.sizes[0])
        self.item_half = dense(self.sizes[0], use_bias=False)

    def prepare(self, users: Array, items: Array) -> tuple[Array, Array]:
        return self.user_half(users), self.item_half(items)

    @nn.compact
    def pairs(self, users: Array, items: Array) -> Array:
        first = nn.relu(users + items)
        last = relu_layers(first.reshape(-1, self.sizes[0]), self.sizes[1:])
        output = self.param("output", nn.initializers.lecun_uniform(), (self.sizes[-1], 1))
        return (last @ output).reshape(first.shape[:-1])
