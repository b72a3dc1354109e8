"""Ways to embed the users, or the items. Each module maps a `Side` to vectors [n, width]."""

from typing import NamedTuple

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from ngcf_jax.models.configs import Combination, EmbeddingConfig, HistoryConfig
from ngcf_jax.ops.sparse import SparseMatrix, as_operand


class Side(NamedTuple):
    """Some users, or some items, and what is known of them."""

    history: SparseMatrix  # [all on this side, all on the other]
    rows: Array | None  # [n], or None for all.
    partners: Array | None = None  # [n] in training: the entry that each row may omit, or -1.
    trained: int | None = None  # If these users are new, and have no ID: how many were trained.


def select(table: Array, rows: Array | None) -> Array:
    """The given rows, or all."""
    return table if rows is None else table[rows]


def left_out_users(history: SparseMatrix, users: Array, items: Array) -> Array:
    """The user that each of a training batch's `items` [b, c] leaves out of its history, or -1.

    A positive loses the user who is being predicted, and a negative loses an arbitrary one.
    Otherwise only positives would ever have an empty history, and a model would learn to recommend
    the items that nobody has.
    """
    columns = history.transposed
    starts, lengths = columns.spans(items)
    anyone = columns.column_at(starts + (users + items[:, 0])[:, None] % jnp.maximum(lengths, 1))
    return jnp.where(lengths > 0, anyone, -1).at[:, 0].set(users)


def mf_tables(pretrained: dict[str, dict], n_users: int) -> dict[str, dict] | None:
    """The parameters of an `IdEmbedding` for each side, if the one pre-trained model is MF."""
    if list(pretrained) != ["mf"]:
        return None
    users, items = jnp.split(pretrained["mf"]["embeddings"], [n_users])
    return {"users": {"embeddings": users}, "items": {"embeddings": items}}


def initializer(config: EmbeddingConfig) -> nn.initializers.Initializer:
    std = config.embedding_std
    return nn.initializers.normal(std) if std else nn.initializers.xavier_uniform()


class IdEmbedding(nn.Module):
    """p_u: a row of a table."""

    config: EmbeddingConfig

    @nn.compact
    def __call__(self, side: Side) -> Array:
        return _own_rows(self, side, initializer(self.config), self.config.embedding_size)


class Bias(nn.Module):
    """One number for each id."""

    @nn.compact
    def __call__(self, side: Side) -> Array:
        return _own_rows(self, side, nn.initializers.zeros, 1)


def _own_rows(
    module: nn.Module, side: Side, init: nn.initializers.Initializer, width: int
) -> Array:
    shape = (side.history.shape[0], width)
    if side.trained is not None:
        return jnp.zeros(shape)
    return select(module.param("embeddings", init, shape), side.rows)


class HistoryEmbedding(nn.Module):
    """m_u = |R_u|^-exponent Σ M_j over the history R_u. It is 0 for an empty history.

    With exponent 0 this is a linear layer on the binary row, which is never made dense.
    """

    config: HistoryConfig
    exponent: float = 0.5
    width: int | None = None

    @nn.compact
    def __call__(self, side: Side) -> Array:
        shape = (side.history.shape[1], self.width or self.config.embedding_size)
        table = self.param("embeddings", initializer(self.config), shape)
        total = side.history.rows_times(side.rows, table)
        _, length = side.history.blocks.spans(select(jnp.arange(side.history.shape[0]), side.rows))
        if self.config.leave_out and side.partners is not None:
            present, own = side.partners >= 0, as_operand(table[side.partners])
            total, length = total - present[:, None] * own, length - present
        return total * jnp.maximum(length, 1)[:, None] ** -float(self.exponent)


class DualEmbedding(nn.Module):
    """v_u = g(p_u, m_u)."""

    config: HistoryConfig
    combination: Combination

    @nn.compact
    def __call__(self, side: Side) -> Array:
        own = IdEmbedding(self.config, name="id")(side)
        history = HistoryEmbedding(self.config, name="history")(side)
        match self.combination:
            case "sum":
                return own + history
            case "mean":
                return (own + history) / 2
            case "concat":
                return jnp.concatenate([own, history], axis=1)
            case "attention":
                both = jnp.stack([own, history])
                hidden = nn.relu(nn.Dense(self.config.embedding_size, name="attention")(both))
                logits = nn.Dense(1, use_bias=False, name="attention_output")(hidden)
                return jnp.sum(nn.softmax(logits, axis=0) * both, axis=0)


class RowNetwork(nn.Module):
    """A ReLU network on the binary row. Its first layer is linear unless `relu_first`."""

    config: HistoryConfig
    sizes: tuple[int, ...]
    relu_first: bool = False

    @nn.compact
    def __call__(self, side: Side) -> Array:
        x = HistoryEmbedding(self.config, 0, self.sizes[0], name="layer_1")(side)
        x += self.param("bias", nn.initializers.zeros, x.shape[1:])
        return relu_layers(nn.relu(x) if self.relu_first else x, self.sizes[1:])


def relu_layers(x: Array, sizes: tuple[int, ...]) -> Array:
    """The layers after a network's first. Call it from a compact method."""
    for depth, size in enumerate(sizes, start=2):
        x = nn.relu(dense(size, f"layer_{depth}")(x))
    return x


def dense(size: int, name: str | None = None, use_bias: bool = True) -> nn.Dense:
    return nn.Dense(size, use_bias, kernel_init=nn.initializers.xavier_uniform(), name=name)
