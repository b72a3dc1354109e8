"""Training objectives. Each is a pytree that draws its own batches and scores them."""

from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import struct
from jax import Array

from ngcf_jax.data.pairs import Pairs, item_degrees, user_degrees
from ngcf_jax.errors import InputError
from ngcf_jax.models.base import Model, Params, is_table
from ngcf_jax.models.graph import Graph
from ngcf_jax.models.table import imported
from ngcf_jax.models.vectors import unit
from ngcf_jax.ops.logsumexp import summed_logsumexp
from ngcf_jax.settings import Settings
from ngcf_jax.training.configs import OBJECTIVES, ObjectiveConfig, SoftmaxConfig
from ngcf_jax.training.samplers import Weighted, seen_items, unseen_items


@struct.dataclass
class Objective:
    """A subclass gives `pairs_per_step`, `draw` and `loss`."""

    config: Any = struct.field(pytree_node=False)
    users: Weighted

    @classmethod
    def of(cls, config: Any, pairs: Pairs) -> Self:
        return cls(config, _trainable_users(pairs, config))

    @property
    def pairs_per_step(self) -> int:
        """How many (user, item) scores a step computes."""
        raise NotImplementedError

    def steps_per_epoch(self, pairs: Pairs) -> int:
        return -(-self.config.epoch_size(pairs.shape[0], pairs.nnz) // self.config.batch_size)

    def draw(self, key: Array, graph: Graph) -> Any:
        """A batch."""
        raise NotImplementedError

    def loss(self, model: Model, params: Params, graph: Graph, batch: Any, key: Array) -> Array:
        """The batch's mean loss. `key` is for dropout."""
        raise NotImplementedError

    def grouped(self, users: int) -> tuple[int, int]:
        """How many groups share out these users, and how many are in each."""
        groups = -(-users // self.config.group_size)
        return groups, -(-users // groups)

    def draw_groups(self, key: Array, groups: int, size: int) -> Array:
        """Users [groups, size]. Each group spans the whole range of ids."""
        return self.users.draw_evenly(key, (groups * size,)).reshape(size, groups).T

    def parameter_penalty(self, params: Params) -> Array:
        return optax.tree.norm(params, squared=True) / self.config.batch_size


class Examples(NamedTuple):
    users: Array  # [b]
    items: Array  # [b, 1 + negatives]: an item that the user has, then ones that the user lacks.


@struct.dataclass
class Sampled(Objective):
    """An objective on `Examples`. A subclass gives their `shape` and the `loss`."""

    @property
    def shape(self) -> tuple[int, int]:
        """Positives in a batch, and negatives for each."""
        raise NotImplementedError

    @property
    def pairs_per_step(self) -> int:
        return self.shape[0] * (1 + self.shape[1])

    def steps_per_epoch(self, pairs: Pairs) -> int:
        return -(-pairs.nnz // self.shape[0])

    def draw(self, key: Array, graph: Graph) -> Examples:
        (size, count), history = self.shape, graph.history.blocks
        bits = jax.random.bits(key, (size, 2 + count), jnp.uint32)
        users = self.users.draw(bits[:, 0])
        negatives = unseen_items(bits[:, 2:], history, users[:, None].repeat(count, axis=1))
        return Examples(
            users, jnp.column_stack([seen_items(bits[:, 1], history, users), negatives])
        )


@struct.dataclass
class BPR(Sampled):
    """-log σ(score(u, i) - score(u, j)) + L2, for an item i that u has and an item j that u lacks.

    With `l2_on="parameters"` this is the NGCF paper's equation 11 divided by the batch size.
    """

    @property
    def shape(self) -> tuple[int, int]:
        return self.config.batch_size, 1

    def loss(
        self, model: Model, params: Params, graph: Graph, batch: Examples, key: Array
    ) -> Array:
        scores, state = model.run("__call__", params, graph, *batch, key=key)
        if not self.config.l2:
            penalty = jnp.float32(0)
        elif self.config.l2_on == "batch":
            penalty = optax.tree.norm(state, squared=True) / (2 * len(batch.users))
        else:
            penalty = self.parameter_penalty(params)
        gaps = (scores[:, 0] - scores[:, 1]) / self.config.temperature
        return jax.nn.softplus(-gaps).mean() + self.config.l2 * penalty


@struct.dataclass
class BCE(Sampled):
    """The mean binary cross-entropy of positives and sampled negatives, + l2 |embeddings|²."""

    @property
    def shape(self) -> tuple[int, int]:
        return max(self.config.batch_size // (1 + self.config.negatives), 1), self.config.negatives

    def loss(
        self, model: Model, params: Params, graph: Graph, batch: Examples, key: Array
    ) -> Array:
        scores, _ = model.run("__call__", params, graph, *batch, key=key)
        loss = optax.sigmoid_binary_cross_entropy(scores, jnp.arange(scores.shape[1]) == 0).mean()
        if self.config.l2:
            tables = [leaf for path, leaf in jax.tree.leaves_with_path(params) if is_table(path)]
            loss += self.config.l2 * optax.tree.norm(tables, squared=True)
        return loss


class Groups(NamedTuple):
    users: Array  # [groups, users in a group]
    negatives: Array  # [groups, negatives]


@struct.dataclass
class Softmax(Objective):
    """For each user u, w log Σ_j exp(cos(u, j) / τ) - the mean of cos(u, i) / τ over u's items i.

    The sampled items j stand for the catalogue, so a user's own items are not filtered out.
    """

    items: Weighted

    @classmethod
    def of(cls, config: SoftmaxConfig, pairs: Pairs) -> Self:
        config = config.fitted_to(pairs.shape[0], pairs.shape[1], pairs.nnz)
        assert config.negative_exponent is not None
        # Adding 1 lets an item that nobody has be drawn, and so be pushed down.
        items = Weighted.by_degree(item_degrees(pairs) + 1, config.negative_exponent)
        return cls(config, _trainable_users(pairs, config), items)

    @property
    def shape(self) -> tuple[int, int, int]:
        """Groups, users in a group and negatives. Small data makes a small batch."""
        groups, size = self.grouped(min(self.config.batch_size, len(self.users.ends)))
        return groups, size, min(self.config.negatives, len(self.items.ends))

    @property
    def pairs_per_step(self) -> int:
        return int(np.prod(self.shape))

    def draw(self, key: Array, graph: Graph) -> Groups:
        (groups, size, negatives), keys = self.shape, jax.random.split(key)
        users = self.draw_groups(keys[0], groups, size)
        return Groups(users, self.items.draw_evenly(keys[1], (groups, negatives)))

    def loss(self, model: Model, params: Params, graph: Graph, batch: Groups, key: Array) -> Array:
        vectors = model.run("node_vectors", params, graph, None, key=key)
        users, items = batch.users.ravel(), unit(vectors[graph.n_users :])
        queries = unit(vectors[users]) / self.config.temperature
        _, degrees = graph.history.blocks.spans(users)
        positives = jnp.sum(queries * graph.history.rows_times(users, items), axis=1)
        partition = self.config.negative_weight * summed_logsumexp(
            queries.reshape(*batch.users.shape, -1), items[batch.negatives]
        )
        return (partition - jnp.sum(positives / jnp.maximum(degrees, 1))) / len(users)


def build(name: str, config: Settings, pairs: Pairs) -> Objective:
    return imported(getattr(config, "kind", None) or OBJECTIVES[name].kind).of(config, pairs)


def has_every_item(pairs: Pairs) -> np.ndarray:
    """The users whom training skips, as they have no negative."""
    return user_degrees(pairs) == pairs.shape[1]


def _trainable_users(pairs: Pairs, config: ObjectiveConfig) -> Weighted:
    degrees = np.where(has_every_item(pairs), 0, user_degrees(pairs))
    if not degrees.any():
        raise InputError("Every user has every item, so there is nothing to learn.")
    return Weighted.by_degree(degrees, config.user_exponent)
