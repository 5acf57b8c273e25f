"""Gives cells their resamples, and their corrected tests against a baseline."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from absa_bench.analysis.cells import Answers, Cell, Comparison
from absa_bench.analysis.rows import grouped
from absa_bench.spec import ALL
from absa_bench.stats import bootstrap
from absa_bench.stats.inference import Estimate, Sample, difference, holm

BOOTSTRAP_SEED = 0
Baselines = Mapping[Cell, Cell | None]  # for each cell that is to be compared; None if its baseline has no run there


def with_statistics(cells: list[Cell], baselines: Baselines, *, intervals: bool = False) -> list[Cell]:
    """The cells of one suite, with their comparisons. Resampling is slow, so without `intervals` only those get it."""
    obstacles = {cell: _obstacle(cell, baseline) for cell, baseline in baselines.items()}
    pairs = {cell: baseline for cell, baseline in baselines.items() if baseline and cell.scores and not obstacles[cell]}
    samples = _resample([*pairs, *pairs.values(), *(cells if intervals else [])])

    estimates = {cell: difference(samples[cell], samples[baseline]) for cell, baseline in pairs.items()}
    tested = {cell: estimates[cell] for cell in pairs if cell.group.is_testable and pairs[cell].group.is_testable}
    corrected = _corrected(tested)
    comparisons = {}
    for cell, baseline in pairs.items():
        p_holm, family = corrected.get(cell, (None, 0))
        resampled_baseline = replace(baseline, sample=samples[baseline])
        comparisons[cell] = Comparison(resampled_baseline, estimates[cell].value, tested.get(cell), p_holm, family)
    return [
        replace(cell, sample=samples.get(cell), comparison=comparisons.get(cell), why_not_compared=obstacles.get(cell))
        for cell in cells
    ]


def _obstacle(cell: Cell, baseline: Cell | None) -> str | None:
    if baseline is None:
        return "its baseline has no run here"
    if not baseline.scores:
        return "its baseline has no finished run"
    if cell.scores and cell.answers.key != baseline.answers.key:
        return "its baseline has other test items or gold labels"
    return None


def _corrected(estimates: dict[Cell, Estimate]) -> dict[Cell, tuple[float, int]]:
    """Holm's p, and the size of its family: one metric, either over all items or over the slices."""
    p_values = {cell: estimate.p for cell, estimate in estimates.items() if estimate.p is not None}
    corrected = {}
    for family in grouped(p_values, lambda cell: (cell.place.slice == ALL.name, cell.place.metric)):
        for cell, p_holm in zip(family, holm([p_values[cell] for cell in family]), strict=True):
            corrected[cell] = p_holm, len(family)
    return corrected


def _resample(cells: Iterable[Cell]) -> dict[Cell, Sample]:
    """All cells on the same items get the same resamples, in one pass over them."""
    scored = [cell for cell in dict.fromkeys(cells) if cell.scores]
    samples = {}
    for alike in grouped(scored, lambda cell: (cell.answers.key, cell.place.metric == "ars")):
        # Accuracy and macro-F1 share their tallies.
        metrics = {cell.answers: cell.place.metric for cell in alike}
        tallies = [_tallies(answers, metric) for answers, metric in metrics.items()]
        counts = bootstrap.draw_counts(len(tallies[0]), np.random.default_rng(BOOTSTRAP_SEED))
        all_totals = bootstrap.resample(np.concatenate(tallies, axis=1), counts)
        ends = np.cumsum([len(answers.by_seed) for answers in metrics])
        totals = dict(zip(metrics, np.split(all_totals, ends[:-1], axis=1), strict=True))
        for cell in alike:
            samples[cell] = Sample(cell.scores, bootstrap.score(totals[cell.answers], cell.place.metric))
    return samples


def _tallies(answers: Answers, metric: str) -> bootstrap.Floats:
    """(sentences, seeds, ...), with the sentences sorted by their hashes."""
    cluster, _ = pd.factorize(answers.items["cluster"], sort=True)
    if metric == "ars":
        tallies = [bootstrap.unit_tallies(seed.gold, seed.predicted, cluster, seed.unit) for seed in answers.by_seed]
    else:
        classes = len(answers.group.experiment.classes)
        tallies = [bootstrap.confusion_tallies(seed.gold, seed.predicted, cluster, classes) for seed in answers.by_seed]
    return np.stack(tallies, axis=1)
