"""Finds the experiments that differ in one setting and nothing else."""

from dataclasses import dataclass
from typing import Any

from absa_bench.analysis.cells import Cell
from absa_bench.analysis.rows import grouped
from absa_bench.analysis.runs import Stored
from absa_bench.analysis.scoring import score_suites
from absa_bench.errors import BenchError
from absa_bench.hashing import digest
from absa_bench.spec import ALL
from absa_bench.store.identity import HASHED_FIELDS

ALIKE_ALONG_A_SWEEP = HASHED_FIELDS | {"recipe", "encoder"}


@dataclass(frozen=True)
class Sweep:
    setting: str
    values: list[Any]  # in order
    lines: list[list[Cell]]  # each in the order of the values

    def value_of(self, cell: Cell) -> Any:
        return cell.experiment.all_settings[self.setting]


def find_sweep(stored: Stored, setting: str | None, metric: str, rule: str | None = None) -> Sweep:
    """`setting` may be None if only one is swept. An experiment is scored on the first suite that has it."""
    by_experiment: dict[str, Cell] = {}
    for cells in score_suites(stored, rule).values():
        for cell in cells:
            if cell.scores and (cell.place.slice, cell.place.metric) == (ALL.name, metric):
                by_experiment.setdefault(cell.experiment.fingerprint, cell)
    cells = list(by_experiment.values())

    changed = sorted({key for cell in cells for key in cell.experiment.changes})
    sweeps = {key: lines for key in changed if (lines := _lines(cells, key))}
    if not sweeps:
        raise BenchError("These runs hold no sweep. Train one with, for example: --set top_k=1,2,3,4")
    if setting is None and len(sweeps) == 1:
        (setting,) = sweeps
    if setting is None or setting not in sweeps:
        raise BenchError(f"Name the swept setting with --setting. These runs vary: {', '.join(sweeps)}.")
    values = {cell.experiment.all_settings[setting] for line in sweeps[setting] for cell in line}
    return Sweep(setting, sorted(values, key=_none_first), sweeps[setting])


def _lines(cells: list[Cell], setting: str) -> list[list[Cell]]:
    def all_else(cell: Cell) -> str:
        experiment = cell.experiment
        return digest([experiment.model_dump(include=ALIKE_ALONG_A_SWEEP), experiment.all_settings | {setting: None}])

    lines = grouped((cell for cell in cells if setting in cell.experiment.all_settings), all_else)
    return [
        sorted(line, key=lambda cell: _none_first(cell.experiment.all_settings[setting]))
        for line in lines
        if len(line) > 1
    ]


def _none_first(value: Any) -> tuple[bool, Any]:
    return value is not None, value
