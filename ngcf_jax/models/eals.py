"""eALS (He et al., SIGIR 2016): matrix factorisation over all entries, one coordinate at a time.

    Σ_observed (1 - p_u · q_i)² + Σ_missing c_i (p_u · q_i)² + λ (|P|² + |Q|²)

where c_i = c0 f_i^α / Σ_j f_j^α, and f_i is item i's number of users.
"""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array, lax

from ngcf_jax.models.base import Params
from ngcf_jax.models.configs import EALSConfig
from ngcf_jax.models.graph import Graph
from ngcf_jax.models.mf import MF
from ngcf_jax.ops.blocks import RowBlocks


class EALS(MF):
    config: EALSConfig

    @nn.nowrap
    def sweep(self, params: Params, graph: Graph) -> tuple[Params, Array]:
        config, history = self.config, graph.history
        counts = history.transposed.lengths()
        popularity = counts.astype(jnp.float32) ** config.popularity_exponent
        c, ones = config.missing_weight * popularity / popularity.sum(), jnp.ones(graph.n_users)
        p, q = jnp.split(params["embeddings"].T, [graph.n_users], axis=1)
        with jax.default_matmul_precision("highest"):
            p, _ = _solve_side(history.blocks, p, q, ones, c, config.ridge)
            q, error = _solve_side(history.transposed, q, p, c, ones, config.ridge)
        embeddings = jnp.concatenate([p, q], axis=1).T
        loss = error + config.ridge * jnp.sum(embeddings**2)
        return {"embeddings": embeddings}, loss / counts.sum()


def _solve_side(
    pairs: RowBlocks, own: Array, other: Array, own_weights: Array, weights: Array, ridge: float
) -> tuple[Array, Array]:
    """Minimises over each factor of `own` [factors, rows] in turn, and gives the squared error.

    A missing entry weighs own_weights[row] × weights[column]. All entries are counted as missing
    through a small Gram matrix, and the observed ones are then corrected for.
    """
    rows, columns = (part.ravel() for part in pairs.coordinates())
    observed = pairs.entries.values.ravel()  # 0 on padding.
    excess = observed * (1 - own_weights[rows] * weights[columns])
    gram = (other * weights) @ other.T

    def per_row(values: Array) -> Array:
        return jax.ops.segment_sum(values, rows, own.shape[1])

    def update(f: Array, carry: tuple[Array, Array]) -> tuple[Array, Array]:
        own, scores = carry
        theirs = other[f][columns]
        slope = per_row((excess * scores - observed) * theirs) + own_weights * (gram[f] @ own)
        curvature = per_row(excess * theirs**2) + own_weights * gram[f, f]
        change = -(slope + ridge * own[f]) / (curvature + ridge)
        return own.at[f].add(change), scores + change[rows] * theirs

    def add_factor(f: Array, scores: Array) -> Array:
        return scores + own[f][rows] * other[f][columns]

    scores = lax.fori_loop(0, len(own), add_factor, jnp.zeros_like(observed))
    own, scores = lax.fori_loop(0, len(own), update, (own, scores))
    as_if_missing = jnp.sum(gram * ((own * own_weights) @ own.T))
    return own, as_if_missing + jnp.sum(observed * (1 - 2 * scores) + excess * scores**2)
