"""Stored predictions -> a score for each seed, slice and metric."""

import statistics
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from absa_bench import metrics
from absa_bench.hashing import digest
from absa_bench.report.rows import Group
from absa_bench.spec import STRATEGIES, Settings, Suite
from absa_bench.store import Labels


@dataclass(frozen=True)
class Cell:
    suite: Suite
    group: Group
    selection: str  # dev or test; last, if there was no dev split
    slice: str
    metric: str
    n_items: int | None
    scores: list[float]  # in step with the group's runs
    source_scores: list[float]  # for an ARTS strategy, the same metric on its items' sources
    dev_scores: list[float]  # on the slice `all`
    baseline: "Cell | None" = None

    @property
    def mean(self) -> float | None:
        return statistics.fmean(self.scores) if self.scores else None

    @property
    def std(self) -> float | None:
        return statistics.stdev(self.scores) if len(self.scores) > 1 else None

    @property
    def diff(self) -> float | None:
        theirs = self.baseline.mean if self.baseline else None
        return None if self.mean is None or theirs is None else self.mean - theirs

    @property
    def flags(self) -> list[str]:
        runs = self.group.runs
        raised = {
            "collapsed": any(run.collapsed for run in runs),
            "failed-seed": bool(self.group.failures),
            "limited": self.group.setup.limit is not None,
            "mixed-precision": len({run.record.precision for run in runs}) > 1,
        }
        return [flag for flag, is_raised in raised.items() if is_raised]


def score_group(suite: Suite, group: Group, selection: str) -> Iterator[Cell]:
    runs, classes = [run.labels(suite.split, selection) for run in group.runs], len(group.setup.classes)
    dev = [run.labels("dev", selection) for run in group.runs if run.record.n_dev]
    label = "last" if selection == "dev" and group.runs and not dev else selection
    for name in ("all", *suite.slices):
        parts = [_part(labels, _in_slice(labels, name)) for labels in runs]
        sources = [_part(labels, _sources(labels, name)) for labels in runs] if name in STRATEGIES else []
        for metric in ("ars", "accuracy", "macro_f1")[0 if (suite.split, name) == ("arts", "all") else 1 :]:
            scores, source_scores, dev_scores = (
                [_score(labels, metric, classes) for labels in each if len(labels.gold)]
                for each in (parts, sources, dev if name == "all" and metric != "ars" else [])
            )
            n_items = len(parts[0].gold) if parts else None
            yield Cell(suite, group, label, name, metric, n_items, scores, source_scores, dev_scores)


def with_baselines(cells: list[Cell]) -> list[Cell]:
    """Sets each ablation against its full model, trained in the same way on the same data."""

    def protocol(cell: Cell) -> str:
        setup = cell.group.setup
        common = {key: value for key, value in setup.settings.items() if key in Settings.model_fields}
        shared = setup.model_dump(
            include={"model", "model_version", "recipe", "encoder_revision", "changes", "dataset", "limit"}
        )
        return digest([shared, common, cell.slice, cell.metric])

    if not any(cell.group.setup.preset for cell in cells):
        return cells
    full = defaultdict(list)
    for cell in cells:
        if not cell.group.setup.preset:
            full[protocol(cell)].append(cell)

    def baseline(cell: Cell) -> Cell | None:
        ours = cell.group.setup  # if it reads no parse, the full model's parser does not matter
        found = [
            other
            for other in full[protocol(cell)]
            if not ours.parser
            or (ours.parser_revision, ours.data_hashes)
            == (other.group.setup.parser_revision, other.group.setup.data_hashes)
        ]
        return found[0] if len(found) == 1 else None

    return [replace(cell, baseline=baseline(cell)) if cell.group.setup.preset else cell for cell in cells]


def _in_slice(labels: Labels, name: str) -> NDArray[np.bool_]:
    return labels.slices.get(name, np.full(len(labels.gold), name == "all"))


def _sources(labels: Labels, strategy: str) -> NDArray[np.bool_]:
    return _in_slice(labels, "source") & np.isin(labels.unit, labels.unit[_in_slice(labels, strategy)])


def _part(labels: Labels, chosen: NDArray[np.bool_]) -> Labels:
    return Labels(labels.gold[chosen], labels.predicted[chosen], labels.unit[chosen], {})


def _score(labels: Labels, metric: str, classes: int) -> float:
    if metric == "ars":
        return metrics.ars(labels.gold, labels.predicted, labels.unit)
    if metric == "accuracy":
        return metrics.accuracy(labels.gold, labels.predicted)
    return metrics.macro_f1(labels.gold, labels.predicted, classes)
