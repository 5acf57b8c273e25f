"""What `--set` can change, and what the harness tells a model."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

DEV_FRACTION = 0.1
KEPT_FACTS = "training-split.json"  # lies beside the weights that a run keeps
# Marks a setting that is newer than some stored runs, and whose default does what those runs did. At that
# default it is left out of a run's fingerprint, so the stored runs stay valid.
ADDED_LATER = "added later"
LOCAL = "local:"  # runs store this and the last part of a path, for a setting that names a folder or a file
HIDDEN = "hidden"  # and this for a server's address


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


class EncoderFiles(Frozen):
    """A pretrained encoder, or a file of word vectors."""

    name: str
    revision: str  # the hub's commit, or a hash of a local folder
    folder: Path
    width: int
    layers: int = 0
    heads: int = 0
    positions: int = 2**16
    vectors: Path | None = None
    pretrained: bool = True  # false if the folder has no weights, because a run's own are about to be loaded

    @property
    def is_kept_run(self) -> bool:
        """Whether the folder is the `weights` of a run, in which the encoder is one part of a model."""
        return (self.folder / KEPT_FACTS).is_file()


class SystemConfig(Frozen):
    """The settings of every system, trained or not."""

    dev_fraction: float = Field(default=DEV_FRACTION, ge=0, lt=1)
    train_fraction: Annotated[float, ADDED_LATER] = Field(default=1.0, gt=0, le=1)
    checkpoint: Annotated[Literal["dev", "last"], ADDED_LATER] = "dev"  # the rule that tables use

    encoder: EncoderFiles | None = Field(default=None, exclude=True)

    @classmethod
    def setting_names(cls) -> list[str]:
        return [name for name, field in cls.model_fields.items() if not field.exclude]

    @classmethod
    def later_defaults(cls) -> dict[str, Any]:
        return {name: field.default for name, field in cls.model_fields.items() if ADDED_LATER in field.metadata}

    def as_json(self, names: Collection[str] | None = None) -> dict[str, Any]:
        """The settings, or those named, as plain values that are the same in every process."""
        values = self.model_dump(mode="json", include=None if names is None else set(names))
        is_set = {name: isinstance(getattr(self, name), set | frozenset) for name in values}
        return {name: sorted(value, key=str) if is_set[name] else value for name, value in values.items()}

    def for_harness(self, name: str) -> Any:
        """`train_fraction` or `checkpoint`. A user's config that declares such a field keeps it for itself."""
        if name in self.later_defaults():
            return getattr(self, name)
        return SystemConfig.later_defaults()[name]

    def check_encoder(self, encoder: EncoderFiles) -> None:
        """Raise ValueError if these settings cannot work on that encoder."""


class Config(SystemConfig):
    """The settings of every model that is trained by gradient, and facts about its training split."""

    epochs: int = Field(ge=1)
    lr: float = Field(gt=0)
    head_lr: float | None = Field(default=None, gt=0)  # for all but the pretrained body; None for `lr`
    batch_size: int = Field(default=16, ge=1)
    max_length: int = Field(default=100, ge=8)
    optimizer: Literal["adamw", "adam"] = "adamw"  # under adam, weight_decay is an L2 penalty
    weight_decay: float = Field(default=0, ge=0)
    decay_biases: bool = False  # and normalisation gains
    clip: float = Field(default=0, ge=0)  # largest gradient norm; 0 for no clipping
    warmup: float = Field(default=0, ge=0, lt=1)  # share of the updates
    schedule: Literal["constant", "linear"] = "constant"
    eval_every: int = Field(default=0, ge=0)  # updates; 0 for once an epoch
    precision: Literal["auto", "float32", "bf16"] = "auto"

    class_counts: tuple[int, ...] = Field(default=(), exclude=True)
    tags: tuple[str, ...] = Field(default=(), exclude=True)
    relations: tuple[str, ...] = Field(default=(), exclude=True)

    @property
    def classes(self) -> int:
        return len(self.class_counts)

    def check_encoder(self, encoder: EncoderFiles) -> None:
        if self.max_length > encoder.positions:
            raise ValueError(f"max_length={self.max_length} is beyond its {encoder.positions} positions")
