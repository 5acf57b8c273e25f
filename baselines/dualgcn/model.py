"""DualGCN (Li et al., ACL 2021), after the authors' released code. `card.toml` lists the departures.

    a  syntactic graph A (B, N, N)      u  states U on it, packed (T, D)
    s  semantic graph S (B, N, N)       v  states V on it

Shapes: B items, N tokens, T tokens of the whole batch, D width. Both graphs are float32, and zero on padding.
"""

import copy

import torch
from torch import Tensor, nn

from absa_bench.baselines.dualgcn.config import DualGCNConfig
from absa_bench.nn import Batch, Encoder, Model
from absa_bench.nn.graphs import convolve, exchange, semantic_graph, syntactic_adjacency
from absa_bench.nn.rows import Rows


class DualGCN(Model):
    needs_parse = True
    config_class = DualGCNConfig
    config: DualGCNConfig

    def __init__(self, config: DualGCNConfig) -> None:
        super().__init__(config)
        self.encoder = Encoder(config.encoder, pooler=True)
        width, half = self.encoder.width, self.encoder.width // 2
        self.norm = nn.LayerNorm(width)
        self.semantic = SemanticGraph(width, config.attention_dropout)
        inputs = [width] + [half] * (config.layers - 1)
        self.w_a = nn.ModuleList(nn.Linear(each, half) for each in inputs)
        self.w_s = nn.ModuleList(nn.Linear(each, half) for each in inputs)
        # All layers share M₁ and M₂.
        self.m_1, self.m_2 = (nn.Parameter(nn.init.xavier_uniform_(torch.empty(half, half))) for _ in range(2))
        self.input_drop, self.gcn_drop = nn.Dropout(config.input_dropout), nn.Dropout(config.gcn_dropout)
        self.classify = nn.Linear(2 * half + width, config.classes)

    def forward(self, batch: Batch) -> Tensor:
        return self.logits_and_graphs(batch)[0]

    def loss(self, batch: Batch, labels: Tensor) -> Tensor:
        logits, a, s = self.logits_and_graphs(batch)
        penalty = self.config.alpha * orthogonal_penalty(s) + self.config.beta * differential_penalty(a, s)
        return nn.functional.cross_entropy(logits.float(), labels) + penalty

    def logits_and_graphs(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        sentence, aspect = batch.sentence, batch.aspect
        encoding = self.encoder.encode(batch)
        u = v = x = self.input_drop(self.norm(encoding.tokens))
        a, s = syntactic_adjacency(batch), self.semantic(x, sentence)
        for depth, (w_a, w_s) in enumerate(zip(self.w_a, self.w_s, strict=True), 1):
            if depth > 1:
                u, v = self.gcn_drop(u), self.gcn_drop(v)
            u, v = convolve(w_a, a, u, sentence, sentence), convolve(w_s, s, v, sentence, sentence)
            rows = aspect if depth == self.config.layers else sentence  # only the aspect's are pooled
            u, v = exchange(u, self.m_1, v, sentence, rows), exchange(v, self.m_2, u, sentence, rows)
        features = [aspect.mean(v), aspect.mean(u), self.input_drop(encoding.pooled).float()]
        return self.classify(torch.cat(features, dim=-1)), a, s


class SemanticGraph(nn.Module):
    """X -> S, by one head of attention."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.query = nn.Linear(width, width)
        self.key = copy.deepcopy(self.query)  # they start equal, as released
        self.drop = nn.Dropout(dropout)

    def forward(self, x: Tensor, sentence: Rows) -> Tensor:
        return semantic_graph(sentence.pad(self.query(x)), sentence.pad(self.key(x)).mT, sentence.mask, self.drop)


def orthogonal_penalty(s: Tensor) -> Tensor:
    """‖SSᵀ without its diagonal‖ / B, with one norm over the whole batch."""
    with torch.autocast(s.device.type, enabled=False):
        overlap = s @ s.mT
    diagonal = torch.eye(s.shape[1], dtype=torch.bool, device=s.device)
    norm: Tensor = torch.linalg.vector_norm(overlap.masked_fill(diagonal, 0))
    return norm / len(s)


def differential_penalty(a: Tensor, s: Tensor) -> Tensor:
    """B / ‖S - A‖, with one norm over the whole batch."""
    norm: Tensor = torch.linalg.vector_norm(s - a)
    return len(s) / norm.clamp(min=1e-6)  # for a sentence of one token, both graphs are 1
