"""Gives cells their resamples, their baselines and their corrected tests."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from absa_bench.errors import BenchError
from absa_bench.hashing import digest
from absa_bench.report.naming import ambiguous, is_named
from absa_bench.report.rows import grouped, unlike_settings
from absa_bench.report.scores import Answers, Cell, Comparison
from absa_bench.spec import Settings
from absa_bench.stats import bootstrap
from absa_bench.stats.inference import Sample, difference, holm
from absa_bench.store import Setup

BOOTSTRAP_SEED = 0


def resample(cells: Iterable[Cell]) -> None:
    """All cells on the same items get the same resamples, in one pass over them."""
    waiting = [cell for cell in cells if cell.scores and cell.sample is None]
    for alike in grouped(waiting, lambda cell: (cell.answers.key, cell.metric == "ars")):
        owners = grouped(alike, lambda cell: id(cell.answers))  # accuracy and macro-F1 share their tallies
        tallies = [_tallies(cell.answers, cell.metric) for cell, *_ in owners]
        counts = bootstrap.draw_counts(len(tallies[0]), np.random.default_rng(BOOTSTRAP_SEED))
        totals = bootstrap.resample(np.concatenate(tallies, axis=1), counts)
        ends = np.cumsum([own.shape[1] for own in tallies])
        for sharing, own in zip(owners, np.split(totals, ends[:-1], axis=1), strict=True):
            for cell in sharing:
                cell.sample = Sample(cell.scores, bootstrap.score(own, cell.metric))


def _tallies(answers: Answers, metric: str) -> bootstrap.Floats:
    """(sentences, seeds, ...), with the sentences sorted by id."""
    cluster, classes = pd.factorize(answers.items["cluster"], sort=True)[0], len(answers.group.setup.classes)
    tallies = [
        bootstrap.unit_tallies(seed.gold, seed.predicted, cluster, seed.unit)
        if metric == "ars"
        else bootstrap.confusion_tallies(seed.gold, seed.predicted, cluster, classes)
        for seed in answers.seeds
    ]
    return np.stack(tallies, axis=1)


def compare_all(pairs: list[tuple[Cell, Cell]]) -> None:
    """Sets each cell of one suite against its baseline. Holm's family is one table and one metric."""
    same = []
    for cell, baseline in pairs:
        if not baseline.scores:
            cell.uncompared = "its baseline has no finished run"
        elif cell.scores and cell.answers.key != baseline.answers.key:
            cell.uncompared = "its baseline has other test items or gold labels"
        elif cell.scores:
            same.append((cell, baseline))
    resample(cell for pair in same for cell in pair)
    tests = []
    for cell, baseline in same:
        assert cell.sample and baseline.sample
        estimate, testable = (
            difference(cell.sample, baseline.sample),
            cell.group.is_testable and baseline.group.is_testable,
        )
        cell.comparison = Comparison(baseline, estimate.value, estimate if testable else None)
        if testable and (p := estimate.p) is not None:
            tests.append(((cell.slice == "all", cell.metric), cell.comparison, p))
    for family in grouped(tests, lambda test: test[0]):
        for (_, comparison, _), corrected in zip(family, holm([p for *_, p in family]), strict=True):
            comparison.p_holm, comparison.family = corrected, len(family)


def compare_with(suites: Iterable[list[Cell]], baseline: str | None) -> None:
    """Without a named baseline, an ablation's is its full model."""
    suites = list(suites)
    if baseline and not any(is_named(cell.group, baseline) for cells in suites for cell in cells):
        rows = dict.fromkeys(cell.group.described for cells in suites for cell in cells)
        raise BenchError(f"No selected run is of the baseline '{baseline}'. The rows are: {'; '.join(rows)}.")
    for cells in suites:
        compare_all(_against_named(cells, baseline) if baseline else _against_full_models(cells))


def _against_named(cells: list[Cell], name: str) -> list[tuple[Cell, Cell]]:
    named = [cell for cell in cells if is_named(cell.group, name)]
    pairs = []
    for cell in cells:
        # The row is chosen over all data sets, so that a gap in one is not filled from another encoder.
        nearest = _nearest(cell, named)
        found = [other for other in nearest if other.place == cell.place]
        if len(found) > 1:
            raise ambiguous(name, (other.group for other in found))
        if not found:
            cell.uncompared = "its baseline has no run here"
        elif found[0] is not cell:
            pairs.append((cell, found[0]))
    return pairs


def _nearest(cell: Cell, candidates: list[Cell]) -> list[Cell]:
    """Those that were trained most like it. A sweep of the baseline itself goes against its usual settings."""
    ours, is_candidate = cell.group.setup, cell in candidates

    def distance(candidate: Cell) -> tuple[int, ...]:
        other = candidate.group.setup
        protocol = other.limit != ours.limit, other.encoder != ours.encoder, other.recipe != ours.recipe
        unlike = [] if is_candidate else unlike_settings(ours, other)
        return (
            *protocol,
            len({*unlike} - {"precision"}),
            len(unlike),
            bool(other.changes),
            other.changes != ours.changes,
        )

    least = min(map(distance, candidates), default=None)
    return [candidate for candidate in candidates if distance(candidate) == least]


def _against_full_models(cells: list[Cell]) -> list[tuple[Cell, Cell]]:
    """Each ablation, and its full model trained in the same way on the same data."""

    def protocol(cell: Cell) -> str:
        setup = cell.group.setup
        common = {key: value for key, value in setup.settings.items() if key in Settings.model_fields}
        shared = setup.model_dump(include={"model", "model_version", "recipe", "encoder_revision", "changes", "limit"})
        return digest([shared, common, cell.place])

    def same_parses(ours: Setup, full: Setup) -> bool:
        return not ours.parser or (ours.parser_revision, ours.data_hashes) == (full.parser_revision, full.data_hashes)

    ablated, pairs = {cell.group.setup.model for cell in cells if cell.group.setup.preset}, []
    for alike in grouped((cell for cell in cells if cell.group.setup.model in ablated), protocol):
        full = [cell for cell in alike if not cell.group.setup.preset]
        for cell in alike:
            found = [other for other in full if same_parses(cell.group.setup, other.group.setup)]
            pairs += [(cell, found[0])] if cell.group.setup.preset and len(found) == 1 else []
    return pairs
