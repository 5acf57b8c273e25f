"""The plain encoder: a linear classifier on the first token of the sentence-aspect pair."""

from pydantic import Field
from torch import Tensor, nn

from absa_bench.nn import Batch, Config, Encoder, Model


class VanillaConfig(Config):
    dropout: float = Field(default=0.1, ge=0, lt=1)


class Vanilla(Model):
    config_class = VanillaConfig

    def __init__(self, config: VanillaConfig) -> None:
        super().__init__(config)
        self.encoder = Encoder(config.encoder)
        self.classify = nn.Sequential(nn.Dropout(config.dropout), nn.Linear(self.encoder.width, config.classes))

    def forward(self, batch: Batch) -> Tensor:
        logits: Tensor = self.classify(self.encoder.first(batch))
        return logits
