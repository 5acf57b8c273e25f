"""The `table` job."""

import statistics
from typing import Any

from absa_bench.report import formats
from absa_bench.report.layout import lay_out
from absa_bench.report.rows import group_runs
from absa_bench.report.scores import Cell, score_group, with_baselines
from absa_bench.report.select import Stored, in_suite
from absa_bench.spec import Suite


def score(stored: Stored, suite: Suite, selection: str) -> list[Cell]:
    runs = [run for run in stored.runs if in_suite(run.record, suite)]
    failures = [failure for failure in stored.failures if in_suite(failure, suite)]
    return with_baselines(
        [cell for group in group_runs(runs, failures) for cell in score_group(suite, group, selection)]
    )


def render(stored: Stored, form: str, selection: str = "dev", width: int = 80) -> str:
    by_suite = {suite: cells for suite in stored.suites if (cells := score(stored, suite, selection))}
    if form in ("json", "csv"):
        return formats.as_data([cell_record(cell) for cells in by_suite.values() for cell in cells], form)
    return formats.as_text([table for suite, cells in by_suite.items() for table in lay_out(suite, cells)], form, width)


def cell_record(cell: Cell) -> dict[str, Any]:
    setup = cell.group.setup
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
        "seeds": [run.record.seed for run in cell.group.runs] if cell.scores else [],
        "scores": cell.scores,
        "mean": cell.mean,
        "std": cell.std,
        "source_mean": statistics.fmean(cell.source_scores) if cell.source_scores else None,
        "dev_mean": statistics.fmean(cell.dev_scores) if cell.dev_scores else None,
        "baseline": cell.baseline and cell.baseline.group.name,
        "diff": cell.diff,
        **dict.fromkeys(["ci_low", "ci_high", "diff_low", "diff_high", "p", "p_holm"]),
        "flags": cell.flags,
        "label": cell.group.label,
        "changes": setup.changes,
        "parser": setup.parser,
        "fingerprint": setup.fingerprint,
    }
