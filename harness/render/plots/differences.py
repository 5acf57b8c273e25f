"""Differences from a baseline with their intervals, across data sets."""

from matplotlib.figure import Figure

from absa_bench import registry
from absa_bench.analysis.cells import OVERALL, Cell, headline
from absa_bench.analysis.table import SuiteScores
from absa_bench.errors import BenchError
from absa_bench.metrics import METRICS
from absa_bench.render.names import Names
from absa_bench.render.plots import canvas
from absa_bench.render.plots.labels import distinct_labels
from absa_bench.spec import ALL
from absa_bench.wording import listed


def differences(scores: list[SuiteScores], metric: str, names: Names) -> Figure:
    shown = [cell for each in scores for cell in headline(each.cells) if cell.place.metric == metric]
    compared = [(cell, cell.comparison) for cell in shown if cell.comparison]
    if not compared:
        raise BenchError(
            f"These runs give no difference in {METRICS[metric].name}. It takes --baseline and another model."
        )

    def place(cell: Cell) -> str:
        dataset = names.dataset(cell.place.dataset)
        name = f"{cell.suite.name}/{dataset}" if len(scores) > 1 else dataset
        return name if cell.place.slice == ALL.name else f"{name}\n{cell.place.slice}"

    order = [(each.suite, name) for each in scores for name in (*registry.dataset_names(each.suite), OVERALL)]
    compared.sort(key=lambda pair: order.index((pair[0].suite, pair[0].place.dataset)))
    places = list(dict.fromkeys(place(cell) for cell, _ in compared))
    rows = {cell.group.row: cell.group for cell, _ in compared}
    canvas.check_count(len(rows), "models")
    labels = distinct_labels(rows.values(), names, data=False)
    figure, (axes,) = canvas.panels(1, 0.75 + len(places) * (0.16 + 0.08 * len(rows)), extra=0.6, series=len(rows))
    axes.axvline(0, color="#777777", linewidth=0.6)
    for index, (row, label, look) in enumerate(zip(rows, labels, canvas.LOOKS, strict=False)):
        style = canvas.as_points(look | {"markersize": 4})
        axes.plot([], [], label=label, **style)
        for cell, comparison in compared:
            if cell.group.row == row:
                height = places.index(place(cell)) + 0.7 * (index - (len(rows) - 1) / 2) / len(rows)
                if comparison.estimate:
                    axes.plot(comparison.estimate.interval(), [height] * 2, color=look["color"])
                fill = look["color"] if comparison.is_significant else "white"
                axes.plot(comparison.diff, height, markerfacecolor=fill, **style)
    axes.set_yticks(range(len(places)), places)
    axes.set_ylim(len(places) - 0.5, -0.5)
    baselines = listed(names.row(comparison.baseline.group) for _, comparison in compared)
    axes.set_xlabel(f"Points of {METRICS[metric].name} over {baselines}", wrap=True)
    canvas.legend(figure, "95% intervals, uncorrected. Filled: Holm p < 0.05")
    return figure
