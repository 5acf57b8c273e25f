"""Stored predictions -> a score for each seed, slice and metric."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from absa_bench import metrics
from absa_bench.hashing import digest
from absa_bench.report.rows import Group, group_runs
from absa_bench.report.select import Stored, in_suite
from absa_bench.spec import STRATEGIES, Suite
from absa_bench.stats import inference
from absa_bench.stats.inference import Estimate, Sample
from absa_bench.store import IMPORTED, Labels

OUTLIER = 5  # points below the median


@dataclass(frozen=True)
class Answers:
    """What a group's seeds predict on one slice. The seeds hold the same items, in the same order."""

    group: Group
    seeds: list[Labels]

    @cached_property
    def items(self) -> pd.DataFrame:
        rows = self.group.runs[0].predictions[["id", "cluster", "gold"]].iloc[self.seeds[0].row]
        return rows.reset_index(drop=True)

    @cached_property
    def key(self) -> str:
        """Equal for the same ids, sentences and gold labels, in any order."""
        hashes = pd.util.hash_pandas_object(self.items.astype({"gold": int}), index=False)
        return digest([int(hashes.to_numpy().sum()), self.group.setup.classes])

    @cached_property
    def rare_classes(self) -> list[str]:
        """Too few sentences for the intervals to have been simulated."""
        sentences = self.items.groupby("gold")["cluster"].nunique()
        return [name for index, name in enumerate(self.group.setup.classes) if sentences.get(index, 0) < 10]


@dataclass
class Comparison:
    baseline: "Cell"
    diff: float
    estimate: Estimate | None  # None unless both sides show their seed noise
    p_holm: float | None = None
    family: int = 0  # the tests that were corrected together


@dataclass(eq=False)
class Cell:
    suite: Suite
    group: Group
    selection: str  # dev or test; last, if there was no dev split; imported, if it is unknown
    slice: str
    metric: str
    answers: Answers
    scores: list[float]  # in step with the group's runs
    source_scores: list[float]  # for an ARTS strategy, the same metric on its items' sources
    dev_scores: list[float]  # on the slice `all`
    dev_selected: list[float]  # beside test-selected scores
    missing_seeds: list[int]  # that other rows of the suite have
    sample: Sample | None = None
    comparison: Comparison | None = None
    uncompared: str | None = None  # why the baseline that was asked for gives no difference

    @property
    def place(self) -> tuple[str, str, str]:
        return self.group.setup.dataset, self.slice, self.metric

    @property
    def n_items(self) -> int | None:
        return len(self.answers.seeds[0].gold) if self.answers.seeds else None

    @property
    def mean(self) -> float | None:
        return statistics.fmean(self.scores) if self.scores else None

    @property
    def std(self) -> float | None:
        return statistics.stdev(self.scores) if len(self.scores) > 1 else None

    @property
    def interval(self) -> tuple[float, float] | None:
        if self.sample is None:
            return None
        low, high = inference.mean(self.sample).interval()
        return max(0, low), min(100, high)

    @property
    def selection_gain(self) -> float | None:
        return statistics.fmean(self.scores) - statistics.fmean(self.dev_selected) if self.dev_selected else None

    @property
    def outliers(self) -> list[int]:
        pairs = zip(self.group.seeds, self.scores, strict=False)
        return [seed for seed, score in pairs if score < statistics.median(self.scores) - OUTLIER - 1e-9]

    @property
    def flags(self) -> list[str]:
        runs = self.group.runs
        estimates = [self.sample and inference.mean(self.sample), self.comparison and self.comparison.estimate]
        raised = {
            "collapsed": any(run.collapsed for run in runs),
            "outlier-seed": bool(self.outliers),
            "failed-seed": bool(self.group.failures),
            "missing-seed": bool(self.missing_seeds),
            "limited": self.group.setup.limit is not None,
            "mixed-precision": len({run.record.precision for run in runs}) > 1,
            "imported": self.group.setup.imported,
            "no-variance": any(estimate and not estimate.has_variance for estimate in estimates),
        }
        return [flag for flag, is_raised in raised.items() if is_raised]


def score(stored: Stored, suite: Suite, selection: str = "dev") -> list[Cell]:
    runs = [run for run in stored.runs if in_suite(run.record, suite)]
    failures = [failure for failure in stored.failures if in_suite(failure, suite)]
    seeds = frozenset(run.record.seed for run in runs if not (run.record.imported or run.record.deterministic))
    return [cell for group in group_runs(runs, failures) for cell in score_group(suite, group, selection, seeds)]


def score_suites(stored: Stored, selection: str = "dev") -> dict[Suite, list[Cell]]:
    return {suite: cells for suite in stored.suites if (cells := score(stored, suite, selection))}


def score_group(suite: Suite, group: Group, selection: str, seeds: frozenset[int] = frozenset()) -> Iterator[Cell]:
    setup, classes = group.setup, len(group.setup.classes)
    selection = "dev" if setup.imported else selection  # an import has one set of predictions
    runs = [run.labels(suite.split, selection) for run in group.runs]
    dev = [run.labels("dev", selection) for run in group.runs if run.record.n_dev]
    fair = [run.labels(suite.split, "dev") for run in group.runs if selection == "test" and dev]
    label = IMPORTED if setup.imported else "last" if selection == "dev" and group.runs and not dev else selection
    tried = {*group.seeds, *(failure.seed for failure in group.failures)}
    missing = [] if setup.imported or setup.deterministic else sorted(seeds - tried)
    for name in ("all", *suite.slices):
        parts, fair_parts = ([labels.part(_in_slice(labels, name)) for labels in each] for each in (runs, fair))
        sources = [labels.part(_sources(labels, name)) for labels in runs] if name in STRATEGIES else []
        answers = Answers(group, parts)
        for metric in ("ars", "accuracy", "macro_f1")[0 if (suite.split, name) == ("arts", "all") else 1 :]:
            scores, on_sources, on_dev, selected = (
                [_score(labels, metric, classes) for labels in each if len(labels.gold)]
                for each in (parts, sources, dev if name == "all" and metric != "ars" else [], fair_parts)
            )
            yield Cell(suite, group, label, name, metric, answers, scores, on_sources, on_dev, selected, missing)


def _in_slice(labels: Labels, name: str) -> NDArray[np.bool_]:
    return labels.slices.get(name, np.full(len(labels.gold), name == "all"))


def _sources(labels: Labels, strategy: str) -> NDArray[np.bool_]:
    return _in_slice(labels, "source") & np.isin(labels.unit, labels.unit[_in_slice(labels, strategy)])


def _score(labels: Labels, metric: str, classes: int) -> float:
    if metric == "ars":
        return metrics.ars(labels.gold, labels.predicted, labels.unit)
    if metric == "accuracy":
        return metrics.accuracy(labels.gold, labels.predicted)
    return metrics.macro_f1(labels.gold, labels.predicted, classes)
