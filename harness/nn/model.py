"""The contract between a model and the harness."""

from typing import Any, ClassVar

from torch import Tensor, nn

from absa_bench.nn.batch import Batch
from absa_bench.spec import Config


class Model(nn.Module):
    """Subclasses take a Config, and map a Batch to logits of shape (items, classes)."""

    needs_parse: ClassVar[bool] = False
    config_class: ClassVar[type[Config]] = Config  # a subclass adds the model's own settings

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config

    @classmethod
    def reads_parse(cls, config: Config) -> bool:
        """Whether it needs one under these settings."""
        return cls.needs_parse

    def loss(self, batch: Batch, labels: Tensor) -> Tensor:
        return nn.functional.cross_entropy(self(batch).float(), labels)

    def explain(self, batch: Batch) -> dict[str, Tensor]:
        """For figures: named tensors of shape (items, subwords, ...)."""
        return {}

    def parameter_groups(self) -> list[dict[str, Any]]:
        """For the optimiser. Biases and normalisation gains are not decayed, unless `decay_biases` is set."""
        trained = [parameter for parameter in self.parameters() if parameter.requires_grad]
        if self.config.decay_biases:
            return [{"params": trained}]
        return [
            {"params": [parameter for parameter in trained if parameter.ndim > 1]},
            {"params": [parameter for parameter in trained if parameter.ndim <= 1], "weight_decay": 0.0},
        ]
