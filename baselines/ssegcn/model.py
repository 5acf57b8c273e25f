"""SSEGCN (Zhang et al., NAACL 2022), after the authors' released code. `card.toml` lists the departures.

Shapes: B items, N tokens, H heads, D the head's width.
"""

import copy

import torch
from torch import Tensor, nn

from absa_bench.baselines.ssegcn.config import SSEGCNConfig
from absa_bench.nn import Batch, Encoder, Model, masked_mean
from absa_bench.nn.layers import MASKED, Attention

WIDTH, HEADS = 100, 5


class SSEGCN(Model):
    needs_parse = True
    config_class = SSEGCNConfig

    def __init__(self, config: SSEGCNConfig) -> None:
        super().__init__(config)
        self.encoder = Encoder(config.encoder)
        self.prepare = nn.Sequential(
            nn.LayerNorm(self.encoder.width), nn.Dropout(config.input_dropout), nn.Linear(self.encoder.width, WIDTH)
        )
        self.attention = AspectAwareAttention(config.attention_dropout)
        self.w = nn.Linear(WIDTH, WIDTH)
        self.classify = nn.Linear(WIDTH, config.classes)

    def forward(self, batch: Batch) -> Tensor:
        x = batch.sentence.pad(self.prepare(self.encoder.encode(batch).tokens)).float()  # (B, N, D)
        p = self.attention(x, masked_mean(x, batch.aspect_mask), syntactic_masks(batch))  # (B, H, N, N)
        h = self.w(p.mean(1) @ x).relu()  # the one graph layer, with no division by degree
        logits: Tensor = self.classify(masked_mean(h.float(), batch.aspect_mask))
        return logits


def syntactic_masks(batch: Batch) -> Tensor:
    """(B, H, N, N) true where i may attend to j: anywhere in head 0, and from 1 to h edges away in head h."""
    distance = batch.distances[:, None]  # 0 on padding
    reach = torch.arange(HEADS, device=batch.device)[:, None, None]
    near = (distance >= 1) & (distance <= reach)
    # Nothing is near in head 0, nor for a word without edges. Such a row sees the whole sentence.
    return torch.where(near.any(-1, keepdim=True), near, batch.mask[:, None, None, :])


class AspectAwareAttention(Attention):
    """P = Dropout(softmax(Q_i·K_j / √d + tanh(g·K_j + b))) over the allowed j, where g is a map of the aspect."""

    def __init__(self, dropout: float) -> None:
        super().__init__(WIDTH, HEADS, dropout)
        del self.value, self.output
        self.key = copy.deepcopy(self.query)  # they start equal, as released
        self.g = nn.Linear(WIDTH, WIDTH // HEADS)  # the same for all heads
        self.b = nn.Parameter(torch.zeros(1))

    def forward(self, x: Tensor, aspect: Tensor, allowed: Tensor) -> Tensor:
        """(B, N, D), (B, D), (B, H, N, N) -> (B, H, N, N)"""
        keys = self.key(x)
        by_aspect = (self.g(aspect)[:, None, None, :] @ self._split_heads(keys).mT).float()  # (B, H, 1, N)
        return self.weights(self.query(x), keys, (by_aspect + self.b).tanh() + ~allowed * MASKED)
