"""TextGT's settings. The head's defaults are those released for BERT on Rest14."""

from pydantic import Field

from absa_bench.nn import Config
from absa_bench.spec import EncoderFiles


class TextGTConfig(Config):
    layers: int = Field(default=4, ge=1)
    width: int | None = Field(default=None, ge=1)  # None for the encoder's, rounded up to a multiple of `heads`
    heads: int = Field(default=6, ge=1)
    relation_width: int = Field(default=30, ge=1)
    lstm_width: int = Field(default=0, ge=0)  # of each direction, on word vectors; 0 for no BiLSTM
    input_dropout: float = Field(default=0.5, ge=0, lt=1)
    dropout: float = Field(default=0.5, ge=0, lt=1)
    attention_dropout: float = Field(default=0.2, ge=0, lt=1)
    uniform_attention: bool = False  # what the released BERT model's mask amounts to
    class_weights: bool = True
    # For all but the pretrained body, so for its pooler too. None for the shared `lr` and `weight_decay`.
    head_weight_decay: float | None = Field(default=None, ge=0)
    decay_head_gains: bool = False

    def check_encoder(self, encoder: EncoderFiles) -> None:
        super().check_encoder(encoder)
        if self.width and self.width % self.heads:
            raise ValueError(f"heads={self.heads} does not divide width={self.width}")
        if self.lstm_width and not encoder.vectors:
            raise ValueError(f"lstm_width={self.lstm_width} needs word vectors")
