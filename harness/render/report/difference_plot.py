"""Where the marks of the difference plot stand. The template draws it, in the page's width and colours."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from absa_bench.analysis.cells import Cell
from absa_bench.analysis.rows import grouped
from absa_bench.analysis.table import SuiteScores
from absa_bench.metrics import METRICS
from absa_bench.render import captions
from absa_bench.render.differences import finding_in_words, signed
from absa_bench.render.report.findings import headline_in_order
from absa_bench.render.report.naming import NAMES, place_name, row_names
from absa_bench.render.sheet import interval_text

STEPS = (0.5, 1, 2, 5, 10, 20, 50)  # points between ticks
MOST_STEPS = 4


class Line(NamedTuple):
    model: str
    diff: float
    interval: tuple[float, float] | None
    is_significant: bool
    value: str
    description: str


@dataclass(frozen=True)
class Plot:
    title: str
    lines: dict[str, list[Line]]  # by data set and slice

    @cached_property
    def ticks(self) -> list[float]:
        """They span zero and every interval."""
        ends = [end for lines in self.lines.values() for line in lines for end in line.interval or [line.diff]]
        low, high = min(-STEPS[0], *ends), max(STEPS[0], *ends)
        step = next((step for step in STEPS if high - low <= step * MOST_STEPS), math.ceil((high - low) / MOST_STEPS))
        return [step * index for index in range(math.floor(low / step), math.ceil(high / step) + 1)]

    def at(self, points: float) -> str:
        return f"{(points - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]):.2%}"


def difference_plots(scores: SuiteScores) -> list[Plot]:
    """One for each metric of the suite's first table."""
    names = row_names(scores.cells)
    plots = []
    compared = [cell for cell in headline_in_order(scores) if cell.comparison]
    for cells in grouped(compared, lambda cell: cell.place.metric):
        title = f"Points of {METRICS[cells[0].place.metric].name} over {captions.baselines(cells, NAMES)}"
        lines = {
            place_name(alike[0]): [_line(cell, names[cell.group.row]) for cell in alike]
            for alike in grouped(cells, place_name)
        }
        plots.append(Plot(title, lines))
    return plots


def _line(cell: Cell, name: str) -> Line:
    comparison = cell.comparison
    assert comparison
    interval = comparison.estimate.interval() if comparison.estimate else None
    description = " ".join(
        filter(None, [signed(comparison), interval_text(interval, "+"), finding_in_words(comparison)])
    )
    return Line(name, comparison.diff, interval, comparison.is_significant, signed(comparison), description)
