"""SSEGCN's settings, as released for BERT."""

from pydantic import Field

from absa_bench.nn import Config


class SSEGCNConfig(Config):
    input_dropout: float = Field(default=0.3, ge=0, lt=1)
    attention_dropout: float = Field(default=0.1, ge=0, lt=1)
