"""Cells as the records of `table --format json` and `csv`. docs/results-format.md describes each field."""

import statistics
from typing import Any

from absa_bench.analysis.cells import Cell, Comparison
from absa_bench.analysis.costs import costs_of
from absa_bench.analysis.table import SuiteScores, View
from absa_bench.render.differences import TWO_RUNS
from absa_bench.render.sheet import Records
from absa_bench.stats import findings
from absa_bench.suites.published import Published
from absa_bench.wording import listed


def score_records(scores: list[SuiteScores], view: View) -> Records:
    records: Records = []
    for each in scores:
        records += [cell_record(cell) | (_cost_fields(cell) if view.costs else {}) for cell in each.cells]
        empty = dict.fromkeys(records[0])
        records += [empty | _published_record(figure) for figure in each.published]
    return [record for record in records if view.shows(record["metric"])]


def cell_record(cell: Cell) -> dict[str, Any]:
    experiment = cell.experiment
    ci_low, ci_high = cell.interval or (None, None)
    return {
        "suite": cell.suite.name,
        "dataset": cell.place.dataset,
        "model": experiment.name,
        "encoder": experiment.encoder,
        "recipe": experiment.recipe,
        "selection": cell.selection,
        "slice": cell.place.slice,
        "metric": cell.place.metric,
        "n_items": cell.n_items,
        "n_unreadable": sum(part.answers.n_unreadable for part in cell.parts or [cell]),
        "seeds": cell.group.seeds if cell.scores else [],
        "scores": cell.scores,
        "mean": cell.mean,
        "std": cell.std,
        "ci_low": ci_low,
        "ci_high": ci_high,
        "ci_method": _interval_method(cell),
        **_comparison_fields(cell.comparison),
        "source_mean": _mean(cell.source_scores),
        "dev_mean": _mean(cell.dev_scores),
        "selection_gain": cell.selection_gain,
        "flags": cell.flags,
        "label": cell.group.label,
        "variant": listed(part.experiment.variant for part in cell.parts or [cell]),
        "changes": experiment.changes,
        "parser": experiment.parser,
        "fingerprint": None if cell.parts else experiment.fingerprint,
        "published_in": None,
        "caveat": cell.why_no_score and f"No overall score, since {cell.why_no_score}",
        **_finding_fields(cell.comparison),
        "n_cut": cell.n_cut,
        "n_trials": cell.trials,
    }


def _comparison_fields(comparison: Comparison | None) -> dict[str, Any]:
    estimate = (comparison.estimate or comparison.of_two_runs) if comparison else None
    diff_low, diff_high = estimate.interval() if estimate else (None, None)
    return {
        "baseline": comparison.baseline.group.label if comparison else None,
        "baseline_encoder": comparison.baseline.experiment.encoder if comparison else None,
        "diff": comparison.diff if comparison else None,
        "diff_low": diff_low,
        "diff_high": diff_high,
        "p": estimate.p if estimate else None,
        "p_holm": comparison.p_holm if comparison else None,
        "holm_family": comparison.family if comparison and comparison.family else None,
        "p_this_set": comparison.estimate.on_this_set.p if comparison and comparison.estimate else None,
    }


def _finding_fields(comparison: Comparison | None) -> dict[str, Any]:
    finding = comparison.finding if comparison else None
    bound_low = bound_high = test = None
    if comparison and comparison.estimate and finding:
        (bound_low, bound_high), test = findings.bounds(comparison.estimate), "seeds and sentences"
    elif comparison and comparison.of_two_runs:
        test = TWO_RUNS
    return {"test": test, "bound_low": bound_low, "bound_high": bound_high, "finding": finding}


def _cost_fields(cell: Cell) -> dict[str, Any]:
    costs = costs_of(cell)
    return {
        "n_parameters": costs.n_parameters,
        "train_seconds": costs.train_seconds,
        "items_per_second": costs.items_per_second,
        "device": listed(costs.devices) or None,
    }


def _interval_method(cell: Cell) -> str | None:
    if cell.sample is None:
        return None
    return "seeds and sentences" if cell.group.is_testable else "bootstrap only"


def _mean(scores: list[float]) -> float | None:
    return statistics.fmean(scores) if scores else None


def _published_record(figure: Published) -> dict[str, Any]:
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
        "published_in": f"{figure.source}, citing {figure.cited}" if figure.cited else figure.source,
        "caveat": "; ".join(figure.doubts) or None,
    }
