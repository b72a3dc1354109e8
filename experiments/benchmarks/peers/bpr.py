"""The training step that the plain PyTorch peers share."""

from collections.abc import Callable

import scipy.sparse
import torch

from experiments.benchmarks import protocol

_STEPS = 4


def step_seconds(
    model: torch.nn.Module,
    vectors_of: Callable[[torch.Tensor], torch.Tensor],
    train: scipy.sparse.sparray,
    device: str,
) -> float:
    """One step of BPR with fused Adam. `vectors_of` gives the final vectors of some nodes."""
    optimizer = torch.optim.Adam(model.parameters(), protocol.LEARNING_RATE, fused=True)
    users, items = (torch.as_tensor(ids, device=device).long() for ids in train.nonzero())
    n_users, n_items = train.shape
    size = (protocol.BATCH_SIZE,)

    def steps() -> float:
        for _ in range(_STEPS):
            pairs = torch.randint(len(users), size, device=device)
            negatives = torch.randint(n_items, size, device=device)
            nodes = torch.cat([users[pairs], n_users + items[pairs], n_users + negatives])
            vectors = vectors_of(nodes)
            user, positive, negative = vectors.chunk(3)
            loss = torch.nn.functional.softplus((user * (negative - positive)).sum(1)).mean()
            loss = loss + protocol.L2 * vectors.square().sum() / (2 * protocol.BATCH_SIZE)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        return loss.item()

    return protocol.median_seconds(steps, repeats=3) / _STEPS


def adjacency(train: scipy.sparse.sparray) -> scipy.sparse.sparray:
    return scipy.sparse.bmat([[None, train], [train.T, None]], "csr", "float32")


def to_csr(matrix: scipy.sparse.sparray, device: str) -> torch.Tensor:
    matrix = matrix.tocsr().astype("float32").sorted_indices()
    parts = (torch.as_tensor(part) for part in (matrix.indptr, matrix.indices, matrix.data))
    return torch.sparse_csr_tensor(*parts, size=matrix.shape).to(device)
