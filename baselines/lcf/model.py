"""LCF-BERT (Zeng et al., Applied Sciences 2019), after the authors' released code. `card.toml` lists the departures.

    g  states G of the global pass, [CLS] sentence [SEP] aspect [SEP]
    h  states H of the local pass, [CLS] sentence [SEP]

Shapes: B items, L positions of the global input, T positions of the whole batch (packed), D width.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from absa_bench.baselines.lcf.config import LCFConfig
from absa_bench.nn import Batch, Encoder, Model
from absa_bench.nn.layers import MASKED, Attention, initialise_uniformly
from absa_bench.nn.rows import Rows
from absa_bench.nn.tokenised import TokenisedItem


class LCF(Model):
    config_class = LCFConfig
    config: LCFConfig

    def __init__(self, config: LCFConfig) -> None:
        super().__init__(config)
        self.encoder = Encoder(config.encoder)
        self.local_encoder = Encoder(config.encoder) if config.dual else None
        width = self.encoder.width
        self.drop = nn.Dropout(config.dropout)
        self.join = nn.Linear(2 * width, width)
        self.attention = FirstTokenAttention(width, self.encoder.heads, config.attention_dropout)
        self.classify = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, config.classes))
        for part in (self.join, self.attention, self.classify):
            initialise_uniformly(part)

    def forward(self, batch: Batch) -> Tensor:
        local, pair = batch.sentence_only, batch.inputs
        g = self.drop(self.encoder.every_token(batch))  # (T, D)
        h = self.drop((self.local_encoder or self.encoder).every_token(local))
        h = local.inputs.pad(h)
        h = nn.functional.pad(h, (0, 0, 0, pair.shape[1] - h.shape[1]))  # (B, L, D), zero beyond the local input

        weigh = context_weights if self.config.focus == "cdw" else context_mask
        w = batch.stack([weigh(item, self.config.srd) for item in batch.items], np.float32, (pair.shape[1],))  # (B, L)
        z = self.join(torch.cat([pair.pack(w[..., None] * h), g], dim=-1))  # (T, D)
        logits: Tensor = self.classify(self.attention(z, pair).tanh())
        return logits


def context_mask(item: TokenisedItem, srd: int) -> NDArray[np.float32]:
    """CDM, for each position i of the local input: 1 if a - ρ ≤ i ≤ a + m - 1 + ρ, else 0."""
    i, a, m = np.arange(item.alone), item.sentence[item.aspect.start], len(item.aspect)
    return np.asarray((a - srd <= i) & (i <= a + m - 1 + srd), np.float32)


def context_weights(item: TokenisedItem, srd: int) -> NDArray[np.float32]:
    """CDW, for each position i of the local input: 1 - max(0, s_i - ρ) / its length, and 0 on special tokens."""
    i, a, m = np.array(item.sentence), item.sentence[item.aspect.start], len(item.aspect)
    s = np.abs(i - (a + m / 2)) + m / 2  # half a position right of the aspect's middle, as released
    w = np.zeros(item.alone, np.float32)
    w[i] = 1 - np.maximum(0, s - srd) / item.alone
    return w


class FirstTokenAttention(Attention):
    """Self-attention at position 0, the only one that is classified. It has no output map: (T, D) -> (B, D)."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__(width, heads, dropout)
        del self.output

    def forward(self, z: Tensor, pair: Rows) -> Tensor:
        query, keys, values = self.query(pair.pad(z)[:, :1]), pair.pad(self.key(z)), pair.pad(self.value(z))
        weights = self.weights(query, keys, ~pair.mask[:, None, None, :] * MASKED)  # (B, heads, 1, L)
        return (weights @ self._split_heads(values)).flatten(1)
