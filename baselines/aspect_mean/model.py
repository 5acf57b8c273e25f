"""The control: a linear classifier on the mean of the aspect's subwords. Shapes: B items, N subwords, D width."""

from pydantic import Field
from torch import Tensor, nn

from absa_bench.nn import Batch, Config, Encoder, Model, masked_mean


class AspectMeanConfig(Config):
    dropout: float = Field(default=0.1, ge=0, lt=1)


class AspectMean(Model):
    config_class = AspectMeanConfig

    def __init__(self, config: AspectMeanConfig) -> None:
        super().__init__(config)
        self.encoder = Encoder(config.encoder)
        self.classify = nn.Sequential(nn.Dropout(config.dropout), nn.Linear(self.encoder.width, config.classes))

    def forward(self, batch: Batch) -> Tensor:
        states = self.encoder(batch)  # (B, N, D), the sentence's half of the pair
        aspect = masked_mean(states, batch.aspect_mask)  # (B, D)
        logits: Tensor = self.classify(aspect)
        return logits
