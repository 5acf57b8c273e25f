"""The gate: has a rerun got worse, on one fixed test set?"""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from scipy.special import stdtr, stdtrit

from absa_bench.stats.inference import NO_VARIANCE, Spread, welch

FEWEST_SEEDS = 3  # of a reference, and for a verdict
TOLERATED_DROP = 0.5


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
