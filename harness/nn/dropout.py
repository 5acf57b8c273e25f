"""On a CPU, torch draws a 64-bit number for each element that it might drop. One serves four here."""

import torch
from torch import Tensor, nn

LEVELS = 2**16  # so the rate is met to within 1e-5


class QuickDropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        dropped = round(self.p * LEVELS)
        if not (self.training and input.is_cpu and 0 < dropped < LEVELS):
            return super().forward(input)
        bits = torch.empty((input.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
        draws = bits.view(torch.int16)[: input.numel()].view(input.shape)
        kept = draws.float().ge_(dropped - LEVELS // 2)
        return input * kept.mul_(LEVELS / (LEVELS - dropped)).to(input.dtype)


def use_quick_dropout(model: nn.Module) -> None:
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Dropout:
                setattr(parent, name, QuickDropout(child.p).train(child.training))
