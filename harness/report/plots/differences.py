"""Differences from a baseline with their intervals, across data sets."""

from matplotlib.figure import Figure

from absa_bench.errors import BenchError
from absa_bench.report.layout import headline
from absa_bench.report.plots import canvas
from absa_bench.report.scores import Cell
from absa_bench.report.select import Stored
from absa_bench.report.sheet import METRIC_WORDS, listed
from absa_bench.report.table import View, compared_cells
from absa_bench.stats.inference import ALPHA


def differences(stored: Stored, baseline: str | None, metric: str) -> Figure:
    by_suite = compared_cells(stored, View(baseline=baseline))
    shown = [cell for suite, cells in by_suite.items() for _, cell in headline(suite, cells) if cell.metric == metric]
    if not (compared := [(cell, cell.comparison) for cell in shown if cell.comparison]):
        raise BenchError(
            f"These runs give no difference in {METRIC_WORDS[metric]}. It takes --baseline and another model."
        )

    def place(cell: Cell) -> str:
        return f"{cell.suite.name}/" * (len(by_suite) > 1) + cell.place[0] + f"\n{cell.slice}" * (cell.slice != "all")

    order = [(suite, dataset.name) for suite in by_suite for dataset in suite.datasets]
    compared.sort(key=lambda pair: order.index((pair[0].suite, pair[0].place[0])))
    places = list(dict.fromkeys(place(cell) for cell, _ in compared))
    rows = {cell.group.row: cell.group for cell, _ in compared}
    canvas.check_count(len(rows), "models")
    names = canvas.distinct_names(rows.values(), data=False)
    figure, (axes,) = canvas.panels(1, 0.75 + len(places) * (0.16 + 0.08 * len(rows)), extra=0.6)
    axes.axvline(0, color="#777777", linewidth=0.6)
    for index, (row, name, look) in enumerate(zip(rows, names, canvas.LOOKS, strict=False)):
        style = {"marker": look["marker"], "color": look["color"], "linestyle": "none", "markersize": 4}
        axes.plot([], [], label=name, **style)
        for cell, comparison in compared:
            if cell.group.row == row:
                height = places.index(place(cell)) + 0.7 * (index - (len(rows) - 1) / 2) / len(rows)
                if comparison.estimate:
                    axes.plot(comparison.estimate.interval(), [height] * 2, color=look["color"])
                is_real = comparison.p_holm is not None and comparison.p_holm < ALPHA
                axes.plot(comparison.diff, height, markerfacecolor=look["color"] if is_real else "white", **style)
    axes.set_yticks(range(len(places)), places)
    axes.set_ylim(len(places) - 0.5, -0.5)
    baselines = listed(comparison.baseline.group.label for _, comparison in compared)
    axes.set_xlabel(f"Points of {METRIC_WORDS[metric]} over {baselines}", wrap=True)
    canvas.legend(figure, "95% intervals, uncorrected. Filled: Holm p < 0.05")
    return figure
