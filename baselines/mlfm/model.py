"""MLFM (Jin et al., Engineering Applications of Artificial Intelligence, 2025), after the authors' released code.

This is a corrected MLFM: the release lays syntax over the wrong tokens. `card.toml` lists the departures.

    x  token states X, packed (T, D)      e     the label embedding of each token's word, packed (T, R)
                                          arcs  1 at [dependent, head], on subwords (B, N, N)

Shapes: B items, N tokens, T tokens of the whole batch, H heads, D width, R width of a label's embedding.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu, logsigmoid, selu

from absa_bench.baselines.mlfm.config import MLFMConfig
from absa_bench.nn import Batch, Encoder, Model
from absa_bench.nn.layers import MASKED, Attention
from absa_bench.nn.rows import Rows


class MLFM(Model):
    needs_parse = True
    config_class = MLFMConfig
    config: MLFMConfig

    def __init__(self, config: MLFMConfig) -> None:
        super().__init__(config)
        self.encoder = Encoder(config.encoder)
        inputs, width = self.encoder.width, config.width
        self.prepare = nn.Sequential(nn.LayerNorm(inputs), nn.Dropout(config.input_dropout), nn.Linear(inputs, width))
        self.relations = nn.Embedding(len(config.relations), config.relation_width, padding_idx=0)
        self.nodal = NodalAttention(width, config.relation_width)
        self.graphs = AttentionGraphs(config)
        self.w = nn.Linear(width, width)  # of both convolutions
        self.fuse = HierarchicalCrossAttention(config)
        self.classify = nn.Linear(width, config.classes)

    def forward(self, batch: Batch) -> Tensor:
        sentence, aspect = batch.sentence, batch.aspect
        x = self.prepare(self.encoder.encode(batch).tokens).float()
        e = self.relations(sentence.pack(batch.relations.gather(1, batch.word_index)))
        arcs = batch.to_subwords(batch.edges)
        mean_aspect = aspect.mean(aspect.take(x, sentence))  # ā, from before Aspect-NA

        x = self.nodal(x, e, arcs, batch)  # X′
        padded = sentence.pad(x)
        graphs = self.graphs(x, mean_aspect, e, arcs, sentence)
        g_sem, g_syn = (selu(self.w(sentence.pack(graph @ padded)).float()) for graph in graphs)
        logits: Tensor = self.classify(aspect.mean(self.fuse(g_sem, g_syn, sentence, aspect).relu()))
        return logits


class NodalAttention(nn.Module):
    """Aspect-NA: X -> X′. An aspect token attends to its word's dependents, and without any it stays as it is."""

    def __init__(self, width: int, relation_width: int) -> None:
        super().__init__()
        self.w_z = nn.Linear(width, width)
        self.u = nn.Linear(2 * width + relation_width, 1)
        self.w_m = nn.Linear(width + relation_width, width, bias=False)
        self.w_h = nn.Linear(2 * width, width, bias=False)

    def forward(self, x: Tensor, e: Tensor, arcs: Tensor, batch: Batch) -> Tensor:
        sentence, aspect, word = batch.sentence, batch.aspect, batch.word_index
        z = self.w_z(x).float()
        z_aspect = aspect.take(z, sentence)
        same_word = ((word[:, :, None] == word[:, None, :]) & batch.mask[:, None, :]).float()
        word_sizes = same_word.sum(-1, keepdim=True).clamp(min=1)  # padding belongs to no word
        z_word = sentence.pack(same_word @ sentence.pad(z)) / sentence.pack(word_sizes)
        words = torch.cat([z_word, e], dim=-1)  # [z̄_v ; e(v)], (T, D + R)

        # A word counts once, so its first token stands for it.
        first = same_word.tril(-1).sum(-1) == 0
        dependents = arcs.mT.bool() & aspect.mask[:, :, None] & first[:, None, :]  # (B, N, N)

        # uᵀ[Z_i ; z̄_v ; e(v)] is a term for i plus a term for v, so no pair has to be concatenated.
        u_i, u_v = self.u.weight.mT.tensor_split([z.shape[1]])
        scores = aspect.pad(z_aspect @ u_i).float() + sentence.pad(words @ u_v).mT + self.u.bias
        pi = (leaky_relu(scores) + ~dependents * MASKED).softmax(-1)
        m = self.w_m(aspect.pack(pi @ sentence.pad(words)))
        updated = sentence.take(self.w_h(torch.cat([m, z_aspect], dim=-1)), aspect)
        return torch.where(sentence.pack(dependents.any(-1, keepdim=True)), updated, x)


