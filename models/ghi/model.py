"""GHI: Graphormer over Conditioned Hypergraph Incidence (Du et al., arXiv:2605.22228v1).

Equation numbers are the paper's, and `card.toml` lists what it leaves open.

    h  token states H, packed (T, D)      c, a  sentence and aspect anchors (B, D)
    z  hyperedge states Z (B, E, D)       base  shared prototypes P⁰ (M, D)

Shapes: B items, N tokens, T tokens of the whole batch, E hyperedges (M adaptive), D width.
"""

import torch
from torch import Tensor, nn

from absa_bench.models.ghi.attention import Graphormer, IncidenceAttention
from absa_bench.models.ghi.config import GHIConfig
from absa_bench.models.ghi.incidence import EDGE_TYPES, STATIC_EDGES, AdaptiveIncidence, Hypergraph, static_hypergraph
from absa_bench.nn import Batch, Encoder, Model
from absa_bench.nn.layers import SelfAttention, look_up, mlp
from absa_bench.nn.rows import Rows


class GHI(Model):
    needs_parse = True
    config_class = GHIConfig
    config: GHIConfig

    def __init__(self, config: GHIConfig) -> None:
        super().__init__(config)
        self.encoder = Encoder(config.encoder)
        width, heads = self.encoder.width, self.encoder.heads
        self.base = nn.Parameter(torch.randn(config.adaptive_edges, width)) if config.adaptive_edges else None
        self.layers = nn.ModuleList(Reasoning(width, heads, config) for _ in range(config.layers))
        # The readouts come before the last layer's fusion, so that one could never get a gradient.
        self.fusions = nn.ModuleList(Fusion(width, config) for _ in range(config.layers - 1))
        self.local_norm, self.global_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.classify = nn.Sequential(nn.Dropout(config.dropout), nn.Linear(2 * width, config.classes))

    def forward(self, batch: Batch) -> Tensor:
        h_loc, h_glob, _ = self.reason(batch)
        readouts = [self.local_norm(batch.aspect.mean(h_loc)), self.global_norm(batch.aspect.mean(h_glob))]
        logits: Tensor = self.classify(torch.cat(readouts, dim=-1))  # Section 2.5
        return logits

    def explain(self, batch: Batch) -> dict[str, Tensor]:
        """The last layer's incidences, (B, N, E), for Figures 4 and 5."""
        *_, graph = self.reason(batch)
        return {"soft_incidence": graph.soft, "hard_incidence": graph.hard}

    def reason(self, batch: Batch) -> tuple[Tensor, Tensor, Hypergraph]:
        """The last layer's H_loc and H_glob, for the aspect's tokens alone, and its hypergraph."""
        sentence, aspect = batch.sentence, batch.aspect
        h = self.encoder.encode(batch).tokens  # Eq. 1
        c, a = sentence.mean(h), aspect.mean(aspect.take(h, sentence))
        static = static_hypergraph(batch, self.config.radius, self.config.hops)
        for layer, fusion in zip(self.layers, self.fusions, strict=False):
            h_loc, h_glob, _ = layer(h, c, a, self.base, static, sentence, rows=sentence)
            h, c, a = fusion(h_loc, h_glob, c, a, batch)
        h_loc, h_glob, graph = self.layers[-1](h, c, a, self.base, static, sentence, rows=aspect)
        return h_loc, h_glob, graph


