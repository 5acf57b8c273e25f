"""MLFM's settings. The defaults are those released for Rest14."""

from pydantic import Field

from absa_bench.nn import Config
from absa_bench.spec import EncoderFiles


class MLFMConfig(Config):
    rounds: int = Field(default=2, ge=1)  # of cross-attention
    width: int = Field(default=100, ge=1)
    heads: int = Field(default=5, ge=1)
    relation_width: int = Field(default=20, ge=1)
    input_dropout: float = Field(default=0.3, ge=0, lt=1)
    attention_dropout: float = Field(default=0.1, ge=0, lt=1)  # of the two graphs
    fusion_dropout: float = Field(default=0.3, ge=0, lt=1)

    def check_encoder(self, encoder: EncoderFiles) -> None:
        super().check_encoder(encoder)
        if self.width % self.heads:
            raise ValueError(f"heads={self.heads} does not divide width={self.width}")
