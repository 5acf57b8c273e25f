"""R-GAT's settings. The defaults are those released for BERT on Rest14."""

from pydantic import Field

from absa_bench.nn import Config


class RGATConfig(Config):
    heads: int = Field(default=6, ge=1)  # K, the relational heads
    dropout: float = Field(default=0.3, ge=0, lt=1)
    train_scorers: bool = False  # the release never trains them
