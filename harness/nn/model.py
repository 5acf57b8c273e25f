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
        """For the optimiser."""
        groups: dict[tuple[float, float], list[nn.Parameter]] = {}
        for name, parameter in self.named_parameters():
            if parameter.requires_grad:
                groups.setdefault(self.rate_and_decay(name, parameter), []).append(parameter)
        return [{"params": params, "lr": lr, "weight_decay": decay} for (lr, decay), params in groups.items()]

    def rate_and_decay(self, name: str, parameter: Tensor) -> tuple[float, float]:
        """Biases and normalisation gains are not decayed, unless `decay_biases` is set."""
        config = self.config
        lr = config.lr if is_pretrained(name) else config.head_lr or config.lr
        return lr, config.weight_decay if parameter.ndim > 1 or config.decay_biases else 0.0


def is_pretrained(name: str) -> bool:
    """Whether the parameter of this name lies in an Encoder's body."""
    return ".backbone." in name
