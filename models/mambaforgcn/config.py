"""MambaForGCN's settings (Section 5.2)."""

from typing import Literal

from pydantic import Field

from absa_bench.nn import Config
from absa_bench.spec import EncoderFiles


class MambaForGCNConfig(Config):
    layers: int = Field(default=2, ge=1)  # of each branch
    heads: int = Field(default=4, ge=1)
    state_size: int = Field(default=16, ge=1)
    kernel: int = Field(default=2, ge=1)
    lstm_width: int = Field(default=50, ge=1)  # of each direction, on word vectors
    input_dropout: float = Field(default=0.3, ge=0, lt=1)
    gcn_dropout: float = Field(default=0.1, ge=0, lt=1)
    former_dropout: float = Field(default=0.05, ge=0, lt=1)
    # Other readings of Eqs. 25-26 and Eq. 28.
    gate: Literal["feature", "token"] = "feature"
    pooling: Literal["aspect", "sentence"] = "aspect"
    # The variants of Tables 2 and 3. With no fusion there is no GCN either.
    attention: bool = True
    mamba: bool = True
    fusion: Literal["kan", "linear", "none"] = "kan"

    def check_encoder(self, encoder: EncoderFiles) -> None:
        super().check_encoder(encoder)
        width = 2 * self.lstm_width if encoder.vectors else encoder.width
        if self.attention and width % self.heads:
            raise ValueError(f"heads={self.heads} does not divide its width of {width}")
