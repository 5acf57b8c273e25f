"""The only code that knows how results lie on disk: <model>/<dataset>/<fingerprint>/seed-<n>/."""

import io
import json
import logging
import os
import re
import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import BaseFileLock, FileLock
from numpy.typing import NDArray
from pydantic import AwareDatetime, Field

from absa_bench.errors import BenchError
from absa_bench.spec import Frozen

FORMAT = 1
COLUMNS = ["split", "selection", "id", "cluster", "unit", "slice", "gold", "prediction", "logits"]
CODED = ["split", "selection", "unit", "slice"]
SCORED = [column for column in COLUMNS if column != "logits"]
WEIGHTS = "weights"
IMPORTED = "imported"  # the recipe of predictions that were made elsewhere
log = logging.getLogger(__name__)


class Setup(Frozen):
    """What the seeds of one experiment share."""

    fingerprint: str
    model: str
    model_version: int
    model_source: str | None = None  # a hash of the files of a user's model
    deterministic: bool = False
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
    source_hashes: dict[str, str]  # SHA-256 of each data file

    @property
    def name(self) -> str:
        return self.preset or self.model

    @property
    def imported(self) -> bool:
        return self.recipe == IMPORTED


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
    finished: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))


class Failure(Setup):
    """A seed that did not finish. It is kept so that tables can say so, and `run` tries it again."""

    format: Literal[1] = 1
    seed: int
    error: str
    finished: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))


class Labels(NamedTuple):
    """The items of one split under one selection, as arrays."""

    gold: NDArray[np.int8]
    predicted: NDArray[np.int8]
    unit: NDArray[np.int32]
    row: NDArray[np.intp]  # in the run's predictions
    slices: dict[str, NDArray[np.bool_]]

    def part(self, chosen: NDArray[np.bool_]) -> "Labels":
        return Labels(self.gold[chosen], self.predicted[chosen], self.unit[chosen], self.row[chosen], {})


class _Coded:
    """A column of text as numbers, with -1 for a missing value."""

    def __init__(self, column: pa.ChunkedArray) -> None:
        self._array = column.combine_chunks().dictionary_encode()
        self.codes: NDArray[np.int32] = self._array.indices.fill_null(-1).to_numpy()

    @cached_property
    def names(self) -> list[str]:
        return list(self._array.dictionary.to_pylist())

    def equals(self, name: str) -> NDArray[np.bool_]:
        return np.equal(self.codes, self.names.index(name)) if name in self.names else np.zeros(len(self.codes), bool)


