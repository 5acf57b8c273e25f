"""Predictions, and the checkpoints that scored best."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from absa_bench.errors import RunFailed
from absa_bench.nn import Batch, Model
from absa_bench.nn.tokenised import TokenisedItem

BATCH_TOKENS = 1024
Logits = NDArray[np.float32]


@torch.no_grad()
def predict(model: Model, items: Sequence[TokenisedItem], device: torch.device) -> Logits:
    """Always in float32: in bf16, an item's batch mates could tip a near tie."""
    order = sorted(range(len(items)), key=lambda index: len(items[index].ids))
    tokens = dict(zip(order, accumulate(len(items[index].ids) for index in order), strict=True))
    batches = groupby(order, key=lambda index: tokens[index] // BATCH_TOKENS)
    model.eval()
    logits = torch.cat([model(Batch([items[index] for index in indices], device)) for _, indices in batches])
    model.train()
    if not logits.isfinite().all():
        raise RunFailed("the model's logits are not finite")
    in_order: Logits = logits.float().cpu().numpy()[np.argsort(order)]
    return in_order


@dataclass(frozen=True)
class Snapshot:
    step: int
    weights: dict[str, torch.Tensor]
    logits: dict[str, Logits]  # by split


class Selector:
    """Keeps the best checkpoint by each split's accuracy, the earliest on a tie. Only `restored` ones have weights."""

    def __init__(self, restored: Container[str] = ("dev", "test")) -> None:
        self.restored = restored
        self.accuracy: dict[str, float] = {}
        self.best: dict[str, Snapshot] = {}

    def offer(self, model: Model, step: int, logits: dict[str, Logits], accuracy: dict[str, float]) -> None:
        if improved := [split for split, score in accuracy.items() if score > self.accuracy.get(split, -1)]:
            for split in improved:
                self.best.pop(split, None)  # frees its weights before more are copied
                self.accuracy[split] = accuracy[split]
            current = model.state_dict() if any(split in self.restored for split in improved) else {}
            weights = {name: tensor.to("cpu", copy=True) for name, tensor in current.items()}
            for split in improved:
                self.best[split] = Snapshot(step, weights if split in self.restored else {}, logits)

    def state_dict(self) -> dict[str, Any]:
        """Of tensors and plain values, which torch loads without unpickling code."""
        best = {
            selection: (kept.step, kept.weights, {split: torch.from_numpy(rows) for split, rows in kept.logits.items()})
            for selection, kept in self.best.items()
        }
        return {"accuracy": self.accuracy, "best": best}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.accuracy = state["accuracy"]
        self.best = {
            selection: Snapshot(step, weights, {split: rows.numpy() for split, rows in logits.items()})
            for selection, (step, weights, logits) in state["best"].items()
        }
