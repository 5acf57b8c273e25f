"""Two decisions about scores on one fixed test set: has a rerun got worse, and does a published number hold?"""

import math
from collections.abc import Sequence
from statistics import fmean, stdev
from typing import Literal, NamedTuple

from scipy.special import stdtr, stdtrit

from absa_bench.stats.inference import NO_VARIANCE, Estimate, Spread, welch

FEWEST_SEEDS = 3  # of a reference, and for a verdict
TOLERATED_DROP = 0.5
MARGINS = {"accuracy": 1.5, "macro_f1": 2.0, "ars": 2.0}
Verdict = Literal["reproduced", "reproduced (single run)", "not reproduced", "inconclusive", "not comparable"]


class Gate(NamedTuple):
    result: Literal["PASS", "WARN", "FAIL"]
    drop: float
    threshold: float  # a larger drop fails, however the new seeds spread
    p_welch: float | None  # one-sided
    p_reference: float | None  # one-sided, with the reference's spread on both sides


def gate_level(cells: int) -> float:
    return min(0.01, 0.025 / cells)


def gate(reference: Sequence[float], new: Sequence[float], cells: int) -> Gate:
    """Welch's test alone would miss one broken seed, which inflates the new variance."""
    alpha = gate_level(cells)
    drop, spread = welch(reference, new), Spread.of(reference)
    p_welch = p_reference = None
    threshold = TOLERATED_DROP
    if len(new) > 1 and drop.has_variance:
        p_welch = float(stdtr(drop.df, -drop.value / math.sqrt(drop.variance)))
    if spread.variance >= NO_VARIANCE:
        error = math.sqrt(spread.variance * (1 / len(reference) + 1 / len(new)))
        p_reference = float(stdtr(spread.seeds - 1, -drop.value / error))
        threshold = max(threshold, float(stdtrit(spread.seeds - 1, 1 - alpha)) * error)
    failed = drop.value > threshold or (p_welch is not None and p_welch < alpha)
    result: Literal["PASS", "WARN", "FAIL"] = "PASS" if drop.value <= TOLERATED_DROP else "FAIL" if failed else "WARN"
    return Gate(result, drop.value, threshold, p_welch, p_reference)


def gap_interval(scores: Sequence[float], mean: float, std: float, seeds: int) -> tuple[float, float]:
    """The 90% Welch interval of our mean minus a published one."""
    return Estimate(fmean(scores) - mean, (Spread.of(scores), Spread(std**2, seeds))).interval(0.9)


def against_mean(interval: tuple[float, float], margin: float) -> Verdict:
    low, high = interval
    if -margin <= low and high <= margin:
        return "reproduced"
    return "not reproduced" if high < -margin or low > margin else "inconclusive"


def against_single(scores: Sequence[float], published: float, margin: float) -> Verdict:
    """It may be the best of several runs, so it gets more room above ours than below."""
    mean, std, df = fmean(scores), stdev(scores), len(scores) - 1
    above, below = (max(margin, stdtrit(df, level) * std * math.sqrt(1 + 1 / len(scores))) for level in (0.995, 0.975))
    if not mean - below <= published <= mean + above:
        return "not reproduced"
    near = min(scores) - margin / 3 <= published <= max(scores) + margin / 3
    return "reproduced (single run)" if near and std <= margin else "inconclusive"
