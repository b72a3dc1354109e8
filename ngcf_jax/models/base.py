"""The interface that training, evaluation and recommendation know a model by."""

from typing import Any, ClassVar, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array
from jax.experimental.sparse import BCOO

from ngcf_jax.data.pairs import Pairs
from ngcf_jax.errors import InputError
from ngcf_jax.models import missing_ids
from ngcf_jax.models.graph import Graph
from ngcf_jax.ops.sparse import SparseMatrix

Params = dict[str, Any]
INNER_PRODUCT_COST = 256


class Encoded(NamedTuple):
    """What a model computes once and then scores from. Each side is a pytree with a row per id."""

    users: Any
    items: Any
    id_map: Any = None  # From `fit_id_map`, once training is over. `fold_in` needs it.


class Model(nn.Module):
    """A model gives `encode` and `score_pairs`; the other methods have defaults built on them.

    Scores are logits. Propagation belongs in `encode`. Dropout is on exactly when `apply` is
    given a "dropout" key.
    """

    config: Any
    # Unless this is set, a saved model scores with an empty graph of the right shape.
    scores_read_history: ClassVar[bool] = False
    solved_at_once: ClassVar[bool] = False  # One `sweep` is all of its training.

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
        without_id = self.encode_without_id(graph, histories)
        new = missing_ids.derive(state.id_map, state.users, state.items, histories, without_id)
        return state._replace(users=new)

    def fit_id_map(self, graph: Graph, state: Encoded) -> Array | None:
        without_id = self.encode_without_id(graph, graph.history)
        return missing_ids.fit(state.users, state.items, graph.history, without_id)

    def encode_without_id(self, graph: Graph, histories: SparseMatrix) -> Any:
        """The state of users who have these histories and ID embeddings of 0, if the model can."""
        return None

    def score_similar(self, graph: Graph, state: Encoded, items: Array) -> Array:
        """How alike `items` [b] are to all items, [b, all]: the cosine of their vectors."""
        _, vectors = self.vectors(state)
        if vectors.shape[1] == 1:
            raise InputError(f"{type(self).__name__} has one number an item, and so no similarity.")
        scales = jax.lax.rsqrt(jnp.maximum(jnp.sum(vectors**2, axis=1), 1e-20))
        return (vectors[items] @ vectors.T) * scales[items, None] * scales

    @nn.nowrap
    def vectors(self, state: Encoded) -> tuple[Array, Array]:
        """The users' and the items' embeddings, for export and similarity."""
        return jax.tree.leaves(state.users)[0], jax.tree.leaves(state.items)[0]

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
    def borrow(self, source: "Model", params: Params, graph: Graph) -> Params:
        """What `start_from` gets of a pre-trained `source` with these `params` and this graph."""
        return params

    @nn.nowrap
    def start_from(self, params: Params, pretrained: dict[str, Params]) -> Params:
        """Initial `params` with parts taken from the `pretrained` models, which come by name."""
        raise InputError(f"{type(self).__name__} cannot start from {' and '.join(pretrained)}.")


def is_table(path: tuple) -> bool:
    """Whether the leaf at this path in `Params`, or in a state, has a row for each user or item."""
    return getattr(path[-1], "key", None) == "embeddings"
