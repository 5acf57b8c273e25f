"""Our seeds against a published figure, on one fixed test set."""

import math
from typing import Literal, NamedTuple

from scipy.special import stdtrit

from absa_bench.stats.inference import ALPHA, Estimate, Spread

MARGINS = {"accuracy": 1.5, "macro_f1": 2.0, "ars": 2.0}
USUAL_RUNS = 10  # that a single figure may be the best of, if its paper does not say
Verdict = Literal["reproduced", "reproduced (single run)", "not reproduced", "inconclusive", "not comparable"]
Finding = Literal["matches", "lower", "higher", "undecided", "above-reach", "below-runs", "within-reach"]


class Reading(NamedTuple):
    """What the numbers alone show, whatever the protocols."""

    finding: Finding
    verdict: Verdict
    reason: str
    bounds: tuple[float, float] | None = None  # of the gap for a mean, and of what one run could score for one figure


def mean_and_spread(mean: float, ours: Spread, published: float, theirs: Spread, margin: float) -> Reading:
    if ours.seeds < 2:
        return Reading("undecided", "inconclusive", "one seed has no spread")
    low, high = bounds = Estimate(mean - published, (ours, theirs)).interval(0.9)
    gap = f"the gap's 90% interval [{low:+.2f}, {high:+.2f}]"
    if -margin <= low and high <= margin:
        return Reading("matches", "reproduced", f"{gap} lies within the margin of ±{margin}", bounds)
    finding: Finding = "lower" if high < 0 else "higher" if low > 0 else "undecided"
    if high < -margin or low > margin:
        return Reading(finding, "not reproduced", f"{gap} lies outside the margin of ±{margin}", bounds)
    return Reading(finding, "inconclusive", f"{gap} crosses the margin of ±{margin}", bounds)


def without_seeds(score: float, published: float, margin: float) -> Reading:
    """Both sides are deterministic, so the gap is exact."""
    gap = round(score - published, 9)
    if abs(gap) <= margin:
        return Reading("matches", "reproduced", f"the gap lies within the margin of ±{margin}")
    return Reading("lower" if gap < 0 else "higher", "not reproduced", f"the gap lies outside the margin of ±{margin}")


def single_figure(mean: float, ours: Spread, df: int, published: float, runs: int | None, margin: float) -> Reading:
    """It may be the best of several runs, so it gets more room above our mean than below."""
    if df == 0:
        return Reading("undecided", "inconclusive", "one seed has no spread")
    one_more_run = math.sqrt(ours.variance * (1 + 1 / ours.seeds))
    lowest = mean - max(margin, float(stdtrit(df, 1 - ALPHA / 2)) * one_more_run)
    highest = mean + max(margin, float(stdtrit(df, 1 - ALPHA / (runs or USUAL_RUNS))) * one_more_run)
    lowest, highest = max(lowest, 0), min(highest, 100)
    bounds, reach = (lowest, highest), f"what a single run of ours could score ({lowest:.2f} to {highest:.2f})"
    if published > highest:
        return Reading("above-reach", "not reproduced", f"the figure is above {reach}", bounds)
    if published < lowest:
        return Reading("below-runs", "not reproduced", f"the figure is below {reach}", bounds)
    if abs(published - mean) <= margin and math.sqrt(ours.variance) <= margin:
        reason = f"the figure is within {margin} of our mean, and within {reach}"
        return Reading("within-reach", "reproduced (single run)", reason, bounds)
    return Reading("within-reach", "inconclusive", f"the figure is within {reach}, a wide range", bounds)