@dataclass(frozen=True)
class Run:
    record: Record
    table: pa.Table  # once loaded, only the columns that scores need, unless all were asked for
    weights: dict[str, bytes] = field(default_factory=dict)  # files to be saved with it
    folder: Path | None = None  # where it was loaded from

    @classmethod
    def of(cls, record: Record, predictions: pd.DataFrame, weights: dict[str, bytes] | None = None) -> "Run":
        return cls(record, pa.Table.from_pandas(predictions[COLUMNS], preserve_index=False), weights or {})

    @cached_property
    def predictions(self) -> pd.DataFrame:
        frame: pd.DataFrame = self.table.to_pandas(ignore_metadata=True, use_threads=False)
        return frame

    @property
    def weights_folder(self) -> Path | None:
        return self.folder / WEIGHTS if self.folder and (self.folder / WEIGHTS).is_dir() else None

    def rows(self, split: str, selection: str) -> pd.DataFrame:
        return self.predictions[self._is("split", split) & self._is("selection", selection)]

    def labels(self, split: str, selection: str) -> Labels:
        """Scores need no DataFrame, which takes longer to build than the file takes to read."""
        chosen = self._is("split", split) & self._is("selection", selection)
        gold, predicted = (self.table[column].to_numpy()[chosen] for column in ("gold", "prediction"))
        slices = {name: self._is("slice", name)[chosen] for name in self._coded["slice"].names}
        return Labels(gold, predicted, self._coded["unit"].codes[chosen], chosen.nonzero()[0], slices)

    @cached_property
    def collapsed(self) -> bool:
        """Whether the dev-selected checkpoint gives every test item the same class."""
        predicted = self.labels("test" if self._is("split", "test").any() else "arts", "dev").predicted
        return len(predicted) > 1 and bool((predicted == predicted[0]).all())

    @cached_property
    def _coded(self) -> dict[str, _Coded]:
        return {column: _Coded(self.table[column]) for column in CODED}

    def _is(self, column: str, value: str) -> NDArray[np.bool_]:
        return self._coded[column].equals(value)


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root

    def check_writable(self) -> None:
        nearest = next(path for path in (self.root.absolute(), *self.root.absolute().parents) if path.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise BenchError(f"Cannot store runs in {self.root}: {nearest} is not a writable folder.")

    def folder(self, setup: Setup, seed: int) -> Path:
        model, dataset = (re.sub(r"^\.|[^\w.-]", "_", name)[:60] for name in (setup.model, setup.dataset))
        return self.root / model / dataset / setup.fingerprint / f"seed-{seed}"

    def lock(self, setup: Setup, seed: int) -> BaseFileLock:
        """Held while the run trains and is saved. The system frees it if its process dies."""
        return FileLock(self.root / ".locks" / f"{setup.fingerprint}-{seed}")

    def state_path(self, setup: Setup, seed: int) -> Path:
        """Where the run saves its state until it is finished."""
        return self.root / ".unfinished" / f"{setup.fingerprint}-{seed}.pt"

    def drop_state(self, setup: Setup, seed: int) -> None:
        for suffix in (".pt", ".partial"):
            self.state_path(setup, seed).with_suffix(suffix).unlink(missing_ok=True)

    def has(self, setup: Setup, seed: int, *, weights: bool = False) -> bool:
        folder = self.folder(setup, seed)
        return (folder / WEIGHTS if weights else folder).is_dir() and isinstance(_read(folder, whole=True), Run)

    def damaged(self, setup: Setup, seed: int) -> bool:
        return self.folder(setup, seed).exists() and not self.has(setup, seed)

    def save(self, run: Run) -> None:
        folder = self.folder(run.record, run.record.seed)
        partial, replaced = (folder.with_name(f".{folder.name}.{suffix}") for suffix in ("partial", "replaced"))
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        try:
            parquet = io.BytesIO()
            pq.write_table(run.table.select(COLUMNS), parquet, compression="zstd", write_page_checksum=True)
            _write(partial / "predictions.parquet", parquet.getvalue())
            _write(partial / "run.json", run.record.model_dump_json(indent=1).encode())
            for name, content in run.weights.items():
                (partial / WEIGHTS).mkdir(exist_ok=True)
                _write(partial / WEIGHTS / name, content)
            if folder.exists():  # a damaged copy, or one without weights
                shutil.rmtree(replaced, ignore_errors=True)
                folder.rename(replaced)
            partial.rename(folder)
            shutil.rmtree(replaced, ignore_errors=True)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
        _failure_file(folder).unlink(missing_ok=True)

    def save_together(self, runs: list[Run]) -> None:
        """As the only seeds of their experiment: all of them, or none."""
        (self.root / ".unfinished").mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.root / ".unfinished") as scratch:
            staging = Store(Path(scratch))
            for run in runs:
                staging.save(run)
            staged, folder = (store.folder(runs[0].record, 0).parent for store in (staging, self))
            folder.parent.mkdir(parents=True, exist_ok=True)
            if folder.exists():
                folder.rename(staged.with_name("replaced"))
            staged.rename(folder)

    def save_failure(self, failure: Failure) -> None:
        file = _failure_file(self.folder(failure, failure.seed))
        file.parent.mkdir(parents=True, exist_ok=True)
        partial = file.with_name(f".{file.name}.partial")
        _write(partial, failure.model_dump_json(indent=1).encode())
        partial.replace(file)

    def paths(self) -> list[Path]:
        return sorted(self.root.glob("*/*/*/seed-*"))


def load(paths: Iterable[Path], *, whole: bool = False, strict: bool = False) -> tuple[list[Run], list[Failure]]:
    """The runs at these paths, each seed once, and the failures that no run has made good.

    What has to be left out is warned of, or with `strict` refused.
    """
    runs: dict[tuple[str, int], Run] = {}
    failures: dict[tuple[str, int], Failure] = {}
    for path in paths:
        if not path.exists() and not (path := _failure_file(path)).exists():
            continue
        found = _read(path, whole)
        if isinstance(found, Run):
            key = found.record.fingerprint, found.record.seed
            kept = runs.setdefault(key, found)
            if kept is found or kept.table["prediction"].equals(found.table["prediction"]):
                runs[key] = found if found.weights_folder else kept
            elif strict or found.record.imported:  # two systems may have been imported under one name
                raise BenchError(f"{kept.folder} and {path} are one run with different predictions. Use only one.")
            else:
                log.warning("Left out %s, since %s is the same run with other predictions.", path, kept.folder)
        elif isinstance(found, Failure):
            failures.setdefault((found.fingerprint, found.seed), found)
        elif strict:
            raise BenchError(f"{path} is damaged ({found}). `run` trains it again.")
        else:
            log.warning("Left out %s, which is damaged (%s). `run` trains it again.", path, found)
    return list(runs.values()), [failure for key, failure in failures.items() if key not in runs]


def _read(path: Path, whole: bool) -> Run | Failure | str:
    """What is stored at the path, or why it cannot be read."""
    try:
        fields = json.loads((path / "run.json" if path.is_dir() else path).read_bytes())
        if fields["format"] > FORMAT:
            raise BenchError(f"{path} has format {fields['format']}. Upgrade absa-bench to read it.")
        if not path.is_dir():
            return Failure(**fields)
        record = Record(**fields)
        columns = COLUMNS if whole else SCORED
        options = {"page_checksum_verification": True, "read_dictionary": None if whole else CODED}
        with pq.ParquetFile(path / "predictions.parquet", **options) as file:
            table = file.read(columns, use_threads=False).select(columns)  # `read` passes over a missing column
    except (OSError, ValueError, KeyError, TypeError) as error:
        return str(error).splitlines()[0]
    if len(table) != record.n_predictions:
        return f"{len(table)} of {record.n_predictions} predictions"
    return Run(record, table, folder=path)


def _failure_file(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.failed.json")


def _write(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())  # else a power cut could leave an empty file under the final name
