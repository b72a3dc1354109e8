"""Models whose logit is a bias plus the outputs of some branches.

That sum is the papers' one output unit on the branches' concatenated vectors, with each branch
holding its own part of the unit's weights.
"""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from ngcf_jax.models.base import INNER_PRODUCT_COST, Encoded, Model, Params
from ngcf_jax.models.embeddings import Side, left_out_users
from ngcf_jax.models.graph import Graph
from ngcf_jax.models.heads import Head
from ngcf_jax.ops.sparse import SparseMatrix


class Branch(nn.Module):
    users: nn.Module  # Embeds a `Side`.
    items: nn.Module
    head: Head


class TowerModel(Model):
    """A subclass gives `branches`."""

    @staticmethod
    def branches(config: Any) -> dict[str, Branch]:
        """By name."""
        raise NotImplementedError

    def setup(self) -> None:
        self.branch = self.branches(self.config)
        self.bias = self.param("bias", nn.initializers.zeros, ())

    def encode(
        self, graph: Graph, users: Array | None = None, items: Array | None = None
    ) -> Encoded:
        return self._encode(Side(graph.history, users), Side(graph.history.T, items))

    def score_pairs(self, graph: Graph, state: Encoded, users: Array, items: Array) -> Array:
        return self._pairs(_rows(state.users, users[:, None]), _rows(state.items, items))

    def score_block(self, graph: Graph, state: Encoded, users: Array) -> Array:
        own = _rows(state.users, users)
        parts = [
            branch.head.block(own[name], state.items[name]) for name, branch in self.branch.items()
        ]
        return sum(parts, self.bias)

    def __call__(self, graph: Graph, users: Array, items: Array) -> tuple[Array, Encoded]:
        """Tells the embeddings which pair is being predicted, so that they can leave it out.

        The negatives meet the same shortened user history.
        """
        partners = left_out_users(graph.history, users, items)
        state = self._encode(
            Side(graph.history, users, items[:, 0]),
            Side(graph.history.T, items.ravel(), partners.ravel()),
        )
        grouped = jax.tree.map(lambda rows: rows.reshape(len(users), -1, rows.shape[-1]), state)
        return self._pairs(grouped.users, grouped.items), state

    def encode_without_id(self, graph: Graph, histories: SparseMatrix) -> Any:
        any_item = Side(graph.history.T, jnp.zeros(1, jnp.int32))  # A head prepares both sides.
        return self._encode(Side(histories, None, trained=graph.n_users), any_item).users

    @nn.nowrap
    def vectors(self, state: Encoded) -> tuple[Array, Array]:
        """Those of the first branch."""
        name = next(iter(self.branches(self.config)))
        return state.users[name], state.items[name]

    @nn.nowrap
    def pair_cost(self) -> int:
        return INNER_PRODUCT_COST + sum(
            branch.head.cost for branch in self.branches(self.config).values()
        )

    def _encode(self, users: Side, items: Side) -> Encoded:
        prepared = {
            name: branch.head.prepare(branch.users(users), branch.items(items))
            for name, branch in self.branch.items()
        }
        return Encoded(*({name: both[side] for name, both in prepared.items()} for side in (0, 1)))

    def _pairs(self, users: Any, items: Any) -> Array:
        parts = [
            branch.head.pairs(users[name], items[name]) for name, branch in self.branch.items()
        ]
        return sum(parts, self.bias)


class FusedModel(TowerModel):
    """A product branch, then a perceptron branch. Each can be pre-trained as a model of its own."""

    @nn.nowrap
    def start_from(self, params: Params, pretrained: dict[str, Params]) -> Params:
        """Copies both, and scales the output unit to give α and 1 - α times their logits."""
        sources = {name: source for source in pretrained.values() for name in source}
        if sources.keys() != params.keys():
            return super().start_from(params, pretrained)
        alpha, fused = self.config.product_share, {"bias": jnp.float32(0)}
        for name, share in zip(self.branches(self.config), (alpha, 1 - alpha), strict=True):
            source = sources[key := f"branch_{name}"]
            head = source[key]["head"] | {"output": share * source[key]["head"]["output"]}
            fused |= {
                key: source[key] | {"head": head},
                "bias": fused["bias"] + share * source["bias"],
            }
        return fused


def _rows(side: Any, rows: Array) -> Any:
    return jax.tree.map(lambda table: table[rows], side)
