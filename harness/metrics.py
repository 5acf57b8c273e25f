"""Scores in percent, from gold and predicted class indices."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

NO_ANSWER = -1  # in place of a predicted class. It is wrong, and no class's prediction


class Metric(NamedTuple):
    name: str  # in a sentence
    heading: str  # of a column


SUITE_METRICS = {
    "ars": Metric("ARS", "ARS"),
    "accuracy": Metric("accuracy", "Acc"),
    "macro_f1": Metric("macro-F1", "F1"),
}
SENTENCE_METRICS = {  # of `errors` alone
    "sentence_accuracy": Metric("sentence accuracy", "Sentence Acc"),
    "same_label": Metric("same label", "Same label"),
}
METRICS = SUITE_METRICS | SENTENCE_METRICS


def accuracy(gold: ArrayLike, predicted: ArrayLike) -> float:
    return 100 * float(np.mean(np.equal(gold, predicted)))


def macro_f1(gold: ArrayLike, predicted: ArrayLike, classes: int) -> float:
    """The mean over all of the data set's classes. One that is neither gold nor predicted scores 0."""
    gold, predicted = np.asarray(gold, np.intp), np.asarray(predicted, np.intp)
    right = np.bincount(gold[gold == predicted], minlength=classes)
    as_gold = np.bincount(gold, minlength=classes)
    as_predicted = np.bincount(predicted[predicted != NO_ANSWER], minlength=classes)
    return 100 * float(np.mean(2 * right / np.maximum(as_gold + as_predicted, 1)))


def ars(gold: ArrayLike, predicted: ArrayLike, units: ArrayLike) -> float:
    """Aspect robustness score: the share of units (a source item and its variants) with no error."""
    _, unit = np.unique(np.asarray(units), return_inverse=True)
    errors = np.bincount(unit, weights=np.not_equal(gold, predicted))
    return 100 * float(np.mean(errors == 0))


def same_label(predicted: ArrayLike, sentences: ArrayLike) -> float:
    """The share of sentences whose aspects all get one label."""
    return ars(first_of_sentence(predicted, sentences), predicted, sentences)


def first_of_sentence(values: ArrayLike, sentences: ArrayLike) -> ArrayLike:
    """For each item, the value of the first item of its sentence."""
    _, first, sentence = np.unique(np.asarray(sentences), return_index=True, return_inverse=True)
    return np.asarray(np.asarray(values)[first[sentence]])
