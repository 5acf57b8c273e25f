"""The Mamba block (Eqs. 20-23), on packed tokens.

Shapes: T tokens of the whole batch, D width.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, silu, softplus

from absa_bench.models.mambaforgcn.padded_scan import padded_scan
from absa_bench.models.mambaforgcn.scan import selective_scan
from absa_bench.nn.rows import PaddedRows, Rows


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
        delta = softplus(linear(low_rank, self.step.weight) + self.step.bias)  # the bias stays in float32
        scan = padded_scan if isinstance(rows, PaddedRows) else selective_scan
        y = scan(x, delta, -self.log_a.exp(), b, c, rows.lengths) + self.skip * x
        output: Tensor = self.project(y * silu(z))  # Eqs. 21-23
        return output

    def convolve(self, x: Tensor, rows: Rows) -> Tensor:
        """Causal, and never across the start of a sentence."""
        output = self.tap_bias + self.taps[0] * x
        for back in range(1, len(self.taps)):
            output = output + self.taps[back] * (x.roll(back, 0) * (rows.position >= back)[:, None])
        return output
