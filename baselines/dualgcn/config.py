"""DualGCN's settings. The defaults are those released for BERT on Rest14."""

from pydantic import Field

from absa_bench.nn import Config


class DualGCNConfig(Config):
    alpha: float = Field(default=0.6, ge=0)  # of the orthogonal regulariser
    beta: float = Field(default=0.9, ge=0)  # of the differential regulariser
    layers: int = Field(default=2, ge=1)
    input_dropout: float = Field(default=0.3, ge=0, lt=1)
    attention_dropout: float = Field(default=0.1, ge=0, lt=1)
    gcn_dropout: float = Field(default=0.1, ge=0, lt=1)  # between layers
