"""DAGCN (Wang et al., Findings of NAACL 2024), after the authors' released code. `card.toml` lists the departures.

    x  token states X, packed (T, D)      a  aspect-oriented graph A (B, N, N)      s  semantic graph S (B, N, N)

Shapes: B items, N tokens, T tokens of the whole batch, D width. Both graphs are float32, and zero on padding.
"""

import torch
from torch import Tensor, nn

from absa_bench.baselines.dagcn.config import DAGCNConfig
from absa_bench.nn import Batch, Encoder, Model
from absa_bench.nn.graphs import convolve, exchange, semantic_graph
from absa_bench.nn.layers import initialise_uniformly
from absa_bench.nn.rows import Rows
from absa_bench.nn.word_encoder import WordEncoder

# γ was tuned on batches of 16 that were padded to 100 positions, and κ grows with both.
KL_BATCH, KL_WIDTH = 16, 100
FROBENIUS_WEIGHT = 0.25


class DAGCN(Model):
    needs_parse = True
    config_class = DAGCNConfig
    config: DAGCNConfig

    def __init__(self, config: DAGCNConfig) -> None:
        super().__init__(config)
        on_vectors = bool(config.encoder and config.encoder.vectors)
        self.encoder: Encoder | WordEncoder
        if on_vectors:
            self.encoder = WordEncoder(
                config, lstm_width=config.lstm_width, signed=False, input_dropout=config.input_dropout
            )
            self.prepare = nn.Sequential()
        else:
            self.encoder = Encoder(config.encoder, pooler=True)
            self.prepare = nn.Sequential(nn.LayerNorm(self.encoder.width), nn.Dropout(config.input_dropout))
        width, half = self.encoder.width, self.encoder.width // 2
        self.graphs = Graphs(width, config)
        self.layers = nn.ModuleList(Layer(half if depth else width, half) for depth in range(config.layers))
        self.gcn_drop = nn.Dropout(config.gcn_dropout)
        self.pooled_drop = None if on_vectors else nn.Dropout(config.input_dropout)
        self.classify = nn.Linear(2 * half + (0 if on_vectors else width), config.classes)
        if on_vectors:
            initialise_uniformly(self)

    def forward(self, batch: Batch) -> Tensor:
        return self.logits_and_graphs(batch)[0]

    def loss(self, batch: Batch, labels: Tensor) -> Tensor:
        logits, a, s = self.logits_and_graphs(batch)
        if self.config.penalty == "kl":
            penalty = (-self.config.gamma * divergence(a, s, batch.mask)).exp()
        else:
            penalty = frobenius_penalty(a, s, batch.mask)
        return nn.functional.cross_entropy(logits.float(), labels) + penalty

    def logits_and_graphs(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        sentence, aspect = batch.sentence, batch.aspect
        encoding = self.encoder.encode(batch)
        u = v = x = self.prepare(encoding.tokens)
        a, s = self.graphs(x, batch)
        *inner, last = self.layers
        for layer in inner:
            u, v = map(self.gcn_drop, layer(u, v, a, s, sentence, rows=sentence))
        features = [aspect.mean(states) for states in last(u, v, a, s, sentence, rows=aspect)]
        if self.pooled_drop:
            features.append(self.pooled_drop(encoding.pooled).float())
        return self.classify(torch.cat(features, dim=-1)), a, s


class Graphs(nn.Module):
    """X -> A and S, which share their keys."""

    def __init__(self, width: int, config: DAGCNConfig) -> None:
        super().__init__()
        self.config = config
        self.q, self.k, self.r = nn.Linear(width, width), nn.Linear(width, width), nn.Linear(width, width, bias=False)
        self.b = nn.Parameter(torch.zeros(1))
        self.drop = nn.Dropout(config.attention_dropout)

    def forward(self, x: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        sentence, aspect, mask = batch.sentence, batch.aspect, batch.mask
        keys = sentence.pad(self.k(x)).mT  # (B, D, N)

        scores = (aspect.pad(self.r(aspect.take(x, sentence))) @ keys).float()
        f = torch.where(aspect.mask[:, :, None], (scores + self.b).sigmoid(), 0.5)
        a = aspect_graph(f, distances(batch), self.config.alpha, self.config.beta)

        s = semantic_graph(sentence.pad(self.q(x)), keys, mask, self.drop)
        return a * (mask[:, :, None] & mask[:, None, :]), s


def distances(batch: Batch) -> Tensor:
    """D, (B, N, N): 1 within a word and within the aspect, hops between the aspect and the rest, else infinite."""
    aspect, hops, word = batch.aspect_mask, batch.hops.clamp(min=1), batch.word_index
    from_aspect = torch.where(aspect[:, :, None], hops[:, None, :], torch.inf)
    return torch.minimum(from_aspect, from_aspect.mT).masked_fill(word[:, :, None] == word[:, None, :], 1)


def aspect_graph(f: Tensor, distance: Tensor, alpha: float, beta: float) -> Tensor:
    """A = F where F > β, and F exp(-αD) elsewhere."""
    return torch.where(f > beta, f, f * (-alpha * distance).exp())


class Layer(nn.Module):
    """A convolution on each graph, then the biaffine exchange: U and V -> U′ and V′, for the tokens in `rows`."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.w_a, self.w_s = nn.Linear(inputs, width), nn.Linear(inputs, width)
        self.m_1, self.m_2 = (nn.Parameter(nn.init.xavier_uniform_(torch.empty(width, width))) for _ in range(2))

    def forward(self, u: Tensor, v: Tensor, a: Tensor, s: Tensor, sentence: Rows, rows: Rows) -> tuple[Tensor, Tensor]:
        u, v = convolve(self.w_a, a, u, sentence, sentence), convolve(self.w_s, s, v, sentence, sentence)
        return exchange(u, self.m_1, v, sentence, rows), exchange(v, self.m_2, u, sentence, rows)


def divergence(a: Tensor, s: Tensor, mask: Tensor) -> Tensor:
    """κ = Σ_i KL(softmax(S_i) ‖ softmax(A_i)) over rows that zeros extend to KL_WIDTH, scaled to KL_BATCH items.

    A zero adds 1 to a softmax's denominator Z and nothing to S - A, so the zeros are counted and never built.
    """
    width = mask.sum(1, keepdim=True).clamp(min=KL_WIDTH)
    z_a, z_s = width + a.expm1().sum(-1), width + s.expm1().sum(-1)  # (B, N)
    by_row = (s.exp() * (s - a)).sum(-1) / z_s + (z_a / z_s).log()
    return by_row.sum() * KL_BATCH / len(mask)


def frobenius_penalty(a: Tensor, s: Tensor, mask: Tensor) -> Tensor:
    """‖ASᵀ - I‖ / B + B / ‖S - A‖, weighted. Each norm is over the whole batch."""
    with torch.autocast(a.device.type, enabled=False):
        overlap: Tensor = torch.linalg.vector_norm(a @ s.mT - mask.float().diag_embed())
    difference: Tensor = torch.linalg.vector_norm(s - a).clamp(min=1e-6)  # for one word, both graphs can be 1
    return FROBENIUS_WEIGHT * (overlap / len(mask) + len(mask) / difference)
