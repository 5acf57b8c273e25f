"""Figures of scores: sweeps, learning curves and slices."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from absa_bench.analysis.cells import Cell
from absa_bench.analysis.rows import group_runs
from absa_bench.analysis.sweeps import Sweep
from absa_bench.checkpoints import LAST, ON_DEV, ON_TEST
from absa_bench.errors import BenchError
from absa_bench.metrics import METRICS
from absa_bench.render.names import Names
from absa_bench.render.plots import canvas
from absa_bench.render.plots.labels import distinct_labels, over_seeds
from absa_bench.spec import Slice
from absa_bench.store import Record, Run

TRAIN_FRACTION = "train_fraction"


def sweep(found: Sweep, metric: str, names: Names) -> Figure:
    """Dev above test. Runs that hold out no dev get only the second panel."""
    canvas.check_count(len(found.lines), "curves")
    has_dev = any(cell.dev_scores for line in found.lines for cell in line)
    count, height = (2, 1.35) if has_dev else (1, 1.9)
    crowding = max(1, len(found.lines) / canvas.IN_A_COLUMN)
    figure, panels = canvas.panels(count, height * crowding, series=len(found.lines), sharex=has_dev)
    test = panels[-1]
    # A low-resource curve is read by its slope, so it is drawn to scale. Other values stand at even steps.
    to_scale = found.setting == TRAIN_FRACTION
    places = {value: value if to_scale else index for index, value in enumerate(found.values)}
    nudge = (0.006 if to_scale else 0.06) / crowding**2  # so that error bars do not hide each other

    labels = distinct_labels([line[0].group for line in found.lines], names, swept=found.setting)
    for index, (line, label, look) in enumerate(zip(found.lines, labels, canvas.LOOKS, strict=False)):
        across = [places[found.value_of(cell)] + nudge * (index - (len(labels) - 1) / 2) for cell in line]
        style = {"capsize": 1.5, "elinewidth": 0.6, "label": label, **look}
        test.errorbar(across, *_mean_and_std([cell.scores for cell in line]), **style)
        if has_dev:
            panels[0].errorbar(across, *_mean_and_std([cell.dev_scores for cell in line]), **style)

    if has_dev:
        panels[0].set_ylabel(f"Dev {METRICS[metric].name} (%)")
    test.set_ylabel(f"Test {METRICS[metric].name} (%)")
    if to_scale:
        test.set(xlabel="Share of the training sentences", xlim=(0, None))
        test.xaxis.set_major_formatter(PercentFormatter(xmax=1, decimals=0))
    else:
        test.set_xlabel(found.setting)
        test.set_xticks(list(places.values()), [str(value) for value in places])
    canvas.legend(figure, over_seeds([cell.group for line in found.lines for cell in line]))
    return figure


def curves(runs: list[Run], seed: int | None, metric: str, names: Names) -> Figure:
    trained = [run for run in runs if run.record.training and run.record.training.train_steps]
    groups = group_runs(run for run in trained if seed in (None, run.record.seed))
    if not groups:
        raise BenchError("None of these runs has a learning curve." if seed is None else f"No run has seed {seed}.")
    canvas.check_count(len(groups), "panels")
    figure, panels = canvas.tiles(len(groups), 1.25, extra=0.7, sharey=True)
    for axes, group, label in zip(panels, groups, distinct_labels(groups, names), strict=True):
        record = group.runs[0].record
        _draw_curve(axes, record, metric)
        axes.set_title(f"{label}, seed {record.seed}", wrap=True)
        axes.margins(0.06, 0.15)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    for axes in canvas.bottom_row(figure):
        axes.set_xlabel("Epoch")
    name = METRICS[metric].name
    figure.supylabel(f"{name[0].upper()}{name[1:]} (%)", fontsize=8)
    canvas.legend(figure, columns=2)
    return figure


def _draw_curve(axes: Axes, record: Record, metric: str) -> None:
    assert record.training
    curve, selected_steps = record.training.curve, record.training.selected_steps
    for split, look in zip(("dev", "test"), canvas.LOOKS, strict=False):
        scores = [getattr(point, f"{split}_{metric}") for point in curve]
        if None not in scores:
            markersize = 2 if len(scores) < 40 else 0
            axes.plot([point.epoch for point in curve], scores, label=split, markersize=markersize, **look)
    # Both marks sit on the test curve: the gap between them is what choosing on test adds.
    usual = "chosen on dev" if record.checkpoint == ON_DEV.name and record.n_dev else LAST.name
    marks = {record.checkpoint: ("o", 9, usual), ON_TEST.name: ("x", 6, "chosen on test")}
    for rule, (marker, size, label) in marks.items():
        point = next(point for point in curve if point.step == selected_steps[rule])
        value = getattr(point, f"test_{metric}")
        axes.plot(point.epoch, value, marker, color="black", fillstyle="none", markersize=size, label=label)


def by_slice(cells: list[Cell], slices: tuple[Slice, ...], names: Names) -> Figure:
    """Accuracy on each slice, with a panel for each data set."""
    cells = [cell for cell in cells if cell.place.metric == "accuracy" and cell.group.runs]
    rows = {cell.group.row: cell.group for cell in cells}
    datasets = list(dict.fromkeys(cell.place.dataset for cell in cells))
    canvas.check_count(len(rows), "models")
    found = {(cell.group.row, cell.place.dataset, cell.place.slice): cell.scores for cell in cells}
    labels = distinct_labels(rows.values(), names, data=False)

    figure, panels = canvas.panels(len(datasets), 1.6, series=len(rows), sharey=True)
    for axes, dataset in zip(panels, datasets, strict=True):
        for index, (row, label, look) in enumerate(zip(rows, labels, canvas.LOOKS, strict=False)):
            places = np.arange(len(slices)) + 0.6 * (index - (len(rows) - 1) / 2) / len(rows)
            scores = [found.get((row, dataset, part.name), []) for part in slices]
            axes.errorbar(places, *_mean_and_std(scores), capsize=1.5, label=label, **canvas.as_points(look))
        axes.set(title=names.dataset(dataset), ylabel="Accuracy (%)", xlim=(-0.5, len(slices) - 0.5))
        axes.set_xticks(range(len(slices)), [part.heading for part in slices])
        axes.grid(axis="y", linewidth=0.3)
    canvas.legend(figure, over_seeds([cell.group for cell in cells]))
    return figure


def _mean_and_std(scores: list[list[float]]) -> tuple[list[float], list[float]]:
    means = [float(np.mean(seeds)) if seeds else np.nan for seeds in scores]
    return means, [float(np.std(seeds, ddof=1)) if len(seeds) > 1 else 0 for seeds in scores]