class AttentionGraphs(nn.Module):
    """The semantic and the syntactic graph, each averaged over its heads: (B, N, N). They differ in a bias."""

    def __init__(self, config: MLFMConfig) -> None:
        super().__init__()
        self.heads, width = config.heads, config.width
        self.q, self.k = nn.Linear(width, width), nn.Linear(width, width)
        self.t = nn.Linear(width, width // config.heads)
        self.b_0 = nn.Parameter(torch.zeros(1))
        self.r = nn.Linear(config.relation_width, config.heads, bias=False)  # the softmax would cancel a bias
        self.drop = nn.Dropout(config.attention_dropout)

    def forward(self, x: Tensor, mean_aspect: Tensor, e: Tensor, arcs: Tensor, sentence: Rows) -> list[Tensor]:
        q, k = (sentence.pad(w(x).unflatten(-1, (self.heads, -1))).transpose(1, 2) for w in (self.q, self.k))
        scores = (q @ k.mT).float() * q.shape[-1] ** -0.5 + ~sentence.mask[:, None, None, :] * MASKED
        semantic = ((self.t(mean_aspect)[:, None, None, :] @ k.mT).float() + self.b_0).tanh()  # (B, H, 1, N)
        syntactic = sentence.pad(self.r(e)).mT[..., None] * arcs[:, None]  # λ, (B, H, N, N)
        return [self.drop((scores + bias).softmax(-1)).mean(1) for bias in (semantic, syntactic)]


class HierarchicalCrossAttention(nn.Module):
    """AHCA: G¹ and G² -> one state for each aspect token. The last round has no other queries."""

    def __init__(self, config: MLFMConfig) -> None:
        super().__init__()
        width = config.width
        self.phi_1, self.phi_2 = nn.Linear(width, width), nn.Linear(width, width)
        self.mix_a, self.mix_b = Mix(width), Mix(width)
        self.norm_a, self.norm_b = nn.LayerNorm(width), nn.LayerNorm(width)
        self.attend_u, self.attend_v = (
            nn.ModuleList(CrossAttention(width, config.heads) for _ in range(config.rounds)) for _ in range(2)
        )
        self.drop = nn.Dropout(config.fusion_dropout)

    def forward(self, g_1: Tensor, g_2: Tensor, sentence: Rows, aspect: Rows) -> Tensor:
        queries = [sentence] * (len(self.attend_u) - 1) + [aspect]
        (attend_u, attend_v, rows), *later = zip(self.attend_u, self.attend_v, queries, strict=True)

        own_1, own_2 = rows.take(g_1, sentence), rows.take(g_2, sentence)
        refined = self.norm_a(own_1 + self.phi_1(own_1).relu()), self.norm_a(own_2 + self.phi_2(own_2).relu())
        joint = self.drop(self.mix_a(*refined))  # J
        u = self.norm_b(own_1 + attend_u(joint, rows, g_1, sentence))
        v = self.norm_b(own_2 + attend_v(joint, rows, g_2, sentence))

        for attend_u, attend_v, rows in later:
            y = attend_u(rows.take(v, sentence), rows, u, sentence)
            u, v = self.norm_b(y), self.norm_b(attend_v(y, rows, v, sentence))
        fused: Tensor = self.drop(self.mix_b(u, v))
        return fused


class CrossAttention(Attention):
    """Starts as `nn.MultiheadAttention` does, whose Xavier bound is that of Q, K and V stacked."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__(width, heads, dropout=0)
        for linear in (self.query, self.key, self.value):
            nn.init.xavier_uniform_(linear.weight, gain=0.5**0.5)
        for linear in (self.query, self.key, self.value, self.output):
            nn.init.zeros_(linear.bias)

    def forward(self, queries: Tensor, rows: Rows, memory: Tensor, sentence: Rows) -> Tensor:
        """`queries` are packed by `rows`, and `memory` by `sentence`."""
        hidden = ~sentence.mask[:, None, None, :] * MASKED
        weights = self.weights(rows.pad(self.query(queries)), sentence.pad(self.key(memory)), hidden)
        return self.mix(weights, sentence.pad(self.value(memory)), rows).float()


class Mix(nn.Module):
    """(σ(f(x)) x + σ(g(y)) y) / (σ(f(x)) + σ(g(y))) for each token."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.f, self.g = nn.Linear(width, 1), nn.Linear(width, 1)

    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        share = (logsigmoid(self.f(x).float()) - logsigmoid(self.g(y).float())).sigmoid()  # never 0 / 0
        return share * x + (1 - share) * y
