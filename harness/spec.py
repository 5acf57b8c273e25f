"""Frozen descriptions of data, models and settings."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

CLASSES = ("positive", "neutral", "negative")
STRATEGIES = ("revtgt", "revnon", "adddiff")  # of ARTS
DEV_FRACTION = 0.1
OWN = "own-"  # the variant of a user's data set is this, and a hash of its items


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


@dataclass(frozen=True)
class Source:
    """One data file. `path` lies below the original host or a mirror, or in `package` if that is set."""

    path: str
    format: str
    n_items: int
    sha256: str = ""
    size: int = 0
    second_path: str | None = None  # the same bytes in another repository
    package: str | None = None


@dataclass(frozen=True)
class Dataset:
    """A training split, and every test set that a model trained on it predicts."""

    name: str
    variant: str
    train: Source
    test: Source
    dev: Source | None = None
    ise: Source | None = None  # the test items again, each marked implicit or explicit
    arts: Source | None = None
    caveat: str | None = None
    classes: tuple[str, ...] = CLASSES

    @property
    def sources(self) -> list[Source]:
        return [source for source in (self.train, self.dev, self.test, self.ise, self.arts) if source]

    @property
    def has_parses(self) -> bool:
        return all(source.format == "parsed-json" for source in self.sources)


@dataclass(frozen=True)
class Suite:
    """Data sets, and the way they are scored."""

    name: str
    summary: str
    datasets: tuple[Dataset, ...]
    split: Literal["test", "arts"] = "test"
    slices: tuple[str, ...] = ()
    # What a request that does not say gets.
    recipe: str = "paper"
    seeds: int = 5
    models: tuple[str, ...] = ()


def own_suite(dataset: Dataset) -> Suite:
    return Suite(dataset.name, "A user's files", (dataset,))


class Departure(Frozen):
    """A place where the paper is silent or wrong, and what is done there."""

    where: str
    gap: str
    choice: str


class Preset(Frozen):
    summary: str
    encoder: str | None = None
    settings: dict[str, Any] = {}


class Family(Frozen):
    """A model's settings on one kind of encoder."""

    settings: dict[str, Any] = {}  # under every recipe
    recipes: dict[Literal["paper", "quick"], dict[str, Any]] = {}
    datasets: dict[str, dict[str, Any]] = {}


class Card(Family):
    """A model's `card.toml`."""

    name: str
    summary: str
    citation: str | None = None
    target: str  # module:Class
    version: int  # raised whenever logits or training change, which retires the stored runs
    encoder: str | None = None  # under the `paper` recipe; None if the model has no encoder
    deterministic: bool = False  # its seeds cannot differ, so one is enough for a test
    head_cost: float = 0  # the head's time in a training step, in encoder layers; for estimates only
    glove: Family | None = None  # replaces the settings above, on word vectors
    presets: dict[str, Preset] = {}
    departures: list[Departure] = []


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


class Settings(Frozen):
    """What `--set` can change in every model.

    A value at its default is left out of a run's fingerprint, so that adding a setting keeps stored runs
    valid. For the same reason a default must never change.
    """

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
    dev_fraction: float = Field(default=DEV_FRACTION, ge=0, lt=1)
    eval_every: int = Field(default=0, ge=0)  # updates; 0 for once an epoch
    precision: Literal["auto", "float32", "bf16"] = "auto"


class Config(Settings):
    """The settings, and what the harness tells a model about its encoder and training split."""

    encoder: EncoderFiles | None = Field(default=None, exclude=True)
    class_counts: tuple[int, ...] = Field(default=(), exclude=True)
    tags: tuple[str, ...] = Field(default=(), exclude=True)
    relations: tuple[str, ...] = Field(default=(), exclude=True)

    @property
    def classes(self) -> int:
        return len(self.class_counts)

    @classmethod
    def setting_names(cls) -> list[str]:
        return [name for name, field in cls.model_fields.items() if not field.exclude]

    def check_encoder(self, encoder: EncoderFiles) -> None:
        """Raise ValueError if these settings cannot work on that encoder."""
        if self.max_length > encoder.positions:
            raise ValueError(f"max_length={self.max_length} is beyond its {encoder.positions} positions")
