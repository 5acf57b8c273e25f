"""Parts that models share. Shapes: B items, H heads, Q queries, K keys, D width, T packed tokens."""

import torch
from torch import Tensor, nn

from absa_bench.nn.rows import Rows

MASKED = -1e9  # finite, so that a padded query with no key at all gives no NaN


def masked_mean(states: Tensor, mask: Tensor) -> Tensor:
    """(B, N, D), (B, N) -> (B, D)"""
    return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)


def look_up(table: Tensor, index: Tensor) -> Tensor:
    """`table[index]`, whose backward pass would sort on a GPU."""
    return table[index] if table.is_cpu else nn.functional.embedding(index, table)


def mlp(*widths: int) -> nn.Sequential:
    """Two affine maps around a GELU."""
    inputs, hidden, outputs = widths
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))


def initialise_uniformly(module: nn.Module) -> None:
    """Xavier-uniform matrices, and vectors in ±1/√length, as in DualGCN."""
    for parameter in module.parameters():
        if parameter.ndim > 1:
            nn.init.xavier_uniform_(parameter)
        else:
            nn.init.uniform_(parameter, -(len(parameter) ** -0.5), len(parameter) ** -0.5)


class Attention(nn.Module):
    """The weights and the two halves of multi-head attention. Subclasses say who attends to whom."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.output = (nn.Linear(width, width) for _ in range(4))
        self.dropout = nn.Dropout(dropout)

    def weights(self, queries: Tensor, keys: Tensor, bias: Tensor) -> Tensor:
        """softmax(QKᵀ/√d_k + bias): (B, Q, D), (B, K, D) -> (B, H, Q, K)"""
        queries, keys = self._split_heads(queries), self._split_heads(keys)
        scores = (queries * queries.shape[-1] ** -0.5) @ keys.mT
        weights: Tensor = self.dropout((scores.float() + bias).softmax(-1))
        return weights

    def mix(self, weights: Tensor, values: Tensor, rows: Rows) -> Tensor:
        """Weighted values with their heads joined and projected: (B, H, Q, K), (B, K, D) -> (T, D)"""
        mixed = (weights @ self._split_heads(values)).transpose(1, 2).flatten(2)
        output: Tensor = self.output(rows.pack(mixed))
        return output

    def _split_heads(self, states: Tensor) -> Tensor:
        return torch.unflatten(states, -1, (self.heads, -1)).transpose(1, 2)


class SelfAttention(Attention):
    def forward(self, states: Tensor, rows: Rows, allowed: Tensor | None = None) -> Tensor:
        """(T, D) -> (T, D). `allowed` (N, N) narrows the keys of each query."""
        visible = rows.mask[:, None, None, :] if allowed is None else rows.mask[:, None, None, :] & allowed
        queries, keys, values = (rows.pad(project(states)) for project in (self.query, self.key, self.value))
        return self.mix(self.weights(queries, keys, ~visible * MASKED), values, rows)
