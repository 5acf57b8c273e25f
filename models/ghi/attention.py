"""GHI's two attentions over the hypergraph. Both answer only for the tokens in `rows`.

Shapes: B items, N tokens, E hyperedges, H heads, D width, T packed tokens.
"""

import torch
from torch import Tensor, nn

from absa_bench.models.ghi.config import GHIConfig
from absa_bench.models.ghi.incidence import EDGE_TYPES, EPSILON, FEATURES, UNREACHABLE, Hypergraph
from absa_bench.nn.layers import MASKED, Attention, look_up
from absa_bench.nn.rows import Rows


class IncidenceAttention(Attention):
    """IncAttn: tokens attend to hyperedges."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__(width, heads, dropout)
        self.relation_bias = nn.Linear(FEATURES, heads)
        self.gate = nn.Linear(FEATURES, 1)

    def forward(self, h: Tensor, rows: Rows, z: Tensor, graph: Hypergraph) -> Tensor:
        """H̃ (T, D) and Z (B, E, D) -> q (T, D)"""
        phi = graph.features()
        bias = self.relation_bias(phi).permute(0, 3, 1, 2) + (graph.soft + EPSILON).log()[:, None]
        weights = self.weights(rows.pad(self.query(h)), self.key(z), bias)  # Eqs. 18-19, (B, H, N, E)
        gamma = self.gate(phi).sigmoid().permute(0, 3, 1, 2)  # Eq. 20, (B, 1, N, E)
        message = self.mix(weights * gamma, self.value(z), rows)  # Eq. 21
        return message * rows.pack(graph.soft.sum(-1, keepdim=True) > 0)  # none from outside all hyperedges


class StructuralBias(nn.Module):
    """𝓑 of Eq. 5: for each head, a scalar for the length of the path and one for the kind of key."""

    def __init__(self, heads: int, hyperedge_nodes: bool = True, std: float = 0.02) -> None:
        super().__init__()
        self.by_path = nn.Parameter(std * torch.randn(UNREACHABLE + 1, heads))
        # A token, then the edge types. Among tokens alone it would cancel in the softmax.
        self.by_kind = nn.Parameter(std * torch.randn(1 + EDGE_TYPES, heads)) if hyperedge_nodes else None

    def forward(self, graph: Hypergraph) -> Tensor:
        """(B, H, N, N + E)"""
        tokens = graph.hard.shape[1]
        kinds = nn.functional.pad(1 + graph.types, (tokens, 0))
        paths = graph.path_buckets()[:, :tokens, :, None] == torch.arange(len(self.by_path), device=kinds.device)
        # A product with one-hot rows has a far cheaper backward pass than indexing.
        bias = paths.float() @ self.by_path
        return (bias if self.by_kind is None else bias + look_up(self.by_kind, kinds)).permute(0, 3, 1, 2)


class Graphormer(Attention):
    """GraphormerAttn(LN([H̃; Z]), 𝓑) of Eq. 5. Hyperedges ask no queries, as nothing reads Z^{ℓ+1} (Eq. 6)."""

    def __init__(self, width: int, heads: int, config: GHIConfig) -> None:
        super().__init__(width, heads, config.dropout)
        self.norm = nn.LayerNorm(width)
        self.structure = (
            StructuralBias(heads, config.hyperedge_nodes, config.bias_std) if config.structural_bias else None
        )
        self.hyperedge_nodes = config.hyperedge_nodes

    def forward(self, h: Tensor, sentence: Rows, rows: Rows, z: Tensor | None, graph: Hypergraph) -> Tensor:
        """H̃ of the whole sentence and Z (B, E, D) -> (T, D)"""
        h = self.norm(h)
        keys, values, visible = sentence.pad(self.key(h)), sentence.pad(self.value(h)), sentence.mask
        if self.hyperedge_nodes:
            nodes = self.norm(z)
            keys, values = torch.cat([keys, self.key(nodes)], 1), torch.cat([values, self.value(nodes)], 1)
            visible = nn.functional.pad(visible, (0, nodes.shape[1]), value=True)
        bias = ~visible[:, None, None, :] * MASKED
        if self.structure:
            bias = bias + self.structure(graph)[..., : keys.shape[1]]
        queries = rows.pad(self.query(rows.take(h, sentence)))
        return self.mix(self.weights(queries, keys, bias), values, rows)
