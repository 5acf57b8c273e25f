from torch import nn

from absa_bench.nn import Config, Encoder, Model, masked_mean


class MineConfig(Config):
    dropout: float = 0.1


class Mine(Model):
    config_class = MineConfig

    def __init__(self, config):
        super().__init__(config)
        self.encoder = Encoder(config.encoder)
        self.head = nn.Sequential(nn.Dropout(config.dropout), nn.Linear(self.encoder.width, config.classes))

    def forward(self, batch):
        states = self.encoder(batch)  # (B, N, D)
        return self.head(masked_mean(states, batch.aspect_mask))  # (B, classes)
