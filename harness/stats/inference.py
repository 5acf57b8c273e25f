"""Intervals and tests for a recipe's expected score: Welch's, plus the test-set variance that seeds share."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit  # Student's t, without the second that scipy.stats takes to import

from absa_bench.stats.bootstrap import Floats

ALPHA, POWER = 0.05, 0.8
NO_VARIANCE = 1e-12
MOST_SEEDS = 10**6


class Spread(NamedTuple):
    """A variance between seeds, and their number."""

    variance: float
    seeds: int

    @classmethod
    def of(cls, scores: Sequence[float]) -> "Spread":
        return cls(float(np.var(scores, ddof=1)) if len(scores) > 1 else 0.0, len(scores))


@dataclass(frozen=True)
class Estimate:
    value: float
    spreads: tuple[Spread, ...]  # of each model
    shared: float = 0  # the variance that comes from the test sentences, and that no number of seeds removes

    @property
    def variance(self) -> float:
        return max(0, self.shared) + sum(variance / seeds for variance, seeds in self.spreads)

    @property
    def has_variance(self) -> bool:
        return self.variance >= NO_VARIANCE

    @property
    def df(self) -> float:
        """Satterthwaite's. Infinite, which gives the normal distribution, if no seeds differ."""
        terms = [(variance / seeds) ** 2 / (seeds - 1) for variance, seeds in self.spreads if variance >= NO_VARIANCE]
        return self.variance**2 / sum(terms) if terms else math.inf

    def margin(self, quantile: float = 1 - ALPHA / 2) -> float:
        return float(stdtrit(self.df, quantile)) * math.sqrt(self.variance) if self.has_variance else 0.0

    def interval(self, level: float = 1 - ALPHA) -> tuple[float, float]:
        margin = self.margin((1 + level) / 2)
        return self.value - margin, self.value + margin

    @property
    def p(self) -> float | None:
        """Two-sided, against 0."""
        if not self.has_variance:
            return 1.0 if abs(self.value) < NO_VARIANCE else None
        tail = float(stdtr(self.df, -abs(self.value) / math.sqrt(self.variance)))
        return max(2 * tail, math.ulp(0))

    @property
    def on_this_set(self) -> "Estimate":
        """Of the expected score on exactly these test items: Welch's test."""
        return Estimate(self.value, self.spreads)

    def with_seeds(self, seeds: int) -> "Estimate":
        return Estimate(self.value, tuple(Spread(variance, seeds) for variance, _ in self.spreads), self.shared)

    def detectable(self, comparisons: int = 1) -> float:
        """The smallest difference that is found with 80% power."""
        return self.margin(1 - ALPHA / 2 / comparisons) + self.margin(POWER)

    def seeds_needed(self, size: float, comparisons: int = 1) -> int | None:
        """For each model, to detect a difference of that size. None if no number would."""
        counts = range(2, MOST_SEEDS)
        index = bisect_left(counts, True, key=lambda seeds: self.with_seeds(seeds).detectable(comparisons) <= size)
        return counts[index] if index < len(counts) and size >= NO_VARIANCE else None


@dataclass(frozen=True, eq=False)
class Sample:
    """One model's seeds: their scores, and how those move with the choice of test sentences."""

    scores: Sequence[float]
    deviations: Floats  # of the seeds' mean over the resamples, scaled so that the product of two models' is C_AB
    shared: float  # C_AA

    @classmethod
    def of(cls, scores: Sequence[float], resampled: Floats) -> "Sample":
        """`resampled` (B, S) has each seed's score on resamples that all seeds and models share."""
        centred = (resampled - resampled.mean(0)) / math.sqrt(len(resampled) - 1)
        covariance, seeds = centred.T @ centred, len(scores)
        # Only pairs of different seeds count: a seed's own noise is in the spread already.
        shared = covariance[~np.eye(seeds, dtype=bool)].mean() if seeds > 1 else covariance[0, 0]
        return cls(scores, centred.mean(1), float(shared))


def pooled(samples: Sequence[Sample], sizes: Sequence[int]) -> Sample:
    """Of several test sets with the same seeds, weighted by their sizes.

    The sets are independent, but their resamples come from one random stream. So their deviations are laid end
    to end, which adds their variances, and are never summed.
    """
    weights = np.array(sizes) / sum(sizes)
    return Sample(
        scores=(weights @ np.array([sample.scores for sample in samples])).tolist(),
        deviations=np.concatenate(
            [weight * sample.deviations for weight, sample in zip(weights, samples, strict=True)]
        ),
        shared=float(weights**2 @ np.array([sample.shared for sample in samples])),
    )


def mean(sample: Sample) -> Estimate:
    """With one seed, the variance is the bootstrap's alone."""
    return Estimate(float(np.mean(sample.scores)), (Spread.of(sample.scores),), sample.shared)


def difference(model: Sample, baseline: Sample) -> Estimate:
    """Model minus baseline. They are paired by sentence, never by seed."""
    between = float(model.deviations @ baseline.deviations)  # C_AB
    plain = welch(model.scores, baseline.scores)
    return Estimate(plain.value, plain.spreads, model.shared + baseline.shared - 2 * between)


def welch(scores: Sequence[float], baseline: Sequence[float]) -> Estimate:
    return Estimate(float(np.mean(scores) - np.mean(baseline)), (Spread.of(scores), Spread.of(baseline)))


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    return [float(p) for p in np.maximum.accumulate(scaled).clip(max=1)[np.argsort(order)]]
