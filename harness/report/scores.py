"""Stored predictions -> a score for each seed, slice and metric."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from absa_bench import metrics
from absa_bench.report.rows import Group
from absa_bench.spec import STRATEGIES, Suite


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

    @property
    def mean(self) -> float | None:
        return statistics.fmean(self.scores) if self.scores else None

    @property
    def std(self) -> float | None:
        return statistics.stdev(self.scores) if len(self.scores) > 1 else None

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
    frames = [run.rows(suite.split, selection) for run in group.runs]
    if selection == "dev" and group.runs and not group.runs[0].record.n_dev:
        selection = "last"
    classes = len(group.setup.classes)
    for name in ("all", *suite.slices):
        parts = frames if name == "all" else [frame[frame["slice"] == name] for frame in frames]
        n_items = len(parts[0]) if parts else None
        sources = [_sources(frame, name) for frame in frames] if name in STRATEGIES else []
        for metric in ("ars", "accuracy", "macro_f1")[0 if (suite.split, name) == ("arts", "all") else 1 :]:
            scores, source_scores = ([_score(f, metric, classes) for f in each if len(f)] for each in (parts, sources))
            yield Cell(suite, group, selection, name, metric, n_items, scores, source_scores)


def _sources(frame: pd.DataFrame, strategy: str) -> pd.DataFrame:
    return frame[frame["id"].isin(frame.loc[frame["slice"] == strategy, "unit"])]


def _score(frame: pd.DataFrame, metric: str, classes: int) -> float:
    gold, predicted = frame["gold"].to_numpy(), frame["prediction"].to_numpy()
    if metric == "ars":
        return metrics.ars(gold, predicted, frame["unit"].to_numpy())
    return metrics.accuracy(gold, predicted) if metric == "accuracy" else metrics.macro_f1(gold, predicted, classes)
