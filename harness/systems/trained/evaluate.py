"""Predictions, and the checkpoints that the rules choose."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from absa_bench.checkpoints import RULES
from absa_bench.errors import RunFailed
from absa_bench.nn import Batch, Model
from absa_bench.nn.tokenised import TokenisedItem

BATCH_TOKENS = 1024  # on a CPU
BATCH_ITEMS = 32  # on a GPU, so that batches have few shapes
Logits = NDArray[np.float32]


@torch.no_grad()
def predict(model: Model, items: Sequence[TokenisedItem], device: torch.device) -> Logits:
    """Always in float32: in bf16, an item's batch mates could tip a near tie."""
    order = sorted(range(len(items)), key=lambda index: len(items[index].ids))
    model.eval()
    batches = _batches([items[index] for index in order], device)
    logits = torch.cat([model(Batch(batch, device)) for batch in batches])
    model.train()
    if not logits.isfinite().all():
        raise RunFailed("the model's logits are not finite")
    in_order: Logits = logits.float().cpu().numpy()[np.argsort(order)]
    return in_order


def _batches(items: list[TokenisedItem], device: torch.device) -> list[list[TokenisedItem]]:
    if device.type != "cpu":
        return [items[start : start + BATCH_ITEMS] for start in range(0, len(items), BATCH_ITEMS)]
    batches = defaultdict(list)
    for item, tokens_so_far in zip(items, accumulate(len(item.ids) for item in items), strict=True):
        batches[tokens_so_far // BATCH_TOKENS].append(item)
    return list(batches.values())


@dataclass(frozen=True)
class Checkpoint:
    step: int
    weights: dict[str, torch.Tensor]  # empty if nothing will use them
    logits: dict[str, Logits]  # by split


class Checkpoints:
    """Holds the checkpoint that each rule has chosen so far, with weights for the rules in `with_weights`."""

    def __init__(self, with_weights: Collection[str | None]) -> None:
        self.with_weights = with_weights
        self.accuracies: list[dict[str, float]] = []  # of each evaluation, by split
        self.chosen: dict[str, Checkpoint] = {}

    def offer(
        self, model: Model, step: int, logits: dict[str, Logits], accuracy: dict[str, float], is_last: bool
    ) -> None:
        self.accuracies.append(accuracy)
        # A rule with no split to go by will take the last checkpoint, and needs no copy of any before it.
        deciding = [rule for rule in RULES.values() if is_last or rule.split in accuracy]
        choosing = [rule.name for rule in deciding if rule.choose(self.accuracies) == len(self.accuracies) - 1]
        for rule in choosing:
            self.chosen.pop(rule, None)  # frees its weights before more are copied
        weights = {}
        if any(rule in self.with_weights for rule in choosing):
            weights = {name: tensor.to("cpu", copy=True) for name, tensor in model.state_dict().items()}
        for rule in choosing:
            self.chosen[rule] = Checkpoint(step, weights if rule in self.with_weights else {}, logits)

    def state_dict(self) -> dict[str, Any]:
        """Of tensors and plain values, which torch loads without unpickling code."""
        chosen = {}
        for rule, checkpoint in self.chosen.items():
            logits = {split: torch.from_numpy(rows) for split, rows in checkpoint.logits.items()}
            chosen[rule] = checkpoint.step, checkpoint.weights, logits
        return {"accuracies": self.accuracies, "chosen": chosen}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.accuracies = state["accuracies"]
        self.chosen = {
            rule: Checkpoint(step, weights, {split: rows.numpy() for split, rows in logits.items()})
            for rule, (step, weights, logits) in state["chosen"].items()
        }
