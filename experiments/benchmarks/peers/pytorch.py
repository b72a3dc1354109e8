"""NGCF in PyTorch, tuned by hand: CSR products both ways, fused Adam, and only the batch's rows
normalised and concatenated. The mathematics is that of the `authors` recipe.
"""

from typing import Any

import numpy as np
import scipy.sparse
import torch
from torch.nn import functional

from experiments.benchmarks import protocol
from experiments.benchmarks.peers import bpr


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: torch.Tensor, transposed: torch.Tensor, x: torch.Tensor) -> Any:
        ctx.transposed = transposed
        return matrix @ x

    @staticmethod
    def backward(ctx: Any, cotangent: torch.Tensor) -> Any:
        return None, None, ctx.transposed @ cotangent


class _NGCF(torch.nn.Module):
    def __init__(self, train: scipy.sparse.sparray, device: str) -> None:
        super().__init__()
        nodes, width = sum(train.shape), protocol.WIDTH
        looped = bpr.adjacency(train) + scipy.sparse.identity(nodes)
        mean = scipy.sparse.diags(1 / np.asarray(looped.sum(1)).ravel()) @ looped
        self.matrices = bpr.to_csr(mean, device), bpr.to_csr(mean.T, device)
        self.table = torch.nn.Parameter(torch.nn.init.xavier_uniform_(torch.empty(nodes, width)))
        self.w1, self.w2 = (
            torch.nn.ModuleList(torch.nn.Linear(width, width) for _ in range(protocol.LAYERS))
            for _ in range(2)
        )

    def forward(self, nodes: torch.Tensor) -> torch.Tensor:
        own = self.table
        outputs = [own[nodes]]
        for w1, w2 in zip(self.w1, self.w2, strict=True):
            gathered = _Product.apply(*self.matrices, own)
            summed = functional.leaky_relu_(w1(gathered), 0.2)
            crossed = functional.leaky_relu_(w2(gathered * own), 0.2)
            own = functional.dropout(summed + crossed, protocol.DROPOUT)
            outputs.append(functional.normalize(own[nodes]))
        return torch.cat(outputs, 1)


def graph(train: scipy.sparse.sparray, test: scipy.sparse.sparray, device: str) -> dict:
    model = _NGCF(train, device).to(device)
    return {"ngcf_step": bpr.step_seconds(model, model, train, device)}
