"""A trained model plus the graph filter.

    scores = m / |m| + weight × f / |f|

m and f are the model's and the filter's scores for the items that the user lacks. The model
generalises, and the filter remembers which rare items go together.
"""

from typing import ClassVar

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array, lax

from ngcf_jax.errors import InputError
from ngcf_jax.models import missing_ids
from ngcf_jax.models.base import Encoded, Model, Params
from ngcf_jax.models.embeddings import select
from ngcf_jax.models.graph import Graph
from ngcf_jax.models.graph_filter import GraphFilter
from ngcf_jax.models.vectors import VectorModel
from ngcf_jax.ops.sparse import SparseMatrix

_FIRST_WEIGHT, _GROWTH = 0.015, 1.5


class Blend(GraphFilter):
    """It keeps the pre-trained model's final vectors. The weight starts at 0 and each step raises
    it, so that validation chooses the weight as it chooses any model's number of steps.
    """

    solved_at_once: ClassVar[bool] = False

    def encode(
        self, graph: Graph, users: Array | None = None, items: Array | None = None
    ) -> Encoded:
        if not self.has_variable("params", "users"):
            raise InputError("blend needs a model to start from, as in --pretrain=lightgcn.")
        own = select(self.variables["params"]["users"], users)
        state = super().encode(graph, users, items)
        return Encoded(state.users | {"vectors": own}, self.variables["params"]["items"])

    def score_block(self, graph: Graph, state: Encoded, users: Array) -> Array:
        histories, rows = self.histories(graph, state, users)

        def scaled(scores: Array) -> Array:
            return scores * lax.rsqrt(jnp.sum(scores**2 * (1 - histories), axis=0) + 1e-20)

        trained = scaled(state.items @ state.users["vectors"][users].T)
        weight = self.variables["params"]["weight"]
        return (trained + weight * scaled(self.filtered(graph, histories, rows))).T

    def fit_id_map(self, graph: Graph, state: Encoded) -> Array:
        return missing_ids.fit(*self.vectors(state), graph.history, None)

    def fold_in(self, graph: Graph, state: Encoded, histories: SparseMatrix) -> Encoded:
        own = missing_ids.derive(state.id_map, *self.vectors(state), histories, None)
        rows = super().fold_in(graph, state, histories).users
        return state._replace(users=rows | {"vectors": own})

    def score_similar(self, graph: Graph, state: Encoded, items: Array) -> Array:
        return Model.score_similar(self, graph, state, items)

    @nn.nowrap
    def vectors(self, state: Encoded) -> tuple[Array, Array]:
        return state.users["vectors"], state.items

    @nn.nowrap
    def initial_params(self, key: Array, graph: Graph) -> Params:
        return super().initial_params(key, graph) | {"weight": jnp.float32(0)}

    @nn.nowrap
    def borrow(self, source: Model, params: Params, graph: Graph) -> Params:
        if not isinstance(source, VectorModel):
            raise InputError("blend starts from a model with one vector for each id, such as ngcf.")
        with jax.default_matmul_precision("highest"):
            state = source.run("encode", params, graph)
        return {"users": state.users, "items": state.items}

    @nn.nowrap
    def start_from(self, params: Params, pretrained: dict[str, Params]) -> Params:
        source, *others = pretrained.values()
        return super().start_from(params, pretrained) if others else params | source

    @nn.nowrap
    def sweep(self, params: Params, graph: Graph) -> tuple[Params, Array]:
        first, weight = params["weight"] == 0, params["weight"]
        params = lax.cond(first, lambda: GraphFilter.sweep(self, params, graph)[0], lambda: params)
        weight = jnp.where(first, _FIRST_WEIGHT, weight * _GROWTH)
        return params | {"weight": weight}, jnp.float32(0)
