"""Values computed with SciPy, scikit-learn and statsmodels, and the edge cases."""

import math
from itertools import product

import numpy as np
import pytest

from absa_bench import metrics
from absa_bench.stats import bootstrap, findings, rules
from absa_bench.stats import published as against
from absa_bench.stats.inference import Estimate, Sample, Spread, difference, holm, mean


def digits(text):
    return np.array([int(digit) for digit in text])


def near(expected):
    return pytest.approx(expected, abs=1e-4)


CLUSTER, GOLD = digits("0011223344"), digits("0012021020")
A, B = ["0012001010", "0012001210", "0002001010"], ["1012021020", "0012021020", "1012021000"]
EVERY_DRAW = np.array([np.bincount(draw, minlength=5) for draw in product(range(5), repeat=5)], float)
REFERENCE = [85.1, 84.5, 85.9, 84.8, 85.2]


def sample(seeds, metric="accuracy", order=slice(None)):
    tallies = [bootstrap.confusion_tallies(GOLD[order], digits(seed)[order], CLUSTER[order], 3) for seed in seeds]
    stacked = np.stack(tallies, axis=1)
    resampled = bootstrap.score(bootstrap.resample(stacked, [EVERY_DRAW[:99], EVERY_DRAW[99:]]), metric)
    return Sample.of(bootstrap.score(stacked.sum(0), metric).tolist(), resampled)


@pytest.mark.parametrize(
    ("metric", "scores", "one_model", "paired", "p_values"),
    [
        (
            "accuracy",
            [80, 70, 70, 90, 100, 80],
            [73.3333, 60.0192, 8.4339, 81.9643, 16.7778],
            [16.6667, 120.0384, 12.8251, 43.8285, 25.8501],
            [0.2006, 0.0824],
        ),
        (
            "macro_f1",
            [73.6364, 66.6667, 61.1111, 89.6296, 100, 80],
            [67.1380, 181.7911, 13.9614, 440.8359, 27.4391],
            [22.7385, 97.6769, 12.0064, 32.3558, 24.4458],
            [0.0672, 0.0376],
        ),
    ],
)
def test_the_worked_example(metric, scores, one_model, paired, p_values):
    a, b = sample(A, metric), sample(B, metric)
    gain = difference(b, a)
    assert [*a.scores, *b.scores] == near(scores)
    for found, expected in ((mean(a), one_model), (gain, paired)):
        assert [found.value, found.shared, found.variance**0.5, found.df, found.margin()] == near(expected)
    assert [gain.p, gain.on_this_set.p] == near(p_values)


def test_order_does_not_matter_and_swapping_flips_the_sign():
    gain = difference(sample(B), sample(A))
    shuffled = np.random.default_rng(0).permutation(10)
    loss = difference(sample(A[::-1], order=shuffled), sample([B[1], B[0], B[2]]))
    assert [-loss.value, loss.margin(), loss.p] == pytest.approx([gain.value, gain.margin(), gain.p])


def test_ars_and_an_absent_class():
    tallies = [bootstrap.unit_tallies(GOLD, digits(seed), CLUSTER, CLUSTER).sum(0) for seed in A]
    assert bootstrap.score(np.array(tallies), "ars").tolist() == [60, 40, 40]
    two_units = bootstrap.unit_tallies([0, 0, 0, 0], [0, 0, 1, 0], digits("0001"), [7, 7, 8, 9])
    assert two_units.tolist() == [[1, 2], [1, 1]]
    confusion = bootstrap.confusion_tallies(digits("0022"), digits("0020"), digits("0000"), 3)[0]
    assert [bootstrap.score(confusion, "macro_f1"), metrics.macro_f1(digits("0022"), digits("0020"), 3)] == near(
        [48.8889] * 2
    )


def test_resamples_are_multinomial_however_they_are_chunked(monkeypatch):
    monkeypatch.setattr(bootstrap, "DRAWS_AT_ONCE", 3000)
    counts = np.concatenate(list(bootstrap.draw_counts(8, np.random.default_rng(0))))
    assert counts.shape == (10_000, 8)
    assert (counts.sum(1) == 8).all()
    assert np.cov(counts.T) == pytest.approx(np.eye(8) - 1 / 8, abs=0.05)


def test_welch_and_holm():
    gain = Estimate(85.06 - 83.67, (Spread(0.70**2, 5), Spread(0.45**2, 5)))
    assert [gain.value / gain.variance**0.5, gain.df, gain.p] == near([3.7350, 6.8238, 0.0077])
    assert holm([0.01, 0.04, 0.03, 0.005]) == near([0.03, 0.06, 0.06, 0.02])
    assert holm([0.7, 0.6]) == [1, 1]


