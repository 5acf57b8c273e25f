"""GHI's settings, with the paper's symbols."""

from typing import Annotated

from pydantic import Field

from absa_bench.nn import Config
from absa_bench.spec.settings import ADDED_LATER


class GHIConfig(Config):
    layers: int = Field(default=2, ge=1)  # L
    adaptive_edges: int = Field(default=4, ge=0)  # M
    top_k: int = Field(default=4, ge=1)  # K
    window: int = Field(default=3, ge=0)  # w
    radius: float = Field(default=3, ge=0)  # ρ
    hops: int = Field(default=2, ge=0)  # T
    dropout: float = Field(default=0.1, ge=0, lt=1)
    bias_std: Annotated[float, ADDED_LATER] = Field(default=0.02, ge=0)  # of the initial 𝓑
    # The ablations of Table 3, with adaptive_edges = 0.
    hyperedge_nodes: bool = True
    incidence_attention: bool = True
    structural_bias: bool = True
