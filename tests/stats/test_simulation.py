"""Coverage, false alarms and power on simulated test sets. docs/statistics.md quotes these rates."""

from collections import defaultdict
from functools import cache

import numpy as np
import pytest

from absa_bench.stats import bootstrap, findings, published, rules
from absa_bench.stats.inference import Sample, Spread, difference, mean, pooled
from tests.stats.simulated import SEEDS, SHIFTS, World, expected_score, lift_for

pytestmark = pytest.mark.slow(offline=True)
REPLICATES, RESAMPLES = 2000, 200
LAPTOP14 = 638
SIZES = {"accuracy": (1120, 638, 692, 597, 650, 1336), "ars": (1120, 638)}
SHARED_BY_DATA_SETS = {"dev": 0.5, "last": 1}  # of the variance of a seed's level


@cache
def counts(sentences):
    """As in the product, every test set's resamples come from the same random stream."""
    return list(bootstrap.draw_counts(sentences, np.random.default_rng(0), RESAMPLES))


def samples_of(tallies, metric, totals):
    scores, resampled = bootstrap.score(tallies.sum(0), metric), bootstrap.score(totals, metric)
    return [Sample.of(scores[index], resampled[:, index]) for index in range(totals.shape[1])]


@cache
def on_one_test_set(rule):
    generator, events, shift = np.random.default_rng(1), defaultdict(list), SHIFTS[rule]
    one, two, four = (lift_for(points, shift) for points in (1, 2, 4))
    for _ in range(REPLICATES):
        world = World(generator, LAPTOP14)
        model = world.model()
        models = [model, world.model(), world.model(one), world.model(two), model, model - two, model + four]
        tallies = np.stack([world.tallies(each, generator.normal(0, shift, SEEDS)) for each in models], axis=1)
        totals = bootstrap.resample(tallies[:, :4], counts(world.sentences))
        for metric in ("accuracy", "macro_f1"):
            ours, equal, plus_one, plus_two = samples_of(tallies, metric, totals)
            rerun, worse, better = bootstrap.score(tallies.sum(0), metric)[4:]
            level, spread, margin = np.mean(ours.scores), Spread.of(ours.scores), published.MARGINS[metric]
            of_three_rows = Spread(
                max(spread.variance, np.mean([np.var(s.scores, ddof=1) for s in (ours, equal, plus_one)])), SEEDS
            )
            low, high = mean(ours).interval()
            happened = {
                "seed variance": spread.variance / 100,
                "item term": difference(equal, ours).shared * LAPTOP14 / 100,
                "coverage": low <= expected_score(0, metric, shift) <= high,
                "type I": difference(equal, ours).p < 0.05,
                "finds 1": difference(plus_one, ours).interval()[0] > 0,
                "finds 2": difference(plus_two, ours).interval()[0] > 0,
                "false alarm": rules.gate(ours.scores, rerun, 1).result == "FAIL",
                "caught": rules.gate(ours.scores, worse, 1).result == "FAIL",
                "mean denied": published.mean_and_spread(level, spread, rerun.mean(), Spread.of(rerun), margin).verdict
                == "not reproduced",
                "best denied": published.single_figure(level, of_three_rows, 12, rerun.max(), None, margin).verdict
                == "not reproduced",
                "4 above reach": published.single_figure(level, of_three_rows, 12, better[0], None, margin).finding
                == "above-reach",
            }
            for name, value in happened.items():
                events[name, metric].append(value)
    return {key: 100 * np.mean(values) for key, values in events.items()}


