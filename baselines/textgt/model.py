"""TextGT (Yin and Zhong, AAAI 2024), after the authors' released code. `card.toml` lists the departures.

Shapes: B items, N tokens, T tokens of the whole batch (packed), D width.
"""

import math

import torch
from torch import Tensor, nn

from absa_bench.baselines.textgt.config import TextGTConfig
from absa_bench.baselines.textgt.edges import Edges, typed_edges
from absa_bench.nn import Batch, Encoder, Model
from absa_bench.nn.layers import MASKED, Attention
from absa_bench.nn.model import is_pretrained
from absa_bench.nn.rows import Rows
from absa_bench.nn.word_encoder import WordEncoder


class TextGT(Model):
    needs_parse = True
    config_class = TextGTConfig
    config: TextGTConfig
    class_weights: Tensor | None

    def __init__(self, config: TextGTConfig) -> None:
        super().__init__(config)
        self.encoder: Encoder | WordEncoder
        self.input_drop: nn.Module | None = None
        if config.encoder and config.encoder.vectors:
            self.encoder = WordEncoder(
                config, lstm_width=config.lstm_width, position_width=60, farthest=9, input_dropout=config.input_dropout
            )
        else:
            self.encoder = Encoder(config.encoder, pooler=True)
            self.input_drop = nn.Dropout(config.input_dropout)
        width = config.width or config.heads * math.ceil(self.encoder.width / config.heads)
        self.project = nn.Linear(self.encoder.width, width)
        self.relations = nn.Embedding(len(config.relations) + 1, config.relation_width)  # the last is SELF
        self.blocks = nn.ModuleList(Block(width, config) for _ in range(config.layers))
        self.classify = nn.Linear(width + (self.encoder.width if self.input_drop else 0), config.classes)
        weights = 1 / torch.tensor(config.class_counts).clamp(min=1) if config.class_weights else None
        self.register_buffer("class_weights", weights, persistent=False)

    def forward(self, batch: Batch) -> Tensor:
        sentence, aspect = batch.sentence, batch.aspect
        edges = typed_edges(batch, self_label=len(self.config.relations))
        encoding = self.encoder.encode(batch)
        tokens, pooled = encoding.tokens, []
        if self.input_drop:  # word vectors bring their own dropout, and have no pooler
            tokens, pooled = self.input_drop(tokens), [self.input_drop(encoding.pooled).float()]
        h = self.project(tokens).float()
        for block in self.blocks:
            h = block(h, edges, self.relations.weight, sentence, aspect if block is self.blocks[-1] else sentence)
        logits: Tensor = self.classify(torch.cat([aspect.mean(h), *pooled], dim=-1))
        return logits

    def loss(self, batch: Batch, labels: Tensor) -> Tensor:
        return nn.functional.cross_entropy(self(batch).float(), labels, self.class_weights)

    def rate_and_decay(self, name: str, parameter: Tensor) -> tuple[float, float]:
        """The head has a decay of its own, which can reach its normalisation gains."""
        config, (lr, decay) = self.config, super().rate_and_decay(name, parameter)
        if is_pretrained(name):
            return lr, decay
        decayed = parameter.ndim > 1 or config.decay_biases or (config.decay_head_gains and name.endswith(".weight"))
        head_decay = config.weight_decay if config.head_weight_decay is None else config.head_weight_decay
        return lr, head_decay if decayed else 0.0


class Block(nn.Module):
    """The graph view, then the sequence view: H -> the next H, for the tokens in `rows`."""

    def __init__(self, width: int, config: TextGTConfig) -> None:
        super().__init__()
        self.w_e = nn.Linear(config.relation_width, width)
        self.graph_mlp = nn.Sequential(nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))
        self.attention = (
            UniformAttention(width, config.heads, config.attention_dropout)
            if config.uniform_attention
            else SentenceAttention(width, config.heads, config.attention_dropout)
        )
        self.feed_forward = nn.Sequential(
            nn.Linear(width, 2 * width), nn.ReLU(), nn.Dropout(config.dropout), nn.Linear(2 * width, width)
        )
        self.graph_norm, self.attention_norm, self.output_norm = (nn.LayerNorm(width) for _ in range(3))
        self.drop = nn.Dropout(config.dropout)

    def forward(self, h: Tensor, edges: Edges, relations: Tensor, sentence: Rows, rows: Rows) -> Tensor:
        z = edges.aggregate(h, self.w_e(relations).float())  # W_e acts once on each label, not on each edge
        g = self.drop(self.graph_norm(self.graph_mlp(z).float()).relu())  # TextGINConv
        t = self.attention_norm(rows.take(g, sentence) + self.drop(self.attention(g, sentence, rows)))
        o: Tensor = self.output_norm(t + self.drop(self.feed_forward(t)))
        return rows.take(h, sentence) + o


class SentenceAttention(Attention):
    """The tokens in `rows` attend to their sentence."""

    def forward(self, g: Tensor, sentence: Rows, rows: Rows) -> Tensor:
        queries, keys = rows.pad(self.query(rows.take(g, sentence))), sentence.pad(self.key(g))
        weights = self.weights(queries, keys, ~sentence.mask[:, None, None, :] * MASKED)
        return self.mix(weights, sentence.pad(self.value(g)), rows)


class UniformAttention(Attention):
    """Each head averages the sentence, under its own dropout."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__(width, heads, dropout)
        del self.query, self.key

    def forward(self, g: Tensor, sentence: Rows, rows: Rows) -> Tensor:
        shares = sentence.mask / sentence.mask.sum(1, keepdim=True)
        weights = self.dropout(shares[:, None, None, :].expand(-1, self.heads, rows.shape[1], -1))
        return self.mix(weights, sentence.pad(self.value(g)), rows)