def test_the_detectable_difference_and_the_seeds_needed():
    gain = Estimate(-1, (Spread(0.64, 5),) * 2, shared=0.49)
    assert [gain.detectable(), gain.with_seeds(10).detectable(), gain.on_this_set.detectable()] == near(
        [2.4551, 2.2075, 1.6165]
    )
    assert (gain.seeds_needed(1), gain.on_this_set.seeds_needed(1)) == (None, 12)
    assert gain.on_this_set.detectable(comparisons=5) == near((3.355387 + 0.888890) * 0.256**0.5)  # t tables, 8 df


def test_identical_seeds_use_the_normal_quantile_and_nothing_is_nan():
    same = mean(sample([A[0]] * 3))
    assert (same.df, same.margin()) == (math.inf, near(1.959964 * same.shared**0.5))
    assert mean(sample(A[:1])).interval() == near(same.interval())
    perfect, hopeless = sample([B[1]] * 2), sample(["1120102101"] * 2)
    assert mean(perfect).interval() == (100, 100)
    assert (difference(perfect, perfect).p, difference(perfect, hopeless).p) == (1, None)
    assert difference(perfect, perfect).seeds_needed(0) is None
    assert Estimate(1000, (), 1).p > 0


@pytest.mark.parametrize(
    ("new", "drop", "p_welch", "p_reference", "result"),
    [
        ([84.9, 84.2, 85.4, 84.6, 85.0], 0.28, 0.1959, 0.2230, "PASS"),
        ([83.4, 83.9, 82.8, 83.6, 83.1], 1.74, 0.0002, 0.0032, "FAIL"),
        ([85.0, 84.9, 85.3, 84.7, 70.0], 3.12, 0.1786, 0.0004, "FAIL"),
        ([83.5], 1.60, None, 0.0248, "WARN"),
    ],
)
def test_the_gate(new, drop, p_welch, p_reference, result):
    found = rules.gate(REFERENCE, new, cells=1)
    assert [found.drop, found.p_welch, found.p_reference] == near([drop, p_welch, p_reference])
    assert found.result == result


def test_the_gate_on_a_deterministic_model_and_on_many_cells():
    assert [rules.gate([80], [new], 1).result for new in (99, 79.5, 79.4)] == ["PASS", "PASS", "FAIL"]
    thresholds = [rules.gate(REFERENCE, [85] * 5, cells).threshold for cells in (1, 25)]
    assert thresholds == near([3.746947 * 0.11**0.5, 7.173182 * 0.11**0.5])  # t tables, 4 df


@pytest.mark.parametrize(
    ("published", "interval", "verdict"),
    [
        (85.06, (-0.6949, 0.7749), "reproduced"),
        (86.40, (-2.0349, -0.5651), "inconclusive"),
        (88.00, (-3.6349, -2.1651), "not reproduced"),
    ],
)
def test_verdicts_on_a_published_mean(published, interval, verdict):
    found = against.mean_and_spread(np.mean(REFERENCE), Spread.of(REFERENCE), published, Spread(0.70**2, 5), 1.5)
    assert (found.bounds, found.verdict) == (near(interval), verdict)


def test_findings_on_a_single_number():
    """Our mean is 80 over 5 seeds, with a pooled spread of 1 on 12 degrees of freedom. Student's t is from tables."""
    lowest, highest = 80 - 2.1788 * 1.2**0.5, 80 + 3.0545 * 1.2**0.5
    expected = {
        highest + 0.01: ("above-reach", "not reproduced"),
        highest - 0.01: ("within-reach", "inconclusive"),
        81.49: ("within-reach", "reproduced (single run)"),
        78.51: ("within-reach", "reproduced (single run)"),
        lowest + 0.01: ("within-reach", "inconclusive"),
        lowest - 0.01: ("below-runs", "not reproduced"),
    }
    assert {x: against.single_figure(80, Spread(1, 5), 12, x, None, 1.5)[:2] for x in expected} == expected
    assert against.single_figure(85, Spread(25, 3), 2, 85, None, 1.5).verdict == "inconclusive"
    assert against.single_figure(80, Spread(0, 5), 4, 81.4, None, 1.5).bounds == (78.5, 81.5)


@pytest.mark.parametrize(
    ("value", "error", "p", "finding", "words"),
    [
        (2, 0.5, 0.001, "gain", "a gain"),
        (0.5, 0.1, 0.001, "gain", "a gain, but under 1 point"),
        (-0.5, 0.1, 0.001, "loss", "a loss, but under 1 point"),
        (0.1, 0.5, 0.8, "equivalent", "any difference is under 1 point"),
        (-0.7, 1, 0.5, "no-gain", "any gain is under 1 point"),
        (2, 0.5, 0.06, "no-loss", "any loss is under 1 point"),
        (0.6, 1.4, 0.7, "undecided", "undecided: gains of up to 2.9 remain possible"),
    ],
)
def test_findings(value, error, p, finding, words):
    estimate = Estimate(value, (), error**2)
    assert (findings.finding(estimate, p), findings.in_words(estimate, p)) == (finding, words)
    assert findings.bounds(estimate) == pytest.approx((value - 1.6449 * error, value + 1.6449 * error), abs=1e-3)
