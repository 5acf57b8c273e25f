"""The aspect-pooling MLP (Dai et al., NAACL 2021), after the authors' released code. `card.toml` lists the departures.

Shapes: B items, N subwords, D width.
"""

import torch
from pydantic import Field
from torch import Tensor, nn

from absa_bench.nn import Batch, Config, Encoder, Model


class AspectMLPConfig(Config):
    input_dropout: float = Field(default=0.5, ge=0, lt=1)  # before the maximum
    dropout: float = Field(default=0.3, ge=0, lt=1)


class AspectMLP(Model):
    config_class = AspectMLPConfig

    def __init__(self, config: AspectMLPConfig) -> None:
        super().__init__(config)
        self.encoder = Encoder(config.encoder)
        width = self.encoder.width
        self.input_drop = nn.Dropout(config.input_dropout)
        self.classify = nn.Sequential(
            nn.Linear(width, width), nn.ReLU(), nn.Dropout(config.dropout), nn.Linear(width, config.classes)
        )

    def forward(self, batch: Batch) -> Tensor:
        h = self.input_drop(self.encoder(batch.sentence_only))  # (B, N, D), the same whichever aspect is asked about
        z = h.masked_fill(~batch.aspect_mask[..., None], -torch.inf).amax(1)  # (B, D)
        logits: Tensor = self.classify(z)
        return logits
