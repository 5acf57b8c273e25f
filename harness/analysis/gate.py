"""The numbers behind `check`: new runs against reference runs, whatever the model's version."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from absa_bench import registry
from absa_bench.analysis.cells import Cell, headline
from absa_bench.analysis.naming import ambiguous, is_named
from absa_bench.analysis.rows import grouped
from absa_bench.analysis.runs import Filter, NoRuns, Stored, find_runs
from absa_bench.analysis.scoring import score_suites
from absa_bench.encoders import encoder_name
from absa_bench.errors import BenchError, Problems
from absa_bench.own_model import is_current
from absa_bench.stats import rules
from absa_bench.store import Experiment
from absa_bench.wording import listed

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class GatedCell:
    reference: Cell
    new: Cell | None
    gate: rules.Gate | None  # None if no new run has finished
    outdated: str | None = None  # why the stored ones do not count as new
    is_identical: bool = False  # the new seeds repeat the reference's

    @property
    def result(self) -> str:
        if self.new and self.new.group.failures:
            return "FAIL"
        return self.gate.result if self.gate else "MISSING"

    @property
    def passed(self) -> bool:
        return self.result in ("PASS", "WARN")


def check(folders: Sequence[Path], against: Path, wanted: Filter, metrics: tuple[str, ...]) -> list[GatedCell]:
    if against.resolve() in [folder.resolve() for folder in folders]:
        raise BenchError(f"{against} is among the new results too, so it would be checked against itself.")
    references = _gated_cells(find_runs([against], wanted, strict=True), metrics)
    if absent := _not_covered(references, wanted, metrics):
        raise BenchError(f"{against} has no reference for {listed(absent)} under these options.")
    try:
        new_runs = find_runs(folders, Filter(every_suite=True), strict=True)
        gated_suites = [suite for suite in new_runs.suites if any(cell.suite.name == suite.name for cell in references)]
        new_cells = _gated_cells(replace(new_runs, suites=gated_suites), metrics)
    except NoRuns:
        new_cells = []

    problems, gated = Problems(), []
    candidates = {_key(alike[0]): alike for alike in grouped(new_cells, _key)}
    for reference in references:
        with problems.caught():
            new = _counterpart(reference, candidates.get(_key(reference), []))
            gated.append(_gate(reference, new, len(references)))
    problems.raise_any()
    return gated


def _gate(reference: Cell, new: Cell | None, cells: int) -> GatedCell:
    if new and (outdated := _outdated(new.experiment, reference.experiment)):
        return GatedCell(reference, None, None, outdated)
    if new is None or not new.scores:
        return GatedCell(reference, new, None)
    gate = rules.gate(reference.scores, new.scores, cells)
    if _repeats(new, reference):
        return GatedCell(reference, new, gate._replace(result="PASS"), is_identical=True)
    return GatedCell(reference, new, gate)


def _repeats(new: Cell, reference: Cell) -> bool:
    """Whether every new seed is in the reference with the same predictions. Any drop is then the choice of seeds."""
    before = dict(zip(reference.group.seeds, reference.answers.by_seed, strict=True))
    same_order = new.answers.items["id"].equals(reference.answers.items["id"])
    return same_order and all(
        seed in before and np.array_equal(labels.predicted, before[seed].predicted)
        for seed, labels in zip(new.group.seeds, new.answers.by_seed, strict=True)
    )


def _gated_cells(stored: Stored, metrics: tuple[str, ...]) -> list[Cell]:
    """Runs of an earlier version that still lie in a folder must not answer for the present one."""
    by_suite = score_suites(stored)
    cells = [cell for cells in by_suite.values() for cell in headline(cells)]
    cells = [cell for cell in cells if cell.n_items != 0 and (not metrics or cell.place.metric in metrics)]
    latest = {_key(alike[0]): max(cell.experiment.model_version for cell in alike) for alike in grouped(cells, _key)}
    return [cell for cell in cells if cell.experiment.model_version == latest[_key(cell)]]


def _not_covered(references: list[Cell], wanted: Filter, metrics: tuple[str, ...]) -> list[str]:
    """A gate must not pass on less than it was asked to check."""
    present = set()
    for cell in references:
        encoder = cell.experiment.encoder or ""
        present |= {cell.suite.name, cell.place.dataset, cell.experiment.dataset, cell.place.metric}
        present |= {encoder, encoder.partition(":")[0]}
    asked = [*wanted.suites, *wanted.datasets, *map(encoder_name, wanted.encoders), *metrics]
    models = [name for name in wanted.models if not any(is_named(cell.experiment, name) for cell in references)]
    return [*(name for name in asked if name not in present), *models]


def _outdated(new: Experiment, reference: Experiment) -> str | None:
    card = registry.cards().get(new.model)
    due = max(reference.model_version, card.version if card else 0)
    if new.model_version < due:
        return f"the stored runs are of version {new.model_version}, and version {due} is due"
    if new.model_source:
        current = is_current(new.model, new.model_source, new.model_folder)
        if current is None:
            log.warning("The file of %s is not here, so an edit since its runs would go unnoticed.", new.model)
        elif not current:
            return "its file has been edited since the stored runs"
    return None


def _key(cell: Cell) -> tuple[object, ...]:
    """The experiment, apart from what may change between releases and machines."""
    experiment = cell.experiment
    changes = sorted((key, str(value)) for key, value in experiment.changes.items() if key != "precision")
    row = experiment.name, experiment.encoder, experiment.recipe, experiment.limit
    return cell.suite.name, cell.place, row, *changes


def _counterpart(reference: Cell, candidates: list[Cell]) -> Cell | None:
    where, experiment = f"{reference.group.described} on {reference.place.dataset}", reference.experiment
    if len(reference.scores) < (1 if experiment.deterministic else rules.FEWEST_SEEDS):
        raise BenchError(
            f"A reference needs {rules.FEWEST_SEEDS} seeds or more, but {where} has {len(reference.scores)}."
        )
    comparable = [cell for cell in candidates if _has_same_items(cell, reference)]
    if candidates and not comparable:
        raise BenchError(f"Cannot check {where}: its data or test items differ from the reference's.")
    for field in ("parser", "changes"):  # where there is a choice, the one most like the reference
        alike = [cell for cell in comparable if getattr(cell.experiment, field) == getattr(experiment, field)]
        comparable = alike or comparable
    if len(comparable) > 1:
        raise ambiguous(where, (cell.group for cell in comparable))
    return comparable[0] if comparable else None


def _has_same_items(cell: Cell, reference: Cell) -> bool:
    if cell.experiment.variant != reference.experiment.variant:
        return False
    return not cell.scores or cell.answers.key == reference.answers.key
