"""The user-item graph. Nodes are numbered users first, then items."""

import numpy as np
import scipy.sparse
from flax import struct
from jax.experimental.sparse import BCOO

from ngcf_jax.data.pairs import Pairs
from ngcf_jax.ops.sparse import SparseMatrix, to_bcoo


@struct.dataclass
class Graph:
    """All that a model knows of the data. It is always an argument, never a constant of jit."""

    history: SparseMatrix  # [users, items], ones
    laplacian: SparseMatrix | None  # [nodes, nodes], for the models that propagate

    @property
    def n_users(self) -> int:
        return self.history.shape[0]

    @property
    def n_items(self) -> int:
        return self.history.shape[1]


def symmetric_laplacian(pairs: Pairs) -> BCOO:
    """D^-1/2 A D^-1/2: the NGCF paper's equation 8."""
    edges = adjacency(pairs)
    scale = scipy.sparse.diags_array(np.maximum(edges.sum(axis=1), 1) ** -0.5)
    return to_bcoo(scale @ edges @ scale)


def mean_laplacian(pairs: Pairs) -> BCOO:
    """D^-1 A: the mean over a node's neighbours."""
    return _row_means(adjacency(pairs))


def looped_mean_laplacian(pairs: Pairs) -> BCOO:
    """D^-1 (A + I): the mean over a node and its neighbours, as in the NGCF authors' code."""
    loops = scipy.sparse.eye_array(sum(pairs.shape), dtype=np.float32)
    return _row_means(adjacency(pairs) + loops)


def _row_means(matrix: scipy.sparse.csr_array) -> BCOO:
    return to_bcoo(scipy.sparse.diags_array(1 / np.maximum(matrix.sum(axis=1), 1)) @ matrix)


def adjacency(pairs: Pairs) -> scipy.sparse.csr_array:
    return scipy.sparse.block_array([[None, pairs], [pairs.T, None]], format="csr")
