"""The interface that training, evaluation and recommendation know a model by."""

from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array
from jax.experimental.sparse import BCOO

from ngcf_jax.data.pairs import Pairs
from ngcf_jax.errors import InputError
from ngcf_jax.models.graph import Graph
from ngcf_jax.ops.sparse import SparseMatrix

Params = dict[str, Any]
INNER_PRODUCT_COST = 256


class Encoded(NamedTuple):
    """What a model computes once and then scores from. Each side is a pytree with a row per id."""

    users: Any
    items: Any


class Model(nn.Module):
    """A model gives `encode` and `score_pairs`; the other methods have defaults built on them.

    Scores are logits. The scoring methods may read `graph.history`, but propagation belongs in
    `encode`. Dropout is on exactly when `apply` is given a "dropout" key.
    """

    config: Any

    def encode(
        self, graph: Graph, users: Array | None = None, items: Array | None = None
    ) -> Encoded:
        """The state of `users` [u] and `items` [i], in that order, or else of all."""
        raise NotImplementedError

    def score_pairs(self, graph: Graph, state: Encoded, users: Array, items: Array) -> Array:
        """Scores [b, c] of `users` [b] for their own `items` [b, c], both rows of `state`."""
        raise NotImplementedError

    def score_block(self, graph: Graph, state: Encoded, users: Array) -> Array:
        """Scores [b, all items] of `users` [b]."""
        catalogue = jnp.arange(graph.n_items)[None]
        return jax.lax.map(
            lambda user: self.score_pairs(graph, state, user[None], catalogue)[0], users
        )

    def fold_in(self, graph: Graph, state: Encoded, histories: SparseMatrix) -> Encoded:
        """`state` with new users in place of its own, from their `histories` [new, all items]."""
        raise InputError(f"{type(self).__name__} cannot score a user that it was not trained on.")

    def __call__(self, graph: Graph, users: Array, items: Array) -> tuple[Array, Encoded]:
        """The training pass: scores [b, c] of `users` [b] for `items` [b, c], and their state.

        `items[:, 0]` are the users' own. A model whose vectors depend on that pair overrides this.
        """
        state = self.encode(graph, users, items.ravel())
        user_rows, item_rows = jnp.arange(len(users)), jnp.arange(items.size).reshape(items.shape)
        return self.score_pairs(graph, state, user_rows, item_rows), state

    @nn.nowrap
    def laplacian(self, pairs: Pairs) -> BCOO | None:
        """The [nodes, nodes] matrix that the model propagates with, if it does."""
        return None

    @nn.nowrap
    def build_graph(self, pairs: Pairs, sparse: str = "auto", like: Graph | None = None) -> Graph:
        """Padded `like` the graph of a superset of `pairs`, it shares that one's programs."""
        history = SparseMatrix.of(pairs, sparse, like=like.history if like else None)
        if (laplacian := self.laplacian(pairs)) is None:
            return Graph(history, None)
        fuller = like.laplacian if like else None
        return Graph(history, SparseMatrix.of(laplacian, sparse, like=fuller))

    @nn.nowrap
    def run(self, method: str, params: Params, *arguments: Any, key: Array | None = None) -> Any:
        """`apply` for one method. Giving a `key` turns dropout on."""
        rngs = None if key is None else {"dropout": key}
        return self.apply({"params": params}, *arguments, method=method, rngs=rngs)

    @nn.nowrap
    def initial_params(self, key: Array, graph: Graph) -> Params:
        first = jnp.zeros(1, jnp.int32)
        return self.init(key, graph, first, first[None]).get("params", {})

    @nn.nowrap
    def sweep(self, params: Params, graph: Graph) -> tuple[Params, Array]:
        """For a model that is solved, not trained by gradients: the next iterate and its loss."""
        return params, jnp.float32(0)

    @nn.nowrap
    def pair_cost(self) -> int:
        """Roughly how many multiplications one score takes. It sizes blocks and validation."""
        return INNER_PRODUCT_COST

    @nn.nowrap
    def start_from(self, params: Params, pretrained: dict[str, Params]) -> Params:
        """Initial `params` with parts taken from the `pretrained` models, which come by name."""
        raise InputError(f"{type(self).__name__} cannot start from {' and '.join(pretrained)}.")


def is_table(path: tuple) -> bool:
    """Whether the parameter at this path in `Params` has a row for each user or item."""
    return path[-1].key == "embeddings"
