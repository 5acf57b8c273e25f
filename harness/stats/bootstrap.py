"""Scores on resamples of the test sentences. Shapes: B resamples, G sentences (clusters), C classes."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

from absa_bench.metrics import NO_ANSWER
from absa_bench.spec.data import ITEM_METRICS

RESAMPLES = 10_000
DRAWS_AT_ONCE = 2**22  # bounds memory on a large test set
Floats = NDArray[np.float64]


def draw_counts(clusters: int, generator: np.random.Generator, resamples: int = RESAMPLES) -> Iterator[Floats]:
    """W (B, G), how often each resample holds each cluster, some rows at a time."""
    step = max(1, DRAWS_AT_ONCE // clusters)
    for start in range(0, resamples, step):
        rows = min(step, resamples - start)
        drawn = generator.integers(clusters, size=(rows, clusters)) + clusters * np.arange(rows)[:, None]
        yield np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(np.float64)


def resample(tallies: Floats, counts: Iterable[Floats]) -> Floats:
    """(G, ...) -> (B, ...): the totals of each resample."""
    return np.concatenate([np.tensordot(rows, tallies, axes=1) for rows in counts])


def confusion_tallies(gold: ArrayLike, predicted: ArrayLike, cluster: NDArray[np.intp], classes: int) -> Floats:
    """(G, C, C + 1) gold by predicted, with no answer last. Clusters are numbered from 0, with no gaps."""
    column = np.where(np.equal(predicted, NO_ANSWER), classes, predicted)
    cells = (cluster * classes + np.asarray(gold)) * (classes + 1) + column
    shape = cluster.max() + 1, classes, classes + 1
    return np.bincount(cells, minlength=np.prod(shape)).reshape(shape).astype(np.float64)


def unit_tallies(gold: ArrayLike, predicted: ArrayLike, cluster: NDArray[np.intp], units: ArrayLike) -> Floats:
    """(G, 2) the units with no error, and all units."""
    _, first, unit = np.unique(np.asarray(units), return_index=True, return_inverse=True)
    faultless = np.bincount(unit, weights=np.not_equal(gold, predicted)) == 0
    return np.stack([np.bincount(cluster[first], weights=faultless), np.bincount(cluster[first])], axis=1)


def score(totals: Floats, metric: str) -> Floats:
    """Of (..., C, C + 1) for accuracy and macro-F1, and of (..., 2) for the others, which are shares of units."""
    if metric not in ITEM_METRICS:
        return np.asarray(100 * totals[..., 0] / totals[..., 1])
    right = totals.diagonal(axis1=-2, axis2=-1)
    if metric == "accuracy":
        return np.asarray(100 * right.sum(-1) / totals.sum((-2, -1)))
    as_gold, as_predicted = totals.sum(-1), totals.sum(-2)[..., : right.shape[-1]]
    return np.asarray(100 * (2 * right / np.maximum(as_gold + as_predicted, 1)).mean(-1))
