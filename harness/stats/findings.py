"""What a test says about a difference, given the smallest one that would matter."""

from typing import Literal

from absa_bench.stats.inference import ALPHA, Estimate

MARGIN = 1.0  # points
Finding = Literal["gain", "loss", "equivalent", "no-gain", "no-loss", "undecided"]


def bounds(estimate: Estimate) -> tuple[float, float]:
    """The 90% interval, so that each end is a one-sided 95% bound."""
    return estimate.interval(1 - 2 * ALPHA)


def finding(estimate: Estimate, p: float, margin: float = MARGIN) -> Finding:
    """`p` is after any correction."""
    if p < ALPHA:
        return "gain" if estimate.value > 0 else "loss"
    low, high = bounds(estimate)
    if -margin < low and high < margin:
        return "equivalent"
    if high < margin:
        return "no-gain"
    return "no-loss" if low > -margin else "undecided"


def in_words(estimate: Estimate, p: float, margin: float = MARGIN) -> str:
    low, high = bounds(estimate)
    points = "1 point" if margin == 1 else f"{margin:g} points"
    return {
        "gain": f"a gain, but under {points}" if high < margin else "a gain",
        "loss": f"a loss, but under {points}" if low > -margin else "a loss",
        "equivalent": f"any difference is under {points}",
        "no-gain": f"any gain is under {points}",
        "no-loss": f"any loss is under {points}",
        "undecided": f"undecided: gains of up to {high:.1f} remain possible",
    }[finding(estimate, p, margin)]
