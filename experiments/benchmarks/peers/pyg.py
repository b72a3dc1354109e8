"""PyTorch Geometric's LightGCN at its fastest: a CSR adjacency that is normalised once."""

import numpy as np
import scipy.sparse
from torch_geometric.nn import LightGCN

from experiments.benchmarks import protocol
from experiments.benchmarks.peers import bpr


def graph(train: scipy.sparse.sparray, test: scipy.sparse.sparray, device: str) -> dict:
    adjacency = bpr.adjacency(train)
    scale = scipy.sparse.diags(np.maximum(np.asarray(adjacency.sum(1)).ravel(), 1) ** -0.5)
    laplacian = bpr.to_csr(scale @ adjacency @ scale, device)
    model = LightGCN(sum(train.shape), protocol.WIDTH, protocol.LAYERS, normalize=False).to(device)
    seconds = bpr.step_seconds(
        model, lambda nodes: model.get_embedding(laplacian)[nodes], train, device
    )
    return {"lightgcn_step": seconds}
