"""Made-up test sets, models and seeds with the variances of the shipped runs.

An item is right when a normal score is positive. That score has a part for the item's ease, which all models share,
a part that is the model's own, and parts that change with the seed.
"""

import numpy as np
from scipy.optimize import brentq
from scipy.stats import norm

from absa_bench.stats import bootstrap

SHARES, RECALLS = np.array([0.533, 0.264, 0.203]), np.array([0.86, 0.60, 0.76])
WRONG = np.array([[0, 0.6, 0.4], [0.55, 0, 0.45], [0.35, 0.65, 0]])  # each class's wrong label
TILT = 0.06 * np.array([-0.4, 1, -0.4])  # a seed favours some classes
# Variances, which add up to 1. A quarter of each is shared by the items of a sentence.
EASE, MODEL, SEED = 0.868, 0.047, 0.085
SHIFTS = {"dev": 0.042, "last": 0.011}  # a seed's own level, by checkpoint rule
SEEDS = 5


def expected_score(lift, metric, shift):
    recalls = norm.cdf((norm.ppf(RECALLS) + lift) / np.sqrt(1 + shift**2 + TILT**2))
    return bootstrap.score(1e6 * SHARES[:, None] * (np.diag(recalls) + (1 - recalls)[:, None] * WRONG), metric)


def lift_for(points, shift):
    base = expected_score(0, "accuracy", shift)
    return brentq(lambda lift: expected_score(lift, "accuracy", shift) - base - points, -1, 1)


class World:
    """One test set, with about three items to two sentences."""

    def __init__(self, generator, items):
        self.generator, self.items = generator, items
        self.sentence = np.cumsum(np.random.default_rng(items).random(items) < 0.65)
        self.sentence -= self.sentence[0]
        self.sentences = self.sentence[-1] + 1
        shared, own = generator.choice(3, self.sentences, p=SHARES)[self.sentence], generator.choice(3, items, p=SHARES)
        self.gold = np.where(generator.random(items) < 0.8, shared, own)
        self.wrong = (generator.random(items)[:, None] > WRONG[self.gold].cumsum(1)).sum(1)
        self.ease = norm.ppf(RECALLS)[self.gold] + self.noise(EASE)

    def noise(self, variance):
        of_sentence = self.generator.normal(0, (variance / 4) ** 0.5, self.sentences)[self.sentence]
        return of_sentence + self.generator.normal(0, (3 * variance / 4) ** 0.5, self.items)

    def model(self, lift=0):
        return self.ease + self.noise(MODEL) + lift

    def predict(self, model, level):
        right = model + self.noise(SEED) + level + TILT[self.gold] * self.generator.normal() > 0
        return np.where(right, self.gold, self.wrong)

    def tallies(self, model, levels, metric="accuracy"):
        """(sentences, seeds, ...). For ARS, a sentence's items are one unit."""
        predictions = [self.predict(model, level) for level in levels]
        if metric == "ars":
            return np.stack(
                [bootstrap.unit_tallies(self.gold, p, self.sentence, self.sentence) for p in predictions], 1
            )
        return np.stack([bootstrap.confusion_tallies(self.gold, p, self.sentence, 3) for p in predictions], 1)
