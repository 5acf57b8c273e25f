"""The numbers behind `errors`: where a model is right and wrong, alone or against another."""

import logging
import statistics
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from absa_bench import metrics
from absa_bench.analysis import paired
from absa_bench.analysis.baselines import named_baselines
from absa_bench.analysis.cells import FEWEST_SENTENCES, Answers, Cell, Place
from absa_bench.analysis.naming import is_named
from absa_bench.analysis.runs import Stored
from absa_bench.analysis.scoring import score, score_suites
from absa_bench.analysis.slices import MIXED, ONE_LABEL, Masks, Slicer, by_sentence, has_whole_sentences
from absa_bench.errors import BenchError
from absa_bench.spec import ALL
from absa_bench.stats import bootstrap
from absa_bench.stats.findings import MARGIN
from absa_bench.store import Labels

NEARLY_BLIND = 85  # percent of the mixed sentences
log = logging.getLogger(__name__)


class ClassScores(NamedTuple):
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Breakdown:
    """One row's cells on one test set, slice by slice, and in step with them those of its baseline."""

    cells: list[Cell]
    baseline_cells: list[Cell]


def break_down(
    stored: Stored,
    a: str,
    b: str | None,
    slicer: Slicer,
    rule: str | None = None,
    margin: float = MARGIN,
    ablations: tuple[str, ...] = (),
) -> list[Breakdown]:
    """One for each test set and row of A or of its `ablations`. With B, a test set that lacks B's runs is left out."""
    breakdowns = []
    for cells in score_suites(stored, rule).values():
        sliced: list[tuple[list[Cell], list[Cell]]] = []
        for ours, theirs in _pairs(whole_cells(cells), a, b, ablations).items():
            their_cells = slice_cells(theirs, slicer.of(theirs)) if theirs else []
            sliced.append((slice_cells(ours, slicer.of(ours)), their_cells))
        baselines = {cell: other for own, others in sliced if others for cell, other in zip(own, others, strict=True)}
        every_cell = [cell for own, others in sliced for cell in (*own, *others)]
        small = {cell for cell in every_cell if is_too_small(cell)}
        tested = paired.with_statistics(every_cell, baselines, intervals=True, margin=margin, untestable=small)
        with_statistics = dict(zip(every_cell, tested, strict=True)).__getitem__
        breakdowns += [Breakdown([*map(with_statistics, own)], [*map(with_statistics, other)]) for own, other in sliced]
    if not breakdowns:
        raise BenchError(
            f"No test set has finished runs of both {a} and {b}." if b else f"{a} has no finished run on these suites."
        )
    return breakdowns


def whole_cells(cells: list[Cell]) -> list[Cell]:
    """One for each row and data set that has scores: its accuracy on all items."""
    return [cell for cell in cells if cell.scores and not cell.parts and cell.place[1:] == (ALL.name, "accuracy")]


def slice_cells(cell: Cell, masks: Masks) -> list[Cell]:
    """From a cell on all items, one for each slice and each metric that suits it."""
    cells = []
    for name, mask in masks.items():
        answers = Answers(cell.group, [labels.part(mask) for labels in cell.answers.by_seed])
        for metric in _metrics_of(name, answers):
            place = Place(cell.place.dataset, name, metric)
            scores = [_score(labels, answers, metric) for labels in answers.by_seed]
            plain = replace(cell, dev_scores=[], dev_selected_scores=[], sample=None, comparison=None)
            cells.append(replace(plain, place=place, answers=answers, scores=scores))
    return cells


def is_too_small(cell: Cell) -> bool:
    """For an interval or a test. A few sentences cannot show how others would differ."""
    return cell.place.slice != ALL.name and cell.answers.n_sentences < FEWEST_SENTENCES


def confusion(cell: Cell) -> NDArray[np.float64]:
    """(C, C + 1) items, gold by predicted with no answer last, as means over seeds."""
    return np.asarray(_confusions(cell).mean(axis=0))


