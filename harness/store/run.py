"""A run in memory: its record and its predictions."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from absa_bench.checkpoints import LAST, ON_DEV
from absa_bench.metrics import NO_ANSWER
from absa_bench.spec import TEST
from absa_bench.store.records import Record

COLUMNS = ["split", "selection", "id", "cluster", "unit", "slice", "gold", "prediction", "logits"]
CODED = ["split", "selection", "unit", "slice"]  # text with few values, which is read as numbers
WEIGHTS = "weights"


class Labels(NamedTuple):
    """The items of one split under one checkpoint rule, as arrays."""

    gold: NDArray[np.int8]
    predicted: NDArray[np.int8]
    unit: NDArray[np.int32]
    row: NDArray[np.intp]  # in the run's predictions
    slices: dict[str, NDArray[np.bool_]]

    def part(self, chosen: NDArray[np.bool_]) -> "Labels":
        return Labels(self.gold[chosen], self.predicted[chosen], self.unit[chosen], self.row[chosen], {})


@dataclass(frozen=True)
class Run:
    record: Record
    table: pa.Table  # once loaded, only the columns that scores need, unless all were asked for
    weights: dict[str, bytes] = field(default_factory=dict)  # files to be saved with it
    folder: Path | None = None  # where it was loaded from
    sealed: bool = False  # whether its run.json had a seal, which then held

    @classmethod
    def of(cls, record: Record, predictions: pd.DataFrame, weights: dict[str, bytes] | None = None) -> "Run":
        """NO_ANSWER is stored as a missing value, which no script can take for a class's index."""
        labels = predictions["prediction"].astype("Int8")
        stored = predictions.assign(prediction=labels.mask(labels == NO_ANSWER))[COLUMNS]
        table = pa.Table.from_pandas(stored, preserve_index=False).replace_schema_metadata()
        return cls(record, table, weights or {})

    @cached_property
    def predictions(self) -> pd.DataFrame:
        frame: pd.DataFrame = self.table.to_pandas(ignore_metadata=True, use_threads=False)
        return frame

    @property
    def weights_folder(self) -> Path | None:
        return self.folder / WEIGHTS if self.folder and (self.folder / WEIGHTS).is_dir() else None

    @property
    def splits(self) -> list[str]:
        """Those that it has predictions for."""
        return self._coded["split"].names

    def has(self, split: str, rule: str) -> bool:
        return split in self.splits and self._stored_as(rule) in self._coded["selection"].names

    def rows(self, split: str, rule: str) -> pd.DataFrame:
        return self.predictions[self._chosen(split, rule)]

    def labels(self, split: str, rule: str) -> Labels:
        """Scores need no DataFrame, which takes longer to build than the file takes to read."""
        chosen = self._chosen(split, rule)
        slices = self._coded["slice"]
        return Labels(
            gold=self.table["gold"].to_numpy()[chosen],
            predicted=self.table["prediction"].fill_null(NO_ANSWER).to_numpy()[chosen],
            unit=self._coded["unit"].codes[chosen],
            row=chosen.nonzero()[0],
            slices={name: slices.equals(name)[chosen] for name in slices.names},
        )

    @cached_property
    def collapsed(self) -> bool:
        """Whether its usual checkpoint gives every test item the same class."""
        split = TEST if TEST in self.splits else self.splits[0]  # an import has only the test set that it was for
        predicted = self.labels(split, self.record.checkpoint).predicted
        return len(predicted) > 1 and bool((predicted == predicted[0]).all())

    def _stored_as(self, rule: str) -> str:
        """The value of the `selection` column that holds a rule's predictions."""
        record = self.record
        if record.imported:  # it has one set of predictions
            return ON_DEV.name
        if record.format == 1 and rule == LAST.name:
            # Format 1 has no rows for `last`. But where dev had nothing to choose by or among, it stands for it.
            has_choice = record.n_dev and record.training and record.training.train_steps
            return rule if has_choice else ON_DEV.name
        return rule

    def _chosen(self, split: str, rule: str) -> NDArray[np.bool_]:
        return self._coded["split"].equals(split) & self._coded["selection"].equals(self._stored_as(rule))

    @cached_property
    def _coded(self) -> dict[str, "_Coded"]:
        return {column: _Coded(self.table[column]) for column in CODED}


class _Coded:
    """A column of text as numbers, with -1 for a missing value."""

    def __init__(self, column: pa.ChunkedArray) -> None:
        self._array = column.combine_chunks().dictionary_encode()
        self.codes: NDArray[np.int32] = self._array.indices.fill_null(-1).to_numpy()

    @cached_property
    def names(self) -> list[str]:
        return list(self._array.dictionary.to_pylist())

    def equals(self, name: str) -> NDArray[np.bool_]:
        if name not in self.names:
            return np.zeros(len(self.codes), bool)
        return np.equal(self.codes, self.names.index(name))
