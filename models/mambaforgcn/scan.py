"""Mamba's selective scan (Eqs. 3-6) over packed sentences, in float32, for a CPU.

Step t takes the t-th token of every sentence that has one, longest sentence first, so finished sentences
drop off the end of the state. The closed form, which divides by exp(cumsum(ΔA)), would overflow.
Shapes: T tokens of the whole batch, C channels, S state size.
"""

from itertools import accumulate, pairwise
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pack_sequence


def selective_scan(x: Tensor, delta: Tensor, a: Tensor, b: Tensor, c: Tensor, lengths: list[int]) -> Tensor:
    """x, Δ (T, C), A (S, C) and B, C (T, S) -> y (T, C), left to right within each sentence."""
    by_time = pack_sequence(list(torch.arange(len(x)).split(lengths)), enforce_sorted=False)
    steps = [slice(*ends) for ends in pairwise([0, *accumulate(by_time.batch_sizes.tolist())])]
    order = by_time.data
    delta, delta_x, b, c = (rows.to(a.dtype).index_select(0, order)[:, None] for rows in (delta, delta * x, b, c))
    y: Tensor = Recurrence.apply(delta, delta_x, a, b, c, steps)  # type: ignore[no-untyped-call]
    return y.squeeze(1).index_select(0, order.argsort())


class Recurrence(torch.autograd.Function):
    """Works in place, which autocast leaves alone, and keeps one (T, S, C) tensor where autograd keeps three.

    Δ, Δx and y are (T, 1, C); B and C are (T, 1, S).
    """

    @staticmethod
    def forward(
        ctx: Any, delta: Tensor, delta_x: Tensor, a: Tensor, b: Tensor, c: Tensor, steps: list[slice]
    ) -> Tensor:
        states, y = a.new_empty(len(delta), *a.shape), torch.empty_like(delta)
        previous = a.new_zeros(steps[0].stop, *a.shape)
        for t in steps:
            state = torch.mul(delta[t], a, out=states[t]).exp_()  # Ā, Eq. 3
            state.mul_(previous[: len(state)]).addcmul_(b[t].mT, delta_x[t])  # Eq. 5, with B̄ = ΔB for Eq. 4
            torch.bmm(c[t], state, out=y[t])  # Eq. 6
            previous = state
        ctx.save_for_backward(delta, delta_x, a, b, c, states)
        ctx.steps = steps
        return y

    @staticmethod
    def backward(ctx: Any, d_y: Tensor) -> tuple[Tensor | None, ...]:
        delta, delta_x, a, b, c, states = ctx.saved_tensors
        d_delta, d_delta_x, d_b, d_c = (torch.zeros_like(rows) for rows in (delta, delta_x, b, c))
        d_states, d_a, scratch = a.new_zeros(3, ctx.steps[0].stop, *a.shape)  # a row for each sentence
        for before, t in reversed(list(pairwise([None, *ctx.steps]))):
            running = t.stop - t.start
            d_state = d_states[:running].addcmul_(c[t].mT, d_y[t])
            torch.bmm(d_y[t], states[t].mT, out=d_c[t])
            torch.bmm(delta_x[t], d_state.mT, out=d_b[t])
            torch.bmm(b[t], d_state, out=d_delta_x[t])
            if before:
                d_state.mul_(torch.mul(delta[t], a, out=scratch[:running]).exp_())  # now that of the state before
                d_exponent = torch.mul(d_state, states[before][:running], out=scratch[:running])
                d_a[:running].addcmul_(d_exponent, delta[t])
                torch.sum(d_exponent.mul_(a), dim=1, keepdim=True, out=d_delta[t])
        return d_delta, d_delta_x, d_a.sum(0), d_b, d_c, None
