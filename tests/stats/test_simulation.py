"""Coverage, false alarms and power on simulated test sets of Laptop14's shape."""

import numpy as np
import pytest
from scipy.stats import norm

from absa_bench.stats import bootstrap, rules
from absa_bench.stats.inference import Sample, difference, mean

SENTENCE = np.repeat(np.arange(409), np.repeat([1, 2, 3, 4, 5, 6], [259, 101, 33, 9, 6, 1]))
SHARES, RECALLS = np.array([0.533, 0.264, 0.203]), np.array([0.90, 0.65, 0.80])
WRONG = np.array([[0, 0.6, 0.4], [0.55, 0, 0.45], [0.35, 0.65, 0]])  # each class's wrong label
SHIFT, TILT = 0.012, 0.06 * np.array([-0.4, 1, -0.4])
REPLICATES, SEEDS = 1000, 5
METRICS = ("accuracy", "macro_f1")


def expected_score(lift, metric):
    recalls = norm.cdf((norm.ppf(RECALLS) + lift) / np.sqrt(1 + SHIFT**2 + TILT**2))
    return bootstrap.score(1e6 * SHARES[:, None] * (np.diag(recalls) + (1 - recalls)[:, None] * WRONG), metric)


TWO_POINTS = min(
    np.linspace(0, 0.2, 401), key=lambda lift: abs(expected_score(lift, "accuracy") - expected_score(0, "accuracy") - 2)
)


class World:
    """A test set. An item is right when a normal score, with a part for each source of noise, is positive."""

    def __init__(self, generator):
        self.generator = generator
        shared, own = generator.choice(3, 409, p=SHARES)[SENTENCE], generator.choice(3, 632, p=SHARES)
        self.gold = np.where(generator.random(632) < 0.8, shared, own)
        self.wrong = (generator.random(632)[:, None] > WRONG[self.gold].cumsum(1)).sum(1)
        self.ease = norm.ppf(RECALLS)[self.gold] + self.noise(0.25, 0.648)

    def noise(self, sentence, item):
        return self.generator.normal(0, sentence**0.5, 409)[SENTENCE] + self.generator.normal(0, item**0.5, 632)

    def model(self):
        return self.ease + self.noise(0.015, 0.04)

    def seed(self, model):
        shift, tilt = self.generator.normal(size=2)
        right = model + self.noise(0.012, 0.035) + SHIFT * shift + TILT[self.gold] * tilt > 0
        return bootstrap.confusion_tallies(self.gold, np.where(right, self.gold, self.wrong), SENTENCE, 3)

    def seeds(self, model):
        return np.stack([self.seed(model) for _ in range(SEEDS)], axis=1)


@pytest.fixture(scope="module")
def rates():
    generator, events = np.random.default_rng(1), {}
    for _ in range(REPLICATES):
        world = World(generator)
        model = world.model()
        models = [model, world.model(), world.model() + TWO_POINTS, model, model - TWO_POINTS]
        tallies = np.stack([world.seeds(each) for each in models], axis=1)  # (G, models, seeds, 3, 3)
        totals = bootstrap.resample(tallies[:, :3], bootstrap.draw_counts(409, generator, 500))
        for metric in METRICS:
            scores, resampled = bootstrap.score(tallies.sum(0), metric), bootstrap.score(totals, metric)
            ours, equal, better = (Sample(scores[index], resampled[:, index]) for index in range(3))
            rerun, worse, margin = scores[3], scores[4], rules.MARGINS[metric]
            low, high = mean(ours).interval()
            gap = rules.gap_interval(ours.scores, rerun.mean(), rerun.std(ddof=1), SEEDS)
            for name, happened in {
                "coverage": low <= expected_score(0, metric) <= high,
                "type I": difference(equal, ours).p < 0.05,
                "power": difference(better, ours).p < 0.05,
                "false alarm": rules.gate(ours.scores, rerun, 1).result == "FAIL",
                "caught": rules.gate(ours.scores, worse, 1).result == "FAIL",
                "mean denied": rules.against_mean(gap, margin) == "not reproduced",
                "best denied": rules.against_single(ours.scores, rerun.max(), margin) == "not reproduced",
            }.items():
                events.setdefault((name, metric), []).append(happened)
    return {key: 100 * np.mean(happened) for key, happened in events.items()}


def test_the_generator_has_laptop14s_scores():
    assert [expected_score(0, metric) for metric in METRICS] == pytest.approx([81.4, 78.1], abs=0.15)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    ("event", "low", "high"),
    [
        ("coverage", 92.5, 97),
        ("type I", 3, 7),
        ("power", 53, 100),
        ("false alarm", 0, 3),
        ("mean denied", 0, 1),
        ("best denied", 0, 4),
    ],
)
def test_rates(event, low, high, metric, rates):
    assert low <= rates[event, metric] <= high


def test_the_gate_catches_two_points_of_accuracy(rates):
    assert rates["caught", "accuracy"] >= 76
