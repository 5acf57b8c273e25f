"""What `run.json` says of a run. docs/results-format.md describes each field."""

from datetime import UTC, datetime
from typing import Any, Literal, Self

from pydantic import AwareDatetime, ConfigDict, Field

from absa_bench.spec import Frozen, SystemConfig

FORMAT = 2
IMPORTED = "imported"  # the recipe of predictions that were made elsewhere


class Experiment(Frozen):
    """One model with its settings on one data set: all that its seeds share."""

    model_config = ConfigDict(extra="ignore")  # a later release may add fields

    format: int = FORMAT
    fingerprint: str
    model: str
    model_version: int
    model_source: str | None = None  # a hash of the files of a user's model
    model_folder: str | None = None  # where they lay, if that was within the working folder
    system_identity: dict[str, str] = {}  # whatever else the system says that its numbers depend on
    deterministic: bool = False
    preset: str | None = None  # the preset that these settings amount to
    dataset: str
    variant: str
    recipe: str
    checkpoint: Literal["dev", "last"] = "dev"  # the rule that tables use unless told otherwise
    encoder: str | None = None
    encoder_revision: str | None = None
    parser: str | None = None  # "file" for the data's own parses; None if the model reads none
    parser_revision: str | None = None
    settings: dict[str, Any]
    changes: dict[str, Any]  # the settings that differ from the recipe's and the preset's
    limit: int | None = None
    classes: tuple[str, ...]
    data_hashes: dict[str, str]  # of each split's items
    source_hashes: dict[str, str]  # SHA-256 of each data file
    read_options: dict[str, Any] = {}  # how a user's files were read, such as --labels
    # Where format 1 would have stored these runs. Only a planned experiment knows it.
    format_1_fingerprint: str | None = Field(default=None, exclude=True)

    @property
    def name(self) -> str:
        return self.preset or self.model

    @property
    def imported(self) -> bool:
        return self.recipe == IMPORTED

    @property
    def all_settings(self) -> dict[str, Any]:
        """With the shared settings that are newer than these runs, at the values that they ran with."""
        return {} if self.imported else SystemConfig.later_defaults() | self.settings


class Evaluation(Frozen):
    """A point of the learning curve."""

    model_config = ConfigDict(extra="ignore")

    step: int
    epoch: float
    train_loss: float | None  # the mean since the point before
    dev_accuracy: float | None
    dev_macro_f1: float | None
    test_accuracy: float
    test_macro_f1: float


class Training(Frozen):
    """The part of a record that only a trained system has."""

    curve: list[Evaluation]
    selected_steps: dict[str, int]  # the update that each checkpoint rule chose
    train_steps: int
    train_seconds: float


NO_TRAINING = Training(curve=[], selected_steps={}, train_steps=0, train_seconds=0)


class Record(Experiment):
    """A finished run."""

    seed: int
    n_predictions: int
    n_train: int = 0
    n_dev: int = 0
    n_cut: dict[str, int] = {}
    n_parameters: int = 0
    arcs: Literal["probabilities", "tree"] | None = None
    training: Training | None = None
    total_seconds: float = 0
    items_per_second: float | None = None  # in predicting the standard test set
    precision: str = "unknown"
    device: str = "unknown"
    threads: int = 0
    versions: dict[str, str]
    finished: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))

    @classmethod
    def from_flat(cls, fields: dict[str, Any]) -> Self:
        training = {name: fields[name] for name in Training.model_fields} if fields.get("curve") else None
        return cls.model_validate(fields | {"training": training})

    def as_flat(self) -> dict[str, Any]:
        """Scripts read `run.json`, so it has the fields of the training part even where they are empty."""
        training = self.training or NO_TRAINING
        return self.model_dump(mode="json", exclude={"training"}) | training.model_dump(mode="json")


class Failure(Experiment):
    """A seed that did not finish. It is kept so that tables can say so, and `run` tries it again."""

    seed: int
    error: str
    finished: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
