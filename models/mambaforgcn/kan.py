"""One Kolmogorov-Arnold layer (Eqs. 10-13) on a fixed grid."""

import torch
from torch import Tensor, nn

BASES = 8  # cubic B-splines on 5 intervals over [-1, 1]; their 12 knots run from -2.2 to 2.2
SPACING = 0.4


def spline_basis(x: Tensor) -> Tensor:
    """(...) -> (..., 8). On an even grid, every basis function is the same bump, shifted."""
    centres = torch.arange(BASES, device=x.device) - (BASES - 1) / 2
    distance = (x[..., None] / SPACING - centres).abs()
    return ((2 - distance).relu() ** 3 - 4 * (1 - distance).relu() ** 3) / 6


class KAN(nn.Module):
    """KAN(x)_o = Σ_p w_op SiLU(x_p) + Σ_p Σ_k c_opk B_k(x_p)"""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.base = nn.Linear(inputs, outputs, bias=False)
        self.spline = nn.Linear(inputs * BASES, outputs, bias=False)
        nn.init.normal_(self.spline.weight, std=0.1 / inputs**0.5)

    def forward(self, x: Tensor) -> Tensor:
        output: Tensor = self.base(nn.functional.silu(x)) + self.spline(spline_basis(x.float()).flatten(-2))
        return output
