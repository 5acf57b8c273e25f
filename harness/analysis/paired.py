"""Gives cells their resamples, and their corrected tests against a baseline."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import numpy as np

from absa_bench.analysis.cells import Answers, Cell, Comparison
from absa_bench.analysis.rows import grouped
from absa_bench.metrics import first_of_sentence
from absa_bench.spec import ALL
from absa_bench.spec.data import ITEM_METRICS
from absa_bench.stats import bootstrap
from absa_bench.stats.findings import MARGIN
from absa_bench.stats.inference import Estimate, Sample, difference, holm, pooled
from absa_bench.store import Labels

BOOTSTRAP_SEED = 0
Baselines = Mapping[Cell, Cell | None]  # for each cell that is to be compared; None if its baseline has no run there


def with_statistics(
    cells: list[Cell],
    baselines: Baselines,
    *,
    intervals: bool = False,
    margin: float = MARGIN,
    untestable: Collection[Cell] = (),
) -> list[Cell]:
    """The cells of one suite, with their comparisons. Resampling is slow, so without `intervals` only those get it.

    Those that are `untestable` get a difference, but no interval or test.
    """
    obstacles = {cell: _obstacle(cell, baseline) for cell, baseline in baselines.items()}
    pairs = {cell: baseline for cell, baseline in baselines.items() if baseline and cell.scores and not obstacles[cell]}
    samples = _samples([*pairs, *pairs.values(), *(cells if intervals else [])])

    estimates = {cell: difference(samples[cell], samples[baseline]) for cell, baseline in pairs.items()}
    testable = [cell for cell in pairs if cell not in untestable]
    tested = {cell: estimates[cell] for cell in testable if cell.group.is_testable and pairs[cell].group.is_testable}
    shown = {cell: sample for cell, sample in samples.items() if cell not in untestable}
    corrected = _corrected(tested)
    comparisons = {}
    for cell, baseline in pairs.items():
        p_holm, family = corrected.get(cell, (None, 0))
        are_single_runs = cell in shown and cell not in tested and len(cell.scores) == len(baseline.scores) == 1
        comparisons[cell] = Comparison(
            baseline=replace(baseline, sample=shown.get(baseline)),
            diff=estimates[cell].value,
            estimate=tested.get(cell),
            p_holm=p_holm,
            family=family,
            margin=margin,
            of_two_runs=estimates[cell] if are_single_runs else None,
        )
    return [
        replace(cell, sample=shown.get(cell), comparison=comparisons.get(cell), why_not_compared=obstacles.get(cell))
        for cell in cells
    ]


def _obstacle(cell: Cell, baseline: Cell | None) -> str | None:
    if baseline is None:
        return "its baseline has no run here"
    if baseline.why_no_score:
        return "its baseline has no overall score"
    if not baseline.scores:
        return "its baseline has no finished run"
    if cell.scores and _item_keys(cell) != _item_keys(baseline):
        return "its baseline has other test items or gold labels"
    return None


def _item_keys(cell: Cell) -> list[str]:
    return [part.answers.key for part in cell.parts or [cell]]


def _corrected(estimates: dict[Cell, Estimate]) -> dict[Cell, tuple[float, int]]:
    """Holm's p, and the size of its family: one metric, over all items or the slices, by data set or overall."""
    p_values = {cell: estimate.p for cell, estimate in estimates.items() if estimate.p is not None}
    corrected = {}
    for family in grouped(p_values, lambda cell: (cell.place.metric, cell.place.slice == ALL.name, bool(cell.parts))):
        for cell, p_holm in zip(family, holm([p_values[cell] for cell in family]), strict=True):
            corrected[cell] = p_holm, len(family)
    return corrected


def _samples(cells: list[Cell]) -> dict[Cell, Sample]:
    overall = [cell for cell in cells if cell.parts and cell.scores]
    samples = _resample(
        [*(cell for cell in cells if not cell.parts), *(part for cell in overall for part in cell.parts)]
    )
    for cell in overall:
        samples[cell] = pooled([samples[part] for part in cell.parts], [part.n_items or 0 for part in cell.parts])
    return samples


def _resample(cells: Iterable[Cell]) -> dict[Cell, Sample]:
    """All cells on the same items get the same resamples, in one pass over them."""
    scored = [cell for cell in dict.fromkeys(cells) if cell.scores]
    samples = {}
    for alike in grouped(scored, lambda cell: (cell.answers.key, _kind_of_tally(cell.place.metric))):
        metrics = {cell.answers: cell.place.metric for cell in alike}
        tallies = [_tallies(answers, metric) for answers, metric in metrics.items()]
        counts = bootstrap.draw_counts(len(tallies[0]), np.random.default_rng(BOOTSTRAP_SEED))
        all_totals = bootstrap.resample(np.concatenate(tallies, axis=1), counts)
        ends = np.cumsum([len(answers.by_seed) for answers in metrics])
        totals = dict(zip(metrics, np.split(all_totals, ends[:-1], axis=1), strict=True))
        for cell in alike:
            samples[cell] = Sample.of(cell.scores, bootstrap.score(totals[cell.answers], cell.place.metric))
    return samples


def _kind_of_tally(metric: str) -> str:
    return "confusion" if metric in ITEM_METRICS else metric


def _tallies(answers: Answers, metric: str) -> bootstrap.Floats:
    """(sentences, seeds, ...)"""
    sentences = answers.sentences

    def of_seed(seed: Labels) -> bootstrap.Floats:
        if metric in ITEM_METRICS:
            classes = len(answers.group.experiment.classes)
            return bootstrap.confusion_tallies(seed.gold, seed.predicted, sentences, classes)
        wanted = first_of_sentence(seed.predicted, sentences) if metric == "same_label" else seed.gold
        return bootstrap.unit_tallies(wanted, seed.predicted, sentences, seed.unit if metric == "ars" else sentences)

    return np.stack([*map(of_seed, answers.by_seed)], axis=1)
