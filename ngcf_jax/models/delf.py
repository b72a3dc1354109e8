"""DELF (Cheng et al., IJCAI 2018), with DNCF's history embedding in place of its attention."""

import itertools

import jax.numpy as jnp
from jax import Array

from ngcf_jax.models.configs import DMLPConfig
from ngcf_jax.models.embeddings import DualEmbedding
from ngcf_jax.models.heads import Head, Perceptron
from ngcf_jax.models.towers import Branch, TowerModel


class DELF(TowerModel):
    """Four ReLU towers, one on each pairing of {p_u, m_u} with {q_i, n_i}, under one unit."""

    @staticmethod
    def branches(config: DMLPConfig) -> dict[str, Branch]:
        users, items = (DualEmbedding(config, "concat") for _ in range(2))
        return {"delf": Branch(users, items, _FourPairings(config.layer_sizes))}


class _FourPairings(Head):
    sizes: tuple[int, ...]

    @property
    def cost(self) -> int:
        return 4 * Perceptron(self.sizes).cost

    def setup(self) -> None:
        self.tower = [Perceptron(self.sizes) for _ in range(4)]

    def prepare(self, users: Array, items: Array) -> tuple[Array, Array]:
        pairings = itertools.product(jnp.split(users, 2, axis=1), jnp.split(items, 2, axis=1))
        prepared = [tower.prepare(*pair) for tower, pair in zip(self.tower, pairings, strict=True)]
        user_parts, item_parts = zip(*prepared, strict=True)
        return jnp.concatenate(user_parts, axis=1), jnp.concatenate(item_parts, axis=1)

    def pairs(self, users: Array, items: Array) -> Array:
        parts = zip(self.tower, jnp.split(users, 4, -1), jnp.split(items, 4, -1), strict=True)
        return sum((tower.pairs(user, item) for tower, user, item in parts), jnp.float32(0))
