"""The contract between a system and the runner. `baselines/majority` is the shortest example."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from absa_bench.checkpoints import RULES
from absa_bench.data.item import Item, Splits
from absa_bench.download import Download
from absa_bench.encoders.pretrained import Pretrained
from absa_bench.own_model import Code
from absa_bench.spec import TEST, EncoderFiles, SystemConfig
from absa_bench.store import Record, Training

BASE_MEMORY = 10**9  # bytes that a worker's libraries take


@dataclass(frozen=True)
class Slot:
    """The hardware of one worker."""

    device: str = "cpu"
    threads: int = 1


@dataclass(frozen=True)
class Sizes:
    """How many items a run meets, for estimates made before the data is read."""

    dataset: str
    train: int
    dev: int
    test: int
    further_tests: int

    @property
    def predicted(self) -> int:
        return self.dev + self.test + self.further_tests


@dataclass(frozen=True)
class Task:
    """What one run is to do."""

    settings: dict[str, Any]  # plain values, since a worker may not be able to import their class yet
    encoder: EncoderFiles | None
    seed: int
    splits: Splits  # train, dev if there is one, and each test set; parsed if the system reads parses
    classes: tuple[str, ...]
    class_counts: tuple[int, ...]  # of the training items, those held out as dev included
    checkpoint: str  # the rule whose weights are kept
    keep_weights: bool


@dataclass(frozen=True)
class Context:
    """Where a run takes place, and its line to the command that started it."""

    slot: Slot = Slot()
    report_progress: Callable[[float], None] = lambda share_done: None
    state_path: Path | None = None  # where it may save its state, to go on from there after a stop
    stop_asked: Callable[[], bool] = lambda: False  # if so, it saves its state and raises Paused


@dataclass(frozen=True)
class Predictions:
    labels: NDArray[np.int8]  # an index into the classes for each item, or metrics.NO_ANSWER
    logits: NDArray[np.float32] | None = None  # (items, classes)

    @classmethod
    def from_logits(cls, logits: NDArray[np.float32]) -> "Predictions":
        return cls(logits.argmax(1).astype(np.int8), logits)


@dataclass(frozen=True)
class Outcome:
    """What one run gave."""

    predictions: dict[str, dict[str, Predictions]]  # by checkpoint rule, then by split: all but train
    seconds: float
    items_per_second: float | None  # in predicting; for a network, the standard test set
    training: Training | None = None
    n_parameters: int = 0
    n_cut: dict[str, int] = field(default_factory=dict)  # by split, the items that were too long to be read whole
    precision: str = "float32"
    device: str = "cpu"
    threads: int = 1
    weights: dict[str, bytes] = field(default_factory=dict)  # files for `load`, if the task asks to keep them


class Predictor(Protocol):
    def predict(self, items: list[Item]) -> Predictions: ...


class Located(NamedTuple):
    system: "System"  # which holds the paths and addresses
    config: SystemConfig  # which holds none, since it is stored
    download: Download | None = None


class System(ABC):
    """One way of labelling items. It is pickled and sent to workers, so it holds nothing large."""

    code: Code | None = None  # the files of a user's own
    pretrained: Pretrained | None = None  # the files of a model that it uses as it is

    @property
    @abstractmethod
    def config_class(self) -> type[SystemConfig]:
        """Its fields are the system's settings."""

    @abstractmethod
    def run(self, task: Task, context: Context) -> Outcome:
        """Learns from the training split, if it learns at all, and predicts the others."""

    @abstractmethod
    def load(self, record: Record, encoder: EncoderFiles | None, folder: Path) -> Predictor:
        """The system as a run left it, from the folder of that run's kept weights."""

    def locate(self, config: SystemConfig) -> Located:
        """Finds the files or the server that its settings name. The grid goes on with what this returns."""
        return Located(self, config)

    def served_at(self, endpoint: str) -> "System":
        """Before `load`, for a system that asks a server."""
        return self

    def runs_once(self, config: SystemConfig) -> bool:
        """Whether no seed could change its answers, so that it gets one run whatever --seeds says."""
        return False

    def requests_per_item(self) -> int:
        """To a server. A system that sends any is spared the test sets that nobody has asked for."""
        return 0

    def identity(self, config: SystemConfig) -> dict[str, str]:
        """Whatever its numbers depend on besides its version, settings, encoder and data. It is fingerprinted."""
        return {}

    def reads_parse(self, config: SystemConfig) -> bool:
        return False

    def seconds(self, config: SystemConfig, sizes: Sizes, slot: Slot) -> float:
        """Roughly how long a run takes."""
        return 0

    def memory(self, config: SystemConfig) -> int:
        """Roughly how many bytes a run takes."""
        return BASE_MEMORY

    def try_out(self, config: SystemConfig, classes: int) -> None:  # noqa: B027 (most systems have nothing to try)
        """Raises BenchError for a fault that can be found before the grid starts."""

    def check_classes(self, config: SystemConfig, classes: Sequence[str]) -> None:  # noqa: B027 (most learn any)
        """Raises BenchError, before the grid starts, if it cannot answer with these classes."""

    def check_items(self, config: SystemConfig, items: list[Item]) -> None:  # noqa: B027 (most systems take any)
        """Raises BenchError, before the grid starts, for the items of a user's that it cannot take."""


def predict_every_split(predictor: Predictor, task: Task) -> Outcome:
    """For a system that has no checkpoints to choose among, so that every rule gets the same predictions."""
    predictions, seconds = {}, {}
    for split, items in task.splits.items():
        if split != "train":
            started = perf_counter()
            predictions[split] = predictor.predict(items)
            seconds[split] = perf_counter() - started
    return Outcome(
        predictions=dict.fromkeys(RULES, predictions),
        seconds=sum(seconds.values()),
        items_per_second=len(task.splits[TEST]) / seconds[TEST],
    )
