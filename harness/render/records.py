"""Cells as the records of `table --format json` and `csv`. docs/results-format.md describes each field."""

import statistics
from typing import Any

from absa_bench.analysis.cells import Cell, Comparison
from absa_bench.analysis.table import SuiteScores
from absa_bench.render.sheet import Records
from absa_bench.suites.published import Published


def score_records(scores: list[SuiteScores]) -> Records:
    records: Records = []
    for each in scores:
        records += map(cell_record, each.cells)
        empty = dict.fromkeys(records[0])
        records += [empty | _published_record(figure) for figure in each.published]
    return records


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
        "n_unreadable": cell.answers.n_unreadable,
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
        "variant": experiment.variant,
        "changes": experiment.changes,
        "parser": experiment.parser,
        "fingerprint": experiment.fingerprint,
        "published_in": None,
        "caveat": None,
    }


def _comparison_fields(comparison: Comparison | None) -> dict[str, Any]:
    estimate = comparison.estimate if comparison else None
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
        "p_this_set": estimate.on_this_set.p if estimate else None,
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
