"""The training step."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from transformers import get_constant_schedule_with_warmup, get_linear_schedule_with_warmup

from absa_bench.nn import Batch, Encoder, Model
from absa_bench.nn.dropout import use_quick_dropout
from absa_bench.nn.tokenised import TokenisedItem


class Updater:
    """Moves the model to its device, and owns its optimiser and schedule."""

    def __init__(
        self, model: Model, items: Sequence[TokenisedItem], steps: int, device: torch.device, precision: str
    ) -> None:
        config = model.config
        decoupled = config.optimizer == "adamw"
        for encoder in [module for module in model.modules() if isinstance(module, Encoder) and decoupled]:
            encoder.train_only(token for item in items for token in item.ids)
        use_quick_dropout(model)
        self.model, self.bf16 = model.to(device), precision == "bf16"
        self.optimizer = (torch.optim.AdamW if decoupled else torch.optim.Adam)(
            model.parameter_groups(), lr=config.lr, weight_decay=config.weight_decay, fused=True
        )
        warmup = round(config.warmup * steps)
        if config.schedule == "linear":
            self.schedule = get_linear_schedule_with_warmup(self.optimizer, warmup, steps)
        else:
            self.schedule = get_constant_schedule_with_warmup(self.optimizer, warmup)

    def step(self, batch: Batch, labels: Tensor) -> Tensor:
        """Returns the loss, still on the device."""
        with torch.autocast(batch.device.type, torch.bfloat16, enabled=self.bf16):
            loss = self.model.loss(batch, labels)
        loss.backward()
        if self.model.config.clip:
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), self.model.config.clip)
        self.optimizer.step()
        self.schedule.step()
        self.optimizer.zero_grad()
        return loss.detach()


def shuffled_batches(count: int, batch_size: int, epochs: int, seed: int) -> Iterator[list[int]]:
    """Has its own generator, so that under one seed every model meets the same batches."""
    generator = torch.Generator().manual_seed(seed)
    for _ in range(epochs):
        for indices in torch.randperm(count, generator=generator).split(batch_size):
            yield indices.tolist()
