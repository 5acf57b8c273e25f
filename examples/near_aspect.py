"""Pools a sentence's states, weighting each by its distance from the aspect in the dependency tree.

Try it with: absa-bench run --suite demo --models examples/near_aspect.py:NearAspect --set decay=0.3,0.7
Shapes: B items, N subwords, D width, C classes.
"""

from torch import Tensor, nn

from absa_bench.nn import Batch, Config, Encoder, Model


class NearAspectConfig(Config):
    decay: float = 0.5  # of the weight, for each edge


class NearAspect(Model):
    needs_parse = True
    config_class = NearAspectConfig

    def __init__(self, config: NearAspectConfig) -> None:
        super().__init__(config)
        self.encoder = Encoder(config.encoder)
        self.classify = nn.Linear(self.encoder.width, config.classes)

    def forward(self, batch: Batch) -> Tensor:
        weights = self.config.decay**batch.hops * batch.mask  # (B, N)
        pooled = (weights[:, :, None] * self.encoder(batch)).sum(1) / weights.sum(1, keepdim=True)  # (B, D)
        return self.classify(pooled)  # (B, C)
