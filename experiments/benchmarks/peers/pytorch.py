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
            own = functional.dropout(summed + crossed, protocol.DROPOUT, self.training)
            outputs.append(functional.normalize(own[nodes]))
        return torch.cat(outputs, 1)


def graph(train: scipy.sparse.sparray, test: scipy.sparse.sparray, device: str) -> dict:
    model = _NGCF(train, device).to(device)
    step = bpr.step_seconds(model, model, train, device)
    return {"ngcf_step": step, "evaluation": _evaluation_seconds(model.eval(), train, test, device)}


@torch.no_grad()
def _evaluation_seconds(
    model: _NGCF, train: scipy.sparse.sparray, test: scipy.sparse.sparray, device: str
) -> float:
    """Propagation, then recall and NDCG of every user's list, with no wait between blocks."""
    (n_users, n_items), size = train.shape, 256 if device == "cpu" else 4096
    blocks = [slice(start, start + size) for start in range(0, n_users, size)]

    def on_device(pairs: scipy.sparse.sparray) -> tuple[torch.Tensor, ...]:
        return tuple(torch.as_tensor(ids, device=device).long() for ids in pairs.nonzero())

    seen, (users, items) = [on_device(train[block]) for block in blocks], on_device(test)
    keys, counts = users * n_items + items, torch.bincount(users, minlength=n_users).clamp(min=1)
    gains = 1 / torch.log2(torch.arange(protocol.K, device=device) + 2)

    def evaluate() -> tuple[float, float]:
        vectors, lists = model(torch.arange(n_users + n_items, device=device)), []
        for block, pairs in zip(blocks, seen, strict=True):
            scores = vectors[:n_users][block] @ vectors[n_users:].T
            scores[pairs] = -torch.inf
            lists.append(scores.topk(protocol.K).indices)
        listed = torch.cat(lists) + n_items * torch.arange(n_users, device=device)[:, None]
        hits = torch.isin(listed, keys).float()
        ideal = gains.cumsum(0)[counts.clamp(max=protocol.K) - 1]
        return (hits.sum(1) / counts).mean().item(), (hits @ gains / ideal).mean().item()

    return protocol.median_seconds(evaluate, repeats=1)
