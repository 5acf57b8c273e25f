"""The only code that knows how results lie on disk: <model>/<dataset>/<fingerprint>/seed-<n>/."""

import json
import logging
import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from filelock import BaseFileLock, FileLock

from absa_bench.errors import BenchError
from absa_bench.spec import Frozen

FORMAT = 1
COLUMNS = ["split", "selection", "id", "cluster", "unit", "slice", "gold", "prediction", "logits"]
log = logging.getLogger(__name__)


class Setup(Frozen):
    """What the seeds of one experiment share."""

    fingerprint: str
    model: str
    model_version: int
    preset: str | None  # the preset that these settings amount to
    dataset: str
    variant: str
    recipe: str
    encoder: str | None
    encoder_revision: str | None
    parser: str | None  # "file" for the data's own parses; None if the model reads none
    parser_revision: str | None
    settings: dict[str, Any]
    changes: dict[str, Any]  # the settings that differ from the recipe's and the preset's
    limit: int | None
    classes: tuple[str, ...]
    data_hashes: dict[str, str]  # of each split's items
    source_hashes: dict[str, str]  # SHA-256 of each downloaded file


class Evaluation(Frozen):
    """A point of the learning curve."""

    step: int
    epoch: float
    train_loss: float | None  # the mean since the point before
    dev_accuracy: float | None
    dev_macro_f1: float | None
    test_accuracy: float
    test_macro_f1: float


class Record(Setup):
    """A finished run's `run.json`."""

    format: Literal[1] = 1
    seed: int
    n_train: int
    n_dev: int
    n_cut: dict[str, int]
    n_predictions: int
    n_parameters: int
    arcs: Literal["probabilities", "tree"] | None
    curve: list[Evaluation]
    selected_steps: dict[str, int]
    train_steps: int
    train_seconds: float
    total_seconds: float
    precision: str
    device: str
    threads: int
    versions: dict[str, str]


class Failure(Setup):
    """A seed that did not finish. It is kept so that tables can say so, and `run` tries it again."""

    format: Literal[1] = 1
    seed: int
    error: str


@dataclass(frozen=True)
class Run:
    record: Record
    predictions: pd.DataFrame

    def rows(self, split: str, selection: str) -> pd.DataFrame:
        frame = self.predictions
        return frame[(frame["split"] == split) & (frame["selection"] == selection)]

    @cached_property
    def collapsed(self) -> bool:
        """Whether the dev-selected checkpoint gives every test item the same class."""
        test = self.rows("test", "dev")
        return len(test) > 1 and test["prediction"].nunique() == 1


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root

    def check_writable(self) -> None:
        nearest = next(path for path in (self.root.absolute(), *self.root.absolute().parents) if path.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise BenchError(f"Cannot store runs in {self.root}: {nearest} is not a writable folder.")

    def folder(self, setup: Setup, seed: int) -> Path:
        return self.root / setup.model / setup.dataset / setup.fingerprint / f"seed-{seed}"

    def lock(self, setup: Setup, seed: int) -> BaseFileLock:
        """Held while the run trains and is saved. The system frees it if its process dies."""
        return FileLock(self.root / ".locks" / f"{setup.fingerprint}-{seed}")

    def has(self, setup: Setup, seed: int) -> bool:
        folder = self.folder(setup, seed)
        return folder.exists() and isinstance(_read(folder), Run)

    def save(self, run: Run) -> None:
        folder = self.folder(run.record, run.record.seed)
        partial = folder.with_name(f".{folder.name}.partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        try:
            table = run.predictions[COLUMNS].to_parquet(index=False, compression="zstd", write_page_checksum=True)
            _write(partial / "predictions.parquet", table)
            _write(partial / "run.json", run.record.model_dump_json(indent=1).encode())
            shutil.rmtree(folder, ignore_errors=True)  # a damaged copy
            partial.rename(folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
        _failure_file(folder).unlink(missing_ok=True)

    def save_failure(self, failure: Failure) -> None:
        file = _failure_file(self.folder(failure, failure.seed))
        file.parent.mkdir(parents=True, exist_ok=True)
        partial = file.with_name(f".{file.name}.partial")
        _write(partial, failure.model_dump_json(indent=1).encode())
        partial.replace(file)

    def paths(self) -> list[Path]:
        return sorted(self.root.glob("*/*/*/seed-*"))


def load(paths: Iterable[Path]) -> tuple[list[Run], list[Failure]]:
    """The runs at these paths, each seed once, and the failures that no run has made good."""
    runs: dict[tuple[str, int], Run] = {}
    failures: dict[tuple[str, int], Failure] = {}
    for path in paths:
        found = _read(path if path.exists() else _failure_file(path))
        if isinstance(found, Run):
            runs.setdefault((found.record.fingerprint, found.record.seed), found)
        elif isinstance(found, Failure):
            failures.setdefault((found.fingerprint, found.seed), found)
        else:
            log.warning("Left out %s, which is damaged (%s). `run` trains it again.", path, found)
    return list(runs.values()), [failure for key, failure in failures.items() if key not in runs]


def _read(path: Path) -> Run | Failure | str:
    """What is stored at the path, or why it cannot be read."""
    try:
        fields = json.loads((path / "run.json" if path.is_dir() else path).read_bytes())
        if fields["format"] > FORMAT:
            raise BenchError(f"{path} has format {fields['format']}. Upgrade absa-bench to read it.")
        if not path.is_dir():
            return Failure(**fields)
        record = Record(**fields)
        predictions = pd.read_parquet(path / "predictions.parquet", page_checksum_verification=True)[COLUMNS]
    except (OSError, ValueError, KeyError, TypeError) as error:
        return str(error).splitlines()[0]
    if len(predictions) != record.n_predictions:
        return f"{len(predictions)} of {record.n_predictions} predictions"
    return Run(record, predictions)


def _failure_file(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.failed.json")


def _write(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())  # else a power cut could leave an empty file under the final name
