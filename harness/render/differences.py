"""The table of differences from a baseline, in which each test ends in a finding."""

import textwrap

from absa_bench.analysis.cells import Cell, Comparison
from absa_bench.analysis.doubts import faults
from absa_bench.render import captions
from absa_bench.render.layout import Layout
from absa_bench.render.sheet import ABSENT, Entry, Row, Table, interval_text, p_text
from absa_bench.stats import findings

FINDING_WIDTH = 23  # characters in a terminal's cell
TWO_RUNS = "these two runs alone"
LIST_HEADINGS = ("Difference", "95% interval", "p", "Holm p", "Finding")


def signed(comparison: Comparison) -> str:
    return f"{comparison.diff:+z.2f}*" if comparison.is_significant else f"{comparison.diff:+z.2f}"


def finding_in_words(comparison: Comparison) -> str:
    if comparison.estimate and comparison.p_holm is not None:
        return findings.in_words(comparison.estimate, comparison.p_holm, comparison.margin)
    return TWO_RUNS if comparison.of_two_runs else "no test"


def as_grid(layout: Layout, title: str, with_findings: bool) -> Table:
    """Laid out like the scores, which suits a terminal."""
    rows = [
        Row(layout.labels_of(group), [_grid_entry(cell, with_findings) for cell in cells], block=group.row[1:])
        for group, cells in zip(layout.rows, layout.cells, strict=True)
    ]
    caption, marks = captions.of_differences(layout.shown, layout.names)
    return Table(title, caption, layout.label_headings, layout.headings, rows, marks=marks)


def as_list(layout: Layout, title: str) -> Table:
    """A line for each test, column by column, which suits a page. Overall tests come first."""
    rows = []
    order = sorted(
        range(len(layout.columns)), key=lambda index: not any(_is_overall(row[index]) for row in layout.cells)
    )
    for index in order:
        for group, cells in zip(layout.rows, layout.cells, strict=True):
            if (cell := cells[index]) and cell.comparison:
                labels = [*layout.labels_of(group), " ".join(layout.headings[index])]
                rows.append(Row(labels, _list_entries(cell, cell.comparison), block=layout.headings[index][0]))
    caption, marks = captions.of_differences(layout.shown, layout.names)
    headings = [("", heading) for heading in LIST_HEADINGS]
    return Table(title, caption, [*layout.label_headings, "Score"], headings, rows, marks=marks, prose_columns=1)


def _is_overall(cell: Cell | None) -> bool:
    return bool(cell and cell.parts)


def _mark(cell: Cell, comparison: Comparison) -> str:
    return "!" if faults(cell) or faults(comparison.baseline) else ""


def _grid_entry(cell: Cell | None, with_findings: bool) -> Entry:
    if cell is None or cell.comparison is None:
        return Entry(ABSENT)
    comparison = cell.comparison
    estimate = comparison.estimate or (comparison.of_two_runs if with_findings else None)
    if estimate is None:
        return Entry(signed(comparison), _mark(cell, comparison), ("no test",))
    below = [interval_text(estimate.interval(), "+"), f"p {p_text(estimate.p)}"]
    if comparison.estimate:
        below.append(f"Holm {p_text(comparison.p_holm)}")
    if with_findings:
        below += textwrap.wrap(finding_in_words(comparison), FINDING_WIDTH)
    return Entry(signed(comparison), _mark(cell, comparison), tuple(below))


def _list_entries(cell: Cell, comparison: Comparison) -> list[Entry]:
    estimate = comparison.estimate or comparison.of_two_runs
    return [
        Entry(signed(comparison), _mark(cell, comparison)),
        Entry(interval_text(estimate.interval(), "+") if estimate else ABSENT),
        Entry(p_text(estimate.p if estimate else None)),
        Entry(p_text(comparison.p_holm)),
        Entry(finding_in_words(comparison)),
    ]
