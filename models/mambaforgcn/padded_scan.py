"""Mamba's selective scan (Eqs. 3-6) over padded sentences, in float32, for a GPU.

All that does not depend on the state before is done for every token at once, which leaves one operation a step.
Padding follows its sentence, so it reaches no token. Shapes: B items, N tokens, T = B × N, C channels, S state size.
"""

from typing import Any

import torch
from torch import Tensor


def padded_scan(x: Tensor, delta: Tensor, a: Tensor, b: Tensor, c: Tensor, lengths: list[int]) -> Tensor:
    """x, Δ (T, C), A (S, C) and B, C (T, S) -> y (T, C), left to right within each sentence."""
    delta, x, b, c = (rows.to(a.dtype).view(len(lengths), -1, 1, rows.shape[1]) for rows in (delta, x, b, c))
    decay = (delta * a).exp()  # Ā, Eq. 3, (B, N, S, C)
    drive = b.mT * (delta * x)  # B̄x, with B̄ = ΔB for Eq. 4
    states: Tensor = Accumulate.apply(decay, drive, max(lengths))  # type: ignore[no-untyped-call]
    return (c.mT * states).sum(2).flatten(0, 1)  # Eq. 6


class Accumulate(torch.autograd.Function):
    """Eq. 5, h_t = decay_t h_{t-1} + drive_t, over the first `steps` tokens. Later ones keep their drive."""

    @staticmethod
    def forward(ctx: Any, decay: Tensor, drive: Tensor, steps: int) -> Tensor:
        states = drive.clone()
        state_at, decay_at = states.unbind(1), decay.unbind(1)
        for t in range(1, steps):
            state_at[t].addcmul_(decay_at[t], state_at[t - 1])
        ctx.save_for_backward(decay, states)
        ctx.steps = steps
        return states

    @staticmethod
    def backward(ctx: Any, d_states: Tensor) -> tuple[Tensor, Tensor, None]:
        decay, states = ctx.saved_tensors
        d_drive = d_states.clone()
        d_drive_at, decay_at = d_drive.unbind(1), decay.unbind(1)
        for t in reversed(range(1, ctx.steps)):
            d_drive_at[t - 1].addcmul_(decay_at[t], d_drive_at[t])
        d_decay = d_drive * states.roll(1, dims=1)
        d_decay[:, 0].zero_()
        d_decay[:, ctx.steps :].zero_()
        return d_decay, d_drive, None
