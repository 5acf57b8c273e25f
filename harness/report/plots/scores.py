"""Figures of scores: sweeps, learning curves and ARTS strategies."""

from collections import defaultdict
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from absa_bench.errors import BenchError
from absa_bench.hashing import digest
from absa_bench.report.layout import STRATEGIES
from absa_bench.report.plots import canvas
from absa_bench.report.rows import Group, group_runs
from absa_bench.report.scores import Cell, score, score_group
from absa_bench.report.select import Stored
from absa_bench.store import Setup
from absa_bench.suites import SUITES

ALONG_A_SWEEP = Setup.model_fields.keys() - {"fingerprint", "preset", "changes", "data_hashes", "settings"}
METRICS = {"accuracy": "accuracy (%)", "macro_f1": "macro-F1 (%)"}


def sweep(stored: Stored, setting: str | None, metric: str) -> Figure:
    groups = group_runs(stored.runs, [])
    keys = sorted({key for group in groups for key in group.setup.changes})
    sweeps = {key: series for key in keys if (series := _series(groups, key))}
    if not sweeps:
        raise BenchError("These runs hold no sweep. Train one with, for example: --set top_k=1,2,3,4")
    if setting not in sweeps and (setting or len(sweeps) > 1):
        raise BenchError(f"Name the swept setting with --setting. These runs vary: {', '.join(sweeps)}.")
    setting = setting or next(iter(sweeps))
    lines = sweeps[setting]
    canvas.check_count(len(lines), "curves")
    values = sorted({group.setup.settings[setting] for line in lines for group in line}, key=_rank)

    figure, (dev, test) = canvas.panels(2, 1.35, sharex=True)
    names = canvas.distinct_names([line[0] for line in lines], without=setting)
    for index, (line, name, look) in enumerate(zip(lines, names, canvas.LOOKS, strict=False)):
        cells = [_overall(group, metric) for group in line]
        nudge = 0.06 * (index - (len(lines) - 1) / 2)  # so that error bars do not hide each other
        places = [values.index(group.setup.settings[setting]) + nudge for group in line]
        for axes, scores in ((dev, [cell.dev_scores for cell in cells]), (test, [cell.scores for cell in cells])):
            axes.errorbar(places, *_mean_and_std(scores), capsize=1.5, elinewidth=0.6, label=name, **look)
    dev.set_ylabel(f"Dev {METRICS[metric]}")
    test.set(ylabel=f"Test {METRICS[metric]}", xlabel=setting)
    test.set_xticks(range(len(values)), [str(value) for value in values])
    canvas.legend(figure, _over_seeds([group for line in lines for group in line]))
    return figure


def _series(groups: list[Group], setting: str) -> list[list[Group]]:
    """The sets of experiments that differ in this setting and nothing else."""
    alike = defaultdict(list)
    for group in groups:
        setup = group.setup
        if setting in setup.settings:
            rest = setup.model_dump(include=ALONG_A_SWEEP)
            alike[digest([rest, setup.settings | {setting: None}])].append(group)
    return [
        sorted(line, key=lambda group: _rank(group.setup.settings[setting])) for line in alike.values() if len(line) > 1
    ]


def _rank(value: Any) -> tuple[bool, Any]:
    return value is not None, value


def _overall(group: Group, metric: str) -> Cell:
    return next(cell for cell in score_group(SUITES["main"], group, "dev") if cell.metric == metric)


def curves(stored: Stored, seed: int | None, metric: str) -> Figure:
    runs = [run for run in stored.runs if run.record.train_steps and seed in (None, run.record.seed)]
    if not (groups := group_runs(runs, [])):
        raise BenchError("None of these runs has a learning curve." if seed is None else f"No run has seed {seed}.")
    canvas.check_count(len(groups), "panels")
    figure, panels = canvas.panels(len(groups), 1.25, extra=0.7, sharey=True)
    for axes, group, name in zip(panels, groups, canvas.distinct_names(groups), strict=True):
        record = group.runs[0].record
        for split, look in zip(("dev", "test"), canvas.LOOKS, strict=False):
            scores = [getattr(point, f"{split}_{metric}") for point in record.curve]
            if None not in scores:
                epochs = [point.epoch for point in record.curve]
                axes.plot(epochs, scores, label=split, markersize=2 * (len(scores) < 40), **look)
        # Both marks sit on the test curve: the gap between them is what choosing on test adds.
        marks = {"dev": ("o", 9, "chosen on dev" if record.n_dev else "last"), "test": ("x", 6, "chosen on test")}
        for selection, (marker, size, label) in marks.items():
            point = next(point for point in record.curve if point.step == record.selected_steps[selection])
            value = getattr(point, f"test_{metric}")
            axes.plot(point.epoch, value, marker, color="black", fillstyle="none", markersize=size, label=label)
        axes.set_title(f"{name}, seed {record.seed}", wrap=True)
        axes.margins(0.06, 0.15)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    panels[-1].set_xlabel("Epoch")
    figure.supylabel(METRICS[metric][0].upper() + METRICS[metric][1:], fontsize=8)
    canvas.legend(figure, columns=2)
    return figure


def arts(stored: Stored) -> Figure:
    headings = {"source": "Source", **STRATEGIES}
    cells = [cell for cell in score(stored, SUITES["arts"], "dev") if cell.metric == "accuracy" and cell.group.runs]
    if not cells:
        raise BenchError("None of these runs has ARTS predictions. Train some with: absa-bench run --suite arts")
    rows = {cell.group.row: cell.group for cell in cells}
    datasets = list(dict.fromkeys(cell.group.setup.dataset for cell in cells))
    canvas.check_count(len(rows), "models")
    found = {(cell.group.row, cell.group.setup.dataset, cell.slice): cell.scores for cell in cells}
    names = canvas.distinct_names(rows.values(), data=False)

    figure, panels = canvas.panels(len(datasets), 1.6, sharey=True)
    for axes, dataset in zip(panels, datasets, strict=True):
        for index, (row, name, look) in enumerate(zip(rows, names, canvas.LOOKS, strict=False)):
            places = np.arange(len(headings)) + 0.6 * (index - (len(rows) - 1) / 2) / len(rows)
            scores = [found.get((row, dataset, part), []) for part in headings]
            axes.errorbar(
                places, *_mean_and_std(scores), capsize=1.5, label=name, fmt=look["marker"], color=look["color"]
            )
        axes.set(title=dataset, ylabel="Accuracy (%)", xlim=(-0.5, len(headings) - 0.5))
        axes.set_xticks(range(len(headings)), headings.values())
        axes.grid(axis="y", linewidth=0.3)
    canvas.legend(figure, _over_seeds([cell.group for cell in cells]))
    return figure


def _mean_and_std(scores: list[list[float]]) -> tuple[list[float], list[float]]:
    means = [float(np.mean(seeds)) if seeds else np.nan for seeds in scores]
    return means, [float(np.std(seeds, ddof=1)) if len(seeds) > 1 else 0 for seeds in scores]


def _over_seeds(groups: list[Group]) -> str:
    fewest, most = min(len(group.runs) for group in groups), max(len(group.runs) for group in groups)
    if most == 1:
        return "One seed"
    return f"Mean ± std over {most if fewest == most else f'{fewest} to {most}'} seeds"
