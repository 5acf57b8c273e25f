"""Always the most frequent class of the whole training split."""

import torch
from torch import Tensor

from absa_bench.nn import Batch, Model


class Majority(Model):
    def forward(self, batch: Batch) -> Tensor:
        counts = torch.tensor(self.config.class_counts, device=batch.device) + 1  # no class gets log 0
        return (counts / counts.sum()).log().expand(len(batch), -1)
