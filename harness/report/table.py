"""The `table` job."""

from absa_bench.report import formats
from absa_bench.report.layout import lay_out
from absa_bench.report.rows import group_runs
from absa_bench.report.scores import Cell, score_group
from absa_bench.report.select import Stored, in_suite
from absa_bench.spec import Suite


def score(stored: Stored, suite: Suite, selection: str) -> list[Cell]:
    runs = [run for run in stored.runs if in_suite(run.record, suite)]
    failures = [failure for failure in stored.failures if in_suite(failure, suite)]
    return [cell for group in group_runs(runs, failures) for cell in score_group(suite, group, selection)]


def render(stored: Stored, form: str, selection: str = "dev", width: int = 80) -> str:
    by_suite = {suite: cells for suite in stored.suites if (cells := score(stored, suite, selection))}
    if form in ("json", "csv"):
        cells = [cell for cells in by_suite.values() for cell in cells]
        return formats.as_json(cells) if form == "json" else formats.as_csv(cells)
    tables = [table for suite, cells in by_suite.items() for table in lay_out(suite, cells)]
    if form == "terminal":
        return "\n\n\n".join(formats.terminal(table, width) for table in tables)
    return "\n\n".join(map(formats.markdown if form == "markdown" else formats.latex, tables))
