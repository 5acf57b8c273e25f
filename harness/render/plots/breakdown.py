"""Accuracy by slice, and confusion matrices."""

import numpy as np
from matplotlib.figure import Figure

from absa_bench.analysis.breakdown import confusion
from absa_bench.analysis.cells import Cell
from absa_bench.analysis.rows import grouped
from absa_bench.render.breakdown import NO_ANSWER
from absa_bench.render.names import Names
from absa_bench.render.plots import canvas
from absa_bench.render.plots.labels import distinct_labels, over_seeds


def slices(cells: list[Cell], names: Names) -> Figure:
    """A panel for each test set, with its slices down the side."""
    cells = [cell for cell in cells if cell.place.metric == "accuracy"]
    by_test_set = grouped(cells, lambda cell: (cell.suite.name, cell.place.dataset))
    rows = {cell.group.row: cell.group for cell in cells}
    canvas.check_count(len(rows), "models")
    canvas.check_count(len(by_test_set), "test sets", canvas.IN_A_COLUMN)
    labels = distinct_labels(rows.values(), names, data=False)
    most_slices = max(len({cell.place.slice for cell in alike}) for alike in by_test_set)

    height = 0.6 + most_slices * (0.1 + 0.04 * len(rows))
    figure, panels = canvas.panels(len(by_test_set), height, series=len(rows), sharex=True)
    for axes, alike in zip(panels, by_test_set, strict=True):
        sizes = {cell.place.slice: cell.n_items for cell in alike}
        for index, (row, label, look) in enumerate(zip(rows, labels, canvas.LOOKS, strict=False)):
            ours = [cell for cell in alike if cell.group.row == row]
            shift = 0.7 * (index - (len(rows) - 1) / 2) / len(rows)
            heights = [list(sizes).index(cell.place.slice) + shift for cell in ours]
            means, spreads = [np.mean(cell.scores) for cell in ours], [cell.std or 0 for cell in ours]
            axes.errorbar(means, heights, xerr=spreads, label=label, **canvas.as_points(look))
        axes.set_yticks(range(len(sizes)), [f"{name} ({size:,})" for name, size in sizes.items()])
        axes.set(title=_test_set(alike[0], names), ylim=(len(sizes) - 0.5, -0.5))
        axes.grid(axis="x", linewidth=0.3)
    panels[-1].set_xlabel("Accuracy (%)")
    canvas.legend(figure, over_seeds([cell.group for cell in cells]))
    return figure


def confusions(cells: list[Cell], names: Names) -> Figure:
    """A panel for each cell. The shade is the share of the gold class, and the number the items."""
    canvas.check_count(len(cells), "matrices")
    labels = distinct_labels([cell.group for cell in cells], names, data=False)
    most_classes = max(len(cell.experiment.classes) for cell in cells)
    figure, panels = canvas.tiles(len(cells), 0.8 + 0.3 * most_classes, extra=0)
    for axes, cell, label in zip(panels, cells, labels, strict=True):
        gold = list(cell.experiment.classes)
        predicted = [*gold, NO_ANSWER] if cell.answers.n_unreadable else gold
        counts = confusion(cell)[:, : len(predicted)]
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        for (row, column), count in np.ndenumerate(counts):
            color = "white" if shares[row, column] > 0.6 else "black"
            axes.text(column, row, f"{count:.1f}", ha="center", va="center", color=color)
        axes.set_xticks(range(len(predicted)), predicted, rotation=0 if len(predicted) < 5 else 30)
        axes.set_yticks(range(len(gold)), gold)
        test_set = _test_set(cell, names)
        axes.set_title(f"{label},\n{test_set}" if canvas.is_wide(figure) else f"{label}, {test_set}")
    across, down = "Predicted (items, mean over seeds)", "Gold"
    if canvas.is_wide(figure):  # a tile is too narrow for labels of its own
        figure.supxlabel(across, fontsize=8)
        figure.supylabel(down, fontsize=8)
    else:
        for axes in panels:
            axes.set(xlabel=across, ylabel=down)
    return figure


def _test_set(cell: Cell, names: Names) -> str:
    return f"{cell.suite.name}/{names.dataset(cell.place.dataset)}"