@cache
def overall(rule, kind):
    """Of a model that is as good as its baseline, and of one that is a point better."""
    generator, events, shift = np.random.default_rng(2), defaultdict(list), SHIFTS[rule]
    sizes, lifts, shared = SIZES[kind], (0, 0, lift_for(1, shift)), SHARED_BY_DATA_SETS[rule]
    metrics = ("ars",) if kind == "ars" else ("accuracy", "macro_f1")
    # ARS has no closed form, so its true gain is read from a very large test set.
    large = World(generator, 2_000_000)
    ars = [bootstrap.score(large.tallies(large.model(lift), [0], "ars").sum(0), "ars")[0] for lift in lifts[1:]]
    for _ in range(REPLICATES):
        common = generator.normal(0, shift * shared**0.5, (len(lifts), SEEDS))
        by_set = defaultdict(list)
        for size in sizes:
            world = World(generator, size)
            levels = common + generator.normal(0, shift * (1 - shared) ** 0.5, common.shape)
            tallies = np.stack(
                [world.tallies(world.model(lift), own, kind) for lift, own in zip(lifts, levels, strict=True)], 1
            )
            totals = bootstrap.resample(tallies, counts(world.sentences))
            for metric in metrics:
                by_set[metric].append(samples_of(tallies, metric, totals))
        for metric in metrics:
            baseline, equal, better = (pooled(samples, sizes) for samples in zip(*by_set[metric], strict=True))
            null, gain = difference(equal, baseline), difference(better, baseline)
            truth = (
                ars[1] - ars[0]
                if metric == "ars"
                else expected_score(lifts[2], metric, shift) - expected_score(0, metric, shift)
            )
            events["coverage of 0", metric].append(null.p >= 0.05)
            events["coverage of a gain", metric].append(gain.interval()[0] <= truth <= gain.interval()[1])
            events["finds 1", metric].append(gain.interval()[0] > 0)
            events["under 1", metric].append(findings.bounds(null)[1] < 1)
            first, second = (samples[0].scores for samples in by_set[metric][:2])
            events["covariance", metric].append(np.cov(first, second))
    rates = {key: 100 * np.mean(values) for key, values in events.items()}
    for metric in metrics:
        covariance = np.mean(events["covariance", metric], axis=0)
        rates["correlation", metric] = covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1])
    return rates


@pytest.mark.parametrize(("rule", "spread"), [("dev", 1.44), ("last", 0.89)])
def test_the_generator_has_the_variances_of_the_shipped_runs(rule, spread):
    rates = on_one_test_set(rule)
    assert rates["seed variance", "accuracy"] ** 0.5 == pytest.approx(spread, abs=0.08)
    assert rates["item term", "accuracy"] == pytest.approx(250, abs=30)
    assert 0.05 < overall(rule, "accuracy")["correlation", "accuracy"] < 0.45


@pytest.mark.parametrize("rule", SHIFTS)
@pytest.mark.parametrize("metric", ["accuracy", "macro_f1"])
@pytest.mark.parametrize(
    ("event", "low", "high"),
    [("coverage", 92.5, 97), ("type I", 3, 7), ("false alarm", 0, 3), ("mean denied", 0, 1), ("best denied", 0, 4)],
)
def test_error_rates_on_one_test_set(event, low, high, metric, rule):
    assert low <= on_one_test_set(rule)[event, metric] <= high


@pytest.mark.parametrize("rule", SHIFTS)
@pytest.mark.parametrize(("kind", "metric"), [("accuracy", "accuracy"), ("accuracy", "macro_f1"), ("ars", "ars")])
@pytest.mark.parametrize("event", ["coverage of 0", "coverage of a gain"])
def test_the_overall_interval_covers(event, kind, metric, rule):
    assert 93 <= overall(rule, kind)[event, metric] <= 97


@pytest.mark.parametrize(("rule", "quoted"), [("dev", (13, 41, 27, 40, 33)), ("last", (20, 63, 76, 84, 70))])
def test_the_power_that_the_manual_quotes(rule, quoted):
    one, six = on_one_test_set(rule), overall(rule, "accuracy")
    events = [(one, "finds 1"), (one, "finds 2"), (six, "finds 1"), (six, "under 1"), (one, "caught")]
    assert [rates[event, "accuracy"] for rates, event in events] == pytest.approx(quoted, abs=2)
