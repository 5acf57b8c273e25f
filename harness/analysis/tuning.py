"""`--best-on-dev`: of the rows that a sweep gives a model, the one with the best dev accuracy. Test plays no part."""

import logging
import statistics
from dataclasses import replace

from absa_bench import metrics
from absa_bench.analysis.cells import Cell
from absa_bench.analysis.rows import ExperimentRuns, grouped
from absa_bench.errors import BenchError
from absa_bench.wording import listed

Trial = list[Cell]  # one row's cells
log = logging.getLogger(__name__)


def best_on_dev(cells: list[Cell]) -> list[Cell]:
    """The cells of each model's best row, with the number of rows that were tried."""
    tried: dict[Cell, int] = {}
    for of_model in grouped(cells, _model_of):
        trials = grouped(of_model, lambda cell: cell.group.row)
        tried |= dict.fromkeys(_best(trials) if len(trials) > 1 else trials[0], len(trials))
    best = [replace(cell, trials=tried[cell]) for cell in cells if cell in tried]
    if warning := unequal_trials(best):
        log.warning("%s", warning)
    return best


def without_lost_trials(cells: list[Cell]) -> list[Cell]:
    """As `best_on_dev`, for models that are only counted. One whose trials dev cannot rank keeps them all."""
    kept = []
    for of_model in grouped(cells, _model_of):
        try:
            kept += _best(grouped(of_model, lambda cell: cell.group.row))
        except BenchError:
            kept += of_model
    return kept


def unequal_trials(cells: list[Cell]) -> str | None:
    """Only models with something to tune count."""
    tunable = [cell for cell in cells if cell.trials and cell.experiment.encoder]
    if len({cell.trials for cell in tunable}) < 2:
        return None
    counts = listed(f"{cell.experiment.name} {cell.trials}" for cell in tunable)
    return f"The models had different numbers of trials ({counts}), which favours those with more."


def _model_of(cell: Cell) -> object:
    experiment = cell.experiment
    return experiment.name, experiment.encoder, experiment.recipe, experiment.limit


def _best(trials: list[Trial]) -> Trial:
    """By the mean over seeds, and then over data sets. On a tie, the row with the fewest changed settings wins."""
    name = trials[0][0].experiment.name
    # The survivors of a trial with failed seeds would flatter it.
    trials = [trial for trial in trials if not any(cell.group.failures for cell in trial)] or trials
    by_trial = [{cell.place.dataset: cell.group for cell in trial if cell.group.runs} for trial in trials]
    finished = [(trial, groups) for trial, groups in zip(trials, by_trial, strict=True) if groups]
    if not finished:
        return trials[0]
    datasets = dict.fromkeys(dataset for _, groups in finished for dataset in groups)
    for trial, groups in finished:
        if absent := [dataset for dataset in datasets if dataset not in groups]:
            raise BenchError(
                f"--best-on-dev needs every row of {name} on the same data sets, but {trial[0].group.label} has no "
                f"run on {listed(absent)}. Train it there, or narrow the table with --datasets."
            )
    for dataset in datasets:
        records = [groups[dataset].runs[0].record for _, groups in finished]
        if not all(record.n_dev for record in records):
            raise BenchError(
                f"--best-on-dev needs a dev split, and some runs of {name} have none. Sweep under `quick`."
            )
        if len({len(groups[dataset].runs) for _, groups in finished}) > 1:
            log.warning("The trials of %s on %s differ in their number of seeds, so luck favours some.", name, dataset)
        if len({record.n_dev for record in records}) > 1:
            raise BenchError(f"--best-on-dev cannot choose among rows of {name} that have different dev splits.")

    def merit(trial: Trial, groups: dict[str, ExperimentRuns]) -> tuple[float, int]:
        accuracy = statistics.fmean(map(_dev_accuracy, groups.values()))
        return round(accuracy, 9), -len(trial[0].experiment.changes)

    return max(finished, key=lambda pair: merit(*pair))[0]


def _dev_accuracy(group: ExperimentRuns) -> float:
    """At each run's own checkpoint, whatever --select says: one that test has chosen would let test in."""
    by_seed = [run.labels("dev", run.record.checkpoint) for run in group.runs]
    return statistics.fmean(metrics.accuracy(labels.gold, labels.predicted) for labels in by_seed)