def class_scores(cell: Cell) -> dict[str, ClassScores]:
    """In percent, as means over seeds. A class that a seed never predicts has a precision of 0."""
    counts = _confusions(cell)  # (seeds, C, C + 1)
    right = 100 * counts.diagonal(axis1=1, axis2=2)
    as_gold, as_predicted = counts.sum(axis=2), counts.sum(axis=1)[:, :-1]
    precision, recall = right / np.maximum(as_predicted, 1), right / np.maximum(as_gold, 1)
    f1 = 2 * right / np.maximum(as_gold + as_predicted, 1)
    means = np.stack([precision, recall, f1], axis=2).mean(axis=0)
    return {name: ClassScores(*row) for name, row in zip(cell.experiment.classes, means.tolist(), strict=True)}


def mostly_right(cell: Cell) -> set[str]:
    """The ids of the items that more than half of its seeds get right."""
    share = cell.answers.share_right
    return set(share.index[share > 0.5])


def fixed_and_broken(cell: Cell) -> tuple[int, int] | None:
    """How many items only it gets right, and how many only its baseline does."""
    if cell.comparison is None or cell.place.metric != "accuracy":
        return None
    ours, theirs = mostly_right(cell), mostly_right(cell.comparison.baseline)
    return len(ours - theirs), len(theirs - ours)


def blindness(cell: Cell) -> float | None:
    """A cell's `same_label`, if it is so high that the model can hardly be reading the aspect."""
    mixed = by_sentence(cell.answers).get(MIXED)
    if mixed is None or cell.answers.items["cluster"][mixed].nunique() < FEWEST_SENTENCES:
        return None
    (scores,) = (each.scores for each in slice_cells(cell, {MIXED: mixed}) if each.place.metric == "same_label")
    same_label = statistics.fmean(scores)
    return same_label if same_label >= NEARLY_BLIND else None


def _pairs(cells: list[Cell], a: str, b: str | None, ablations: tuple[str, ...]) -> dict[Cell, Cell | None]:
    """Each row of A, with the row of B that was trained most like it."""
    ours = [cell for cell in cells if is_named(cell.experiment, a) or cell.experiment.name in ablations]
    if b is None:
        return dict.fromkeys(ours)
    if both := [cell for cell in ours if is_named(cell.experiment, b)]:
        raise BenchError(f"'{a}' and '{b}' both name {both[0].group.described}. Tell them apart by a setting.")
    baselines = named_baselines(ours + [cell for cell in cells if is_named(cell.experiment, b)], b)
    pairs: dict[Cell, Cell | None] = {}
    for cell in ours:
        baseline = baselines[cell]
        if baseline and baseline.answers.key == cell.answers.key:
            pairs[cell] = baseline
        else:
            cause = "their test items or gold labels differ" if baseline else f"{b} has no such run"
            where = f"{cell.suite.name}/{cell.place.dataset}"
            log.warning("%s is not set against %s on %s: %s.", cell.group.described, b, where, cause)
    return pairs


def _metrics_of(name: str, answers: Answers) -> list[str]:
    suited = {
        "accuracy": True,
        "macro_f1": name == ALL.name or not answers.absent_classes,
        "sentence_accuracy": name in (ALL.name, ONE_LABEL, MIXED) and has_whole_sentences(answers),
        "same_label": name == MIXED,
    }
    return [metric for metric, suits in suited.items() if suits]


def _score(labels: Labels, answers: Answers, metric: str) -> float:
    if metric == "sentence_accuracy":
        return metrics.ars(labels.gold, labels.predicted, answers.sentences)
    if metric == "same_label":
        return metrics.same_label(labels.predicted, answers.sentences)
    return score(labels, metric, len(answers.group.experiment.classes))


def _confusions(cell: Cell) -> NDArray[np.float64]:
    """(seeds, C, C + 1)"""
    classes, together = len(cell.experiment.classes), np.zeros(cell.n_items or 0, np.intp)
    return np.concatenate(
        [bootstrap.confusion_tallies(seed.gold, seed.predicted, together, classes) for seed in cell.answers.by_seed]
    )