class Reasoning(nn.Module):
    """A layer up to Eq. 6: H -> H_loc and H_glob, for the tokens in `rows`."""

    def __init__(self, width: int, heads: int, config: GHIConfig) -> None:
        super().__init__()
        self.config = config
        self.local_norm = nn.LayerNorm(width)
        self.local_attention = SelfAttention(width, heads, config.dropout)
        self.adaptive = AdaptiveIncidence(width, config.adaptive_edges) if config.adaptive_edges else None
        self.edge_pool = EdgePool(width) if config.hyperedge_nodes or config.incidence_attention else None
        self.w_t, self.w_o = nn.Linear(width, width), nn.Linear(width, width)
        self.incidence = IncidenceAttention(width, heads, config.dropout) if config.incidence_attention else None
        self.graphormer = Graphormer(width, heads, config)
        self.drop = nn.Dropout(config.dropout)

    def forward(
        self, h: Tensor, c: Tensor, a: Tensor, base: Tensor | None, graph: Hypergraph, sentence: Rows, rows: Rows
    ) -> tuple[Tensor, Tensor, Hypergraph]:
        position = torch.arange(sentence.shape[1], device=h.device)
        near = (position[:, None] - position).abs() <= self.config.window
        h = h + self.drop(self.local_attention(self.local_norm(h), sentence, near))  # H̃
        padded, prototypes = sentence.pad(h), None
        if self.adaptive:
            weights, prototypes = self.adaptive(padded, sentence.mask, c, a, base)  # Eq. 2
            graph = graph.with_adaptive(weights, sentence.mask, self.config.top_k)
        pooled = graph.alpha.mT @ padded  # Σ_i α_ij H̃_i, (B, E, D)
        z = self.edge_pool(pooled, graph.types, prototypes) if self.edge_pool else None  # Eq. 3

        # HGRefine, Eqs. 15 and 17. Weighted means commute with affine maps, so both act on E rows, not N.
        refined = rows.pack(graph.beta @ self.w_o(self.w_t(pooled)))
        h_rows = rows.take(h, sentence)
        h_loc = h_rows + self.drop(refined)  # Eq. 4
        if self.incidence:
            h_loc = h_loc + self.drop(self.incidence(h_rows, rows, z, graph))
        h_glob = h_rows + self.drop(self.graphormer(h, sentence, rows, z, graph))  # Eqs. 5-6
        return h_loc, h_glob, graph


class EdgePool(nn.Module):
    """Eq. 3: Z_j = LN(W_z Σ_i α_ij H̃_i + τ[type(j)] + P_j), where P_j is zero for a static hyperedge."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.w_z = nn.Linear(width, width)
        self.tau = nn.Parameter(0.02 * torch.randn(EDGE_TYPES, width))
        self.norm = nn.LayerNorm(width)

    def forward(self, pooled: Tensor, types: Tensor, prototypes: Tensor | None) -> Tensor:
        priors = 0 if prototypes is None else nn.functional.pad(prototypes, (0, 0, STATIC_EDGES, 0))
        z: Tensor = self.norm(self.w_z(pooled) + look_up(self.tau, types) + priors)
        return z


class Fusion(nn.Module):
    """The rest of a layer: H_loc and H_glob -> the next layer's H, c and a."""

    def __init__(self, width: int, config: GHIConfig) -> None:
        super().__init__()
        self.gate = mlp(4 * width, width, width)
        self.feed_forward = nn.Sequential(nn.LayerNorm(width), mlp(width, 4 * width, width))
        self.update_c = AnchorUpdate(width, config.dropout) if config.adaptive_edges else None
        self.update_a = AnchorUpdate(width, config.dropout) if config.adaptive_edges else None
        self.drop = nn.Dropout(config.dropout)

    def forward(
        self, h_loc: Tensor, h_glob: Tensor, c: Tensor, a: Tensor, batch: Batch
    ) -> tuple[Tensor, Tensor, Tensor]:
        sentence, aspect = batch.sentence, batch.aspect
        anchors = sentence.spread(torch.cat([c, a], dim=-1))  # (T, 2D)
        gate = self.gate(torch.cat([h_glob, h_loc, anchors], dim=-1)).float().sigmoid()
        u = gate * h_glob + (1 - gate) * h_loc  # Eq. 7
        h = u + self.drop(self.feed_forward(u))
        if self.update_c and self.update_a:  # both from the old anchors
            c, a = (self.update_c(c, a, sentence.mean(h)), self.update_a(a, c, aspect.mean(aspect.take(h, sentence))))
        return h, c, a


class AnchorUpdate(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.gate = nn.Linear(3 * width, width)
        self.change = mlp(3 * width, width, width)
        self.drop = nn.Dropout(dropout)

    def forward(self, anchor: Tensor, other: Tensor, pooled: Tensor) -> Tensor:
        u = torch.cat([anchor, other, pooled], dim=-1)  # Eqs. 22-23
        updated: Tensor = anchor + self.drop(self.gate(u).sigmoid() * self.change(u))  # Eqs. 24-25
        return updated
