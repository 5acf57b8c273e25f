"""DAGCN's settings. The defaults are those released for BERT on Rest14."""

from typing import Literal

from pydantic import Field

from absa_bench.nn import Config


class DAGCNConfig(Config):
    alpha: float = Field(default=0.8, gt=0)  # how fast a weight decays with distance
    beta: float = Field(default=0.6, ge=0, le=1)  # a score above it escapes the decay
    gamma: float = Field(default=1.5, ge=0)  # of the KL penalty only
    penalty: Literal["kl", "frobenius"] = "kl"
    layers: int = Field(default=1, ge=1)
    lstm_width: int = Field(default=50, ge=1)  # of each direction, on word vectors
    input_dropout: float = Field(default=0.3, ge=0, lt=1)
    attention_dropout: float = Field(default=0.1, ge=0, lt=1)
    gcn_dropout: float = Field(default=0.1, ge=0, lt=1)  # between layers
