"""A cell is one experiment's scores on one slice of a test set, in one metric."""

import statistics
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from absa_bench.analysis.rows import ExperimentRuns
from absa_bench.hashing import digest
from absa_bench.metrics import NO_ANSWER
from absa_bench.spec import Suite
from absa_bench.stats import findings, inference
from absa_bench.stats.inference import ALPHA, Estimate, Sample
from absa_bench.store import Experiment, Labels

OVERALL = "overall"  # in place of a data set, for a cell across all that are shown
OUTLIER = 5  # points below the median
FEWEST_SENTENCES = 10  # of a class. Intervals have not been simulated below this


class Place(NamedTuple):
    """A cell's column."""

    dataset: str
    slice: str
    metric: str


@dataclass(frozen=True, eq=False)
class Answers:
    """What an experiment's seeds predict on one slice. The seeds hold the same items, in the same order."""

    group: ExperimentRuns
    by_seed: list[Labels]

    @cached_property
    def items(self) -> pd.DataFrame:
        rows = self.group.runs[0].predictions[["id", "cluster", "gold"]].iloc[self.by_seed[0].row]
        return rows.reset_index(drop=True)

    @cached_property
    def sentences(self) -> NDArray[np.intp]:
        """Each item's sentence, numbered in the order of their hashes."""
        numbers, _ = pd.factorize(self.items["cluster"], sort=True)
        return numbers

    @cached_property
    def share_right(self) -> "pd.Series[float]":
        """Of the seeds, by item id."""
        shares = np.mean([labels.gold == labels.predicted for labels in self.by_seed], axis=0)
        return pd.Series(shares, self.items["id"], dtype=float)

    @property
    def n_sentences(self) -> int:
        return len(np.unique(self.sentences))

    @cached_property
    def key(self) -> str:
        """Equal for the same ids, sentences and gold labels, in any order."""
        hashes = pd.util.hash_pandas_object(self.items.astype({"gold": int}), index=False)
        return digest([int(hashes.to_numpy().sum()), self.group.experiment.classes])

    @cached_property
    def n_unreadable(self) -> int:
        """Of all seeds together."""
        return sum(int((labels.predicted == NO_ANSWER).sum()) for labels in self.by_seed)

    @cached_property
    def absent_classes(self) -> list[str]:
        """Those of the data set that none of these items has."""
        present = set(self.by_seed[0].gold.tolist()) if self.by_seed else set()
        return [name for index, name in enumerate(self.group.experiment.classes) if present and index not in present]

    @cached_property
    def rare_classes(self) -> list[str]:
        sentences = self.items.groupby("gold")["cluster"].nunique()
        classes = enumerate(self.group.experiment.classes)
        return [name for index, name in classes if sentences.get(index, 0) < FEWEST_SENTENCES]


@dataclass(frozen=True)
class Comparison:
    """A cell minus its baseline."""

    baseline: "Cell"
    diff: float
    estimate: Estimate | None  # None unless both sides show their seed noise
    p_holm: float | None
    family: int  # how many tests were corrected together; 0 if it is not one of them
    margin: float  # the smallest difference that would matter
    of_two_runs: Estimate | None = None  # for two single runs, a test over sentences that speaks of them alone

    @property
    def is_significant(self) -> bool:
        return self.p_holm is not None and self.p_holm < ALPHA

    @property
    def finding(self) -> findings.Finding | None:
        if self.estimate is None or self.p_holm is None:
            return None
        return findings.finding(self.estimate, self.p_holm, self.margin)


@dataclass(frozen=True, eq=False)
class Cell:
    suite: Suite
    place: Place
    answers: Answers
    selection: str  # the checkpoint rule, or `imported` where it is unknown
    lacked_dev: bool  # the rule was to be dev, and the last checkpoint stands in
    scores: list[float]  # in step with the group's runs
    source_scores: list[float]  # for a slice of rewritten items, the same metric on the items that they rewrite
    dev_scores: list[float]  # on the slice `all`
    dev_selected_scores: list[float]  # beside scores that were chosen on test
    missing_seeds: list[int]  # that other rows of the suite have
    trials: int | None = None  # under --best-on-dev, how many rows its model had
    # An overall cell has no answers of its own, and borrows those of its first part.
    parts: tuple["Cell", ...] = ()
    why_no_score: str | None = None
    # What `paired` adds.
    sample: Sample | None = None
    comparison: Comparison | None = None
    why_not_compared: str | None = None

    @property
    def group(self) -> ExperimentRuns:
        return self.answers.group

    @property
    def experiment(self) -> Experiment:
        return self.group.experiment

    @property
    def n_items(self) -> int | None:
        if self.parts:
            return sum(part.n_items or 0 for part in self.parts) if self.scores else None
        return len(self.answers.by_seed[0].gold) if self.answers.by_seed else None

    @property
    def n_cut(self) -> dict[str, int]:
        """Items that were too long to be read whole, in the splits that these scores rest on."""
        counts = self.group.runs[0].record.n_cut if self.group.runs and not self.parts else {}
        return {split: counts[split] for split in ("train", "dev", self.suite.test_set) if split in counts}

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
        if not self.dev_selected_scores:
            return None
        return statistics.fmean(self.scores) - statistics.fmean(self.dev_selected_scores)

    @property
    def outlying_seeds(self) -> list[int]:
        if not self.scores:
            return []
        lowest_usual = statistics.median(self.scores) - OUTLIER - 1e-9
        return [seed for seed, score in zip(self.group.seeds, self.scores, strict=True) if score < lowest_usual]

    @property
    def collapsed_seeds(self) -> list[int]:
        return [run.record.seed for run in self.group.runs if run.collapsed]

    @property
    def mixes_precisions(self) -> bool:
        return len({run.record.precision for run in self.group.runs}) > 1

    @property
    def has_no_variance(self) -> bool:
        if self.sample and not inference.mean(self.sample).has_variance:
            return True
        return bool(self.comparison and self.comparison.estimate and not self.comparison.estimate.has_variance)

    @property
    def counts_absent_class(self) -> bool:
        return self.place.metric == "macro_f1" and bool(self.answers.absent_classes)

    @property
    def flags(self) -> list[str]:
        if self.parts:
            return list(dict.fromkeys(flag for part in self.parts for flag in part.flags))
        raised = {
            "collapsed": bool(self.collapsed_seeds),
            "outlier-seed": bool(self.outlying_seeds),
            "failed-seed": bool(self.group.failures),
            "missing-seed": bool(self.missing_seeds),
            "limited": self.experiment.limit is not None,
            "mixed-precision": self.mixes_precisions,
            "imported": self.experiment.imported,
            "unknown-training-data": self.group.is_ready_made,
            "no-variance": self.has_no_variance,
            "absent-class": self.counts_absent_class,
        }
        return [flag for flag, is_raised in raised.items() if is_raised]


def headline(cells: list[Cell]) -> list[Cell]:
    """Those that stand in the first table of their suite."""
    shown = []
    for cell in cells:
        section = cell.suite.sections[0]
        if cell.place.metric in section.metrics and cell.place.slice in [part.name for part in section.slices]:
            shown.append(cell)
    return shown


def with_baselines(cells: list[Cell]) -> list[Cell]:
    return list(dict.fromkeys([*cells, *(cell.comparison.baseline for cell in cells if cell.comparison)]))
