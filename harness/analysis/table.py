"""The numbers behind `table`."""

import logging
from dataclasses import dataclass, field, replace

from absa_bench import registry
from absa_bench.analysis import baselines, paired
from absa_bench.analysis.cells import Cell
from absa_bench.analysis.naming import is_named, plain_name
from absa_bench.analysis.overall import overall_baselines, overall_cells
from absa_bench.analysis.runs import Filter, Stored
from absa_bench.analysis.scoring import score_suites
from absa_bench.analysis.tuning import best_on_dev
from absa_bench.errors import BenchError
from absa_bench.metrics import METRICS
from absa_bench.spec import Section, Suite
from absa_bench.stats.findings import MARGIN
from absa_bench.suites.published import Published, published
from absa_bench.wording import listed

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class View:
    """What a table shows of its runs."""

    rule: str | None = None  # None for each experiment's own checkpoint rule
    baseline: str | None = None  # without one, an ablation's is its full model
    intervals: bool = False
    published: Filter | None = None  # adds the published figures that it lets through
    overall: bool = False
    margin: float = MARGIN
    best_on_dev: bool = False
    own_ablations: bool = False  # a changed setting of a user's model counts as an ablation
    costs: bool = False
    every_published: bool = False  # whatever `published` says; for checking a written table
    metrics: tuple[str, ...] = ()  # all if empty. It changes no p, since each metric has its own correction

    def shows(self, metric: str) -> bool:
        return not self.metrics or metric in self.metrics

    def sections_of(self, suite: Suite) -> list[Section]:
        sections = [replace(section, metrics=tuple(filter(self.shows, section.metrics))) for section in suite.sections]
        return [section for section in sections if section.metrics]


@dataclass(frozen=True)
class SuiteScores:
    suite: Suite
    cells: list[Cell]
    published: list[Published] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on runs that were left out


def score_table(stored: Stored, view: View) -> list[SuiteScores]:
    by_suite = {suite: cells for suite, cells in score_suites(stored, view.rule).items() if view.sections_of(suite)}
    _check_metrics(view.metrics, list(by_suite))
    if view.baseline:
        _check_baseline(view.baseline, [cell for cells in by_suite.values() for cell in cells])
    scores = []
    for suite, cells in by_suite.items():
        every_trial, untested = cells, []
        if view.best_on_dev:
            cells = best_on_dev(cells)
        if view.baseline:
            against = baselines.named_baselines(cells, view.baseline)
        else:
            against = baselines.full_models(cells, of_own_models=view.own_ablations)
            untested = _parted_from_full_model(every_trial, cells, against) if view.best_on_dev else []
        if view.overall:
            overall = overall_cells(cells)
            cells, against = cells + overall, {**against, **overall_baselines(overall, against)}
        models = {cell.experiment.name for cell in cells}
        scores.append(
            SuiteScores(
                suite=suite,
                cells=paired.with_statistics(cells, against, intervals=view.intervals, margin=view.margin),
                published=_published(suite, cells, view),
                notes=[note for model, note in stored.notes.items() if model in models] + untested,
            )
        )
    return scores


def _parted_from_full_model(every_trial: list[Cell], best: list[Cell], against: paired.Baselines) -> list[str]:
    before = {cell.group for cell, baseline in baselines.full_models(every_trial).items() if baseline}
    labels = listed(cell.group.label for cell in best if cell.group in before and not against.get(cell))
    return [f"No difference is given for {labels}: the full model's best trial has other settings."] if labels else []


def _check_metrics(metrics: tuple[str, ...], suites: list[Suite]) -> None:
    for metric in metrics:
        if not any(metric in suite.metrics for suite in suites):
            raise BenchError(f"No suite of the selected runs is scored by {METRICS[metric].name}.")


def _check_baseline(baseline: str, cells: list[Cell]) -> None:
    if not any(is_named(cell.experiment, baseline) for cell in cells):
        rows = dict.fromkeys(cell.group.described for cell in cells)
        raise BenchError(f"No selected run is of the baseline '{baseline}'. The rows are: {'; '.join(rows)}.")


def _published(suite: Suite, cells: list[Cell], view: View) -> list[Published]:
    datasets = {cell.place.dataset for cell in cells}
    figures = [
        each for each in published() if each.is_of(suite.name) and each.dataset in datasets and not each.repeated
    ]
    if view.every_published:
        return figures
    if view.published is None:
        return []
    with_runs = {cell.experiment.name for cell in cells}
    figures = [figure for figure in figures if _is_wanted(figure, view.published, with_runs)]
    if not figures:
        log.warning("The papers give no figure for these models and data sets in the suite %s.", suite.name)
    return figures


def _is_wanted(figure: Published, wanted: Filter, with_runs: set[str]) -> bool:
    """Ablations and prompted models appear only beside their runs, or by name."""
    if wanted.encoders and not (figure.encoder and wanted.keeps_encoder(figure.encoder)):
        return False
    if not wanted.models:
        is_ablation = figure.model in registry.models() and figure.model not in registry.cards()
        return not (is_ablation or figure.prompted_with) or figure.model in with_runs
    for name in map(plain_name, wanted.models):
        card, preset = registry.models().get(name, (None, None))
        if name == figure.model or (
            card and preset and (card.name, preset.encoder or "") == (figure.model, figure.encoder)
        ):
            return True
    return False
