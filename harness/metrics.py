"""Scores in percent, from gold and predicted class indices."""

import numpy as np
from numpy.typing import ArrayLike


def accuracy(gold: ArrayLike, predicted: ArrayLike) -> float:
    return 100 * float(np.mean(np.equal(gold, predicted)))


def macro_f1(gold: ArrayLike, predicted: ArrayLike, classes: int) -> float:
    """The mean over all of the data set's classes. One that is neither gold nor predicted scores 0."""
    pairs = np.asarray(gold, np.intp) * classes + np.asarray(predicted, np.intp)
    confusion = np.bincount(pairs, minlength=classes**2).reshape(classes, classes)
    gold_and_predicted = confusion.sum(0) + confusion.sum(1)
    return 100 * float(np.mean(2 * confusion.diagonal() / np.maximum(gold_and_predicted, 1)))


def ars(gold: ArrayLike, predicted: ArrayLike, units: ArrayLike) -> float:
    """Aspect robustness score: the share of units (a source item and its variants) with no error."""
    _, unit = np.unique(np.asarray(units), return_inverse=True)
    errors = np.bincount(unit, weights=np.not_equal(gold, predicted))
    return 100 * float(np.mean(errors == 0))
