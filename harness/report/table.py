"""The `table` job."""

import logging
import statistics
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from absa_bench import registry
from absa_bench.report import formats, paired
from absa_bench.report.layout import lay_out
from absa_bench.report.naming import plain_name
from absa_bench.report.scores import Cell, score_suites
from absa_bench.report.select import Filter, Stored, select
from absa_bench.report.sheet import Table
from absa_bench.spec import Suite
from absa_bench.suites.published import Published, published

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class View:
    """What a table shows of its runs."""

    selection: str = "dev"
    baseline: str | None = None
    intervals: bool = False
    published: bool = False
    models: tuple[str, ...] = ()  # narrows the published rows


def select_with_baseline(folders: list[Path] | None, wanted: Filter, baseline: str | None) -> Stored:
    return select(folders, replace(wanted, models=(*wanted.models, baseline)) if wanted.models and baseline else wanted)


def render(stored: Stored, view: View, form: str, width: int = 80) -> str:
    if form in formats.DATA_FORMATS:
        return formats.as_data(records(stored, view), form)
    return formats.as_text(tables(stored, view), form, width)


def compared_cells(stored: Stored, view: View) -> dict[Suite, list[Cell]]:
    by_suite = score_suites(stored, view.selection)
    if view.intervals:
        paired.resample(cell for cells in by_suite.values() for cell in cells)
    paired.compare_with(by_suite.values(), view.baseline)
    return by_suite


def tables(stored: Stored, view: View) -> list[Table]:
    found = []
    for suite, cells in compared_cells(stored, view).items():
        notes = [note for model, note in stored.notes.items() if any(cell.group.name == model for cell in cells)]
        found += lay_out(suite, cells, view.intervals, _figures(suite, cells, view), notes)
    return found


def records(stored: Stored, view: View) -> list[dict[str, Any]]:
    for note in stored.notes.values():
        log.warning("%s", note)
    found: list[dict[str, Any]] = []
    for suite, cells in compared_cells(stored, replace(view, intervals=True)).items():
        found += map(cell_record, cells)
        found += [dict.fromkeys(found[0]) | _figure_record(figure) for figure in _figures(suite, cells, view)]
    return found


def _figures(suite: Suite, cells: list[Cell], view: View) -> list[Published]:
    """For these data sets. Ablations appear only beside their runs, or by name."""
    if not view.published:
        return []
    names = {plain_name(name) for name in view.models}
    ablations = {name for card in registry.cards().values() for name in card.presets} - {c.group.name for c in cells}
    figures = [
        figure
        for figure in published()
        if figure.suite == suite.name and not figure.repeated
        if any(cell.group.setup.dataset == figure.dataset for cell in cells)
        if (not names and figure.model not in ablations)
        or figure.model in names
        or (figure.model == "vanilla" and figure.encoder in names)
    ]
    if not figures:
        log.warning("The papers give no figure for these models and data sets in the suite %s.", suite.name)
    return figures


def cell_record(cell: Cell) -> dict[str, Any]:
    setup, comparison = cell.group.setup, cell.comparison
    estimate = comparison.estimate if comparison else None
    ci_low, ci_high = cell.interval or (None, None)
    diff_low, diff_high = estimate.interval() if estimate else (None, None)
    return {
        "suite": cell.suite.name,
        "dataset": setup.dataset,
        "model": cell.group.name,
        "encoder": setup.encoder,
        "recipe": setup.recipe,
        "selection": cell.selection,
        "slice": cell.slice,
        "metric": cell.metric,
        "n_items": cell.n_items,
        "seeds": cell.group.seeds if cell.scores else [],
        "scores": cell.scores,
        "mean": cell.mean,
        "std": cell.std,
        "ci_low": ci_low,
        "ci_high": ci_high,
        "ci_method": cell.sample and ("seeds and sentences" if cell.group.is_testable else "bootstrap only"),
        "baseline": comparison and comparison.baseline.group.label,
        "baseline_encoder": comparison and comparison.baseline.group.setup.encoder,
        "diff": comparison and comparison.diff,
        "diff_low": diff_low,
        "diff_high": diff_high,
        "p": estimate and estimate.p,
        "p_holm": comparison and comparison.p_holm,
        "holm_family": (comparison and comparison.family) or None,
        "p_this_set": estimate and estimate.on_this_set.p,
        "source_mean": statistics.fmean(cell.source_scores) if cell.source_scores else None,
        "dev_mean": statistics.fmean(cell.dev_scores) if cell.dev_scores else None,
        "selection_gain": cell.selection_gain,
        "flags": cell.flags,
        "label": cell.group.label,
        "variant": setup.variant,
        "changes": setup.changes,
        "parser": setup.parser,
        "fingerprint": setup.fingerprint,
        "published_in": None,
        "caveat": None,
    }


def _figure_record(figure: Published) -> dict[str, Any]:
    return figure.model_dump(include={"suite", "dataset", "encoder", "slice", "metric", "std"}) | {
        "model": figure.name,
        "recipe": "published",
        "selection": "published",
        "seeds": [],
        "scores": [],
        "mean": figure.value,
        "flags": ["published"],
        "label": figure.name,
        "changes": {},
        "published_in": figure.source + (f", citing {figure.cited}" if figure.cited else ""),
        "caveat": "; ".join(figure.doubts) or None,
    }
