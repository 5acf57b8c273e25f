"""DualGCN's graphs and layers, which DAGCN and MambaForGCN took over.

Shapes: B items, N tokens, T tokens of the whole batch (packed), D width. A graph is float32, and zero on padding.
"""

import torch
from torch import Tensor, nn

from absa_bench.nn.batch import Batch
from absa_bench.nn.layers import MASKED
from absa_bench.nn.rows import Rows


def syntactic_adjacency(batch: Batch) -> Tensor:
    """A = P + Pᵀ + I on words, from the parser's arc probabilities P, passed on to subwords: (B, N, N)."""
    identity = torch.eye(batch.arcs.shape[1], device=batch.device)
    arcs = batch.arcs * (1 - identity)
    return batch.to_subwords(arcs + arcs.mT + identity)


def semantic_graph(queries: Tensor, keys: Tensor, mask: Tensor, drop: nn.Module) -> Tensor:
    """S = Dropout(softmax(QKᵀ/√D)), with its diagonal then set to 1: Q (B, N, D), Kᵀ (B, D, N) -> (B, N, N)."""
    scores = (queries @ keys).float() * queries.shape[-1] ** -0.5
    s: Tensor = drop((scores + ~mask[:, None, :] * MASKED).softmax(-1))
    s = s.masked_fill(torch.eye(mask.shape[1], dtype=torch.bool, device=mask.device), 1)
    return s * (mask[:, :, None] & mask[:, None, :])


def convolve(w: nn.Module, graph: Tensor, h: Tensor, sentence: Rows, rows: Rows) -> Tensor:
    """ReLU((W Σ_j G_ij H_j + b) / (1 + Σ_j G_ij)), for the tokens i in `rows`. H is packed as `sentence`."""
    summed: Tensor = w(rows.pack(graph @ sentence.pad(h)))
    return (summed / rows.pack(1 + graph.sum(-1, keepdim=True))).relu()


def exchange(own: Tensor, m: Tensor, other: Tensor, sentence: Rows, rows: Rows) -> Tensor:
    """The biaffine exchange softmax(own M otherᵀ) other, for the tokens in `rows`. Both are packed as `sentence`."""
    other = sentence.pad(other)
    scores = (rows.pad(rows.take(own, sentence) @ m) @ other.mT).float()
    return rows.pack((scores + ~sentence.mask[:, None, :] * MASKED).softmax(-1) @ other)
