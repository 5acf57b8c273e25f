"""The settings of `prompted`."""

from typing import Self

from pydantic import Field, model_validator

from absa_bench.spec import SystemConfig


class PromptedConfig(SystemConfig):
    llm: str  # a hub id or a folder; with `endpoint`, the server's name for the model
    endpoint: str | None = None
    prompt: str = "instruction"  # a built-in's name, or a file
    shots: int = Field(default=0, ge=0)
    max_tokens: int | None = Field(default=256, ge=1)  # of an answer. None leaves it to the server
    temperature: float | None = Field(default=0, ge=0)  # None leaves it to the server
    batch_size: int = Field(default=16, ge=1)  # on this machine

    @model_validator(mode="after")
    def _check_decoding(self) -> Self:
        if self.endpoint is None and (self.temperature != 0 or self.max_tokens is None):
            raise ValueError("without an endpoint, temperature must be 0, and max_tokens a number")
        return self
