"""The Mamba block (Eqs. 20-23) and its selective scan (Eqs. 3-6), on packed tokens.

Shapes: T tokens of the whole batch, D width, C = 2D channels, S state size.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import silu, softplus
from torch.nn.utils.rnn import pack_sequence

from absa_bench.nn.rows import Rows


def selective_scan(x: Tensor, delta: Tensor, a: Tensor, b: Tensor, c: Tensor, lengths: list[int]) -> Tensor:
    """x, Δ (T, C), A (S, C) and B, C (T, S) -> y (T, C), left to right within each sentence.

    Step t takes the t-th token of every sentence that has one, longest sentence first, so finished
    sentences just drop off the end of the state. The closed form that divides by exp(cumsum(ΔA)) overflows.
    """
    by_time = pack_sequence(list(torch.arange(len(x)).split(lengths)), enforce_sorted=False)
    order, sizes = by_time.data.to(x.device), by_time.batch_sizes.tolist()
    with torch.autocast(x.device.type, enabled=False):
        inputs = (delta[:, None], (delta * x)[:, None], b[:, :, None], c[:, None])
        steps = zip(*(tensor.float().index_select(0, order).split(sizes) for tensor in inputs), strict=True)
        state, outputs = a.new_zeros(sizes[0], *a.shape), []  # (sentences, S, C)
        for delta_t, delta_x_t, b_t, c_t in steps:
            if len(delta_t) < len(state):
                state = state[: len(delta_t)]
            decay = (delta_t * a).exp()  # Eq. 3
            state = torch.baddbmm(decay * state, b_t, delta_x_t)  # Eq. 5, with B̄ = ΔB for Eq. 4
            outputs.append(c_t @ state)  # Eq. 6
    return torch.cat(outputs).squeeze(1).index_select(0, order.argsort())


class Mamba(nn.Module):
    def __init__(self, width: int, state_size: int, kernel: int) -> None:
        super().__init__()
        channels, rank = 2 * width, math.ceil(width / 16)
        self.expand = nn.Linear(width, 2 * channels, bias=False)
        # A depthwise convolution, initialised like torch's. Row k weighs the token k steps back.
        self.taps = nn.Parameter(torch.empty(kernel, channels).uniform_(-1, 1) / kernel**0.5)
        self.tap_bias = nn.Parameter(torch.empty(channels).uniform_(-1, 1) / kernel**0.5)
        self.select = nn.Linear(channels, rank + 2 * state_size, bias=False)
        self.selected_sizes = [rank, state_size, state_size]
        self.step = nn.Linear(rank, channels)
        self.log_a = nn.Parameter(torch.arange(1.0, state_size + 1).log()[:, None].repeat(1, channels))
        self.skip = nn.Parameter(torch.ones(channels))  # Mamba's D
        self.project = nn.Linear(channels, width, bias=False)
        with torch.no_grad():  # so that softplus(bias) is log-uniform on [0.001, 0.1]
            self.step.bias.uniform_(math.log(1e-3), math.log(1e-1)).exp_().expm1_().log_()

    def forward(self, h: Tensor, rows: Rows) -> Tensor:
        """(T, D) -> (T, D)"""
        x, z = self.expand(h).chunk(2, dim=-1)
        x = silu(self.convolve(x, rows))  # Eq. 20
        low_rank, b, c = self.select(x).split(self.selected_sizes, dim=-1)
        delta = softplus(self.step(low_rank).float())
        y = selective_scan(x, delta, -self.log_a.exp(), b, c, rows.lengths) + self.skip * x
        output: Tensor = self.project(y * silu(z))  # Eqs. 21-23
        return output

    def convolve(self, x: Tensor, rows: Rows) -> Tensor:
        """Causal, and never across the start of a sentence."""
        output = self.tap_bias + self.taps[0] * x
        for back in range(1, len(self.taps)):
            output = output + self.taps[back] * (x.roll(back, 0) * (rows.position >= back)[:, None])
        return output
