"""LCF's settings."""

from typing import Literal

from pydantic import Field

from absa_bench.nn import Config


class LCFConfig(Config):
    focus: Literal["cdw", "cdm"] = "cdw"  # weigh the distant context down, or mask it
    srd: int = Field(default=3, ge=0)  # ρ: how many subwords from the aspect still count as local
    dual: bool = False  # an encoder of its own for the local pass
    dropout: float = Field(default=0, ge=0, lt=1)  # on the states of both passes
    attention_dropout: float = Field(default=0.1, ge=0, lt=1)
