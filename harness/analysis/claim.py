"""The numbers behind `claim`: what two published accuracies can show, with no predictions to go by."""

import math
import statistics
from dataclasses import dataclass
from itertools import combinations

from absa_bench import folders, registry
from absa_bench.analysis.runs import Filter, find_runs
from absa_bench.analysis.scoring import score_suites
from absa_bench.checkpoints import ON_TEST
from absa_bench.errors import BenchError, Problems
from absa_bench.spec import ALL, TEST, Dataset, Suite
from absa_bench.stats.inference import Estimate, Spread

# N times the variance that a test set of N items gives the difference between two models, in points squared.
ITEM_TERM = 250


@dataclass(frozen=True)
class Claim:
    target: str
    scores: tuple[float, float]
    n_items: int
    runs: tuple[int, int]
    stds: tuple[float, float]
    std_origin: str | None  # None if the user gave them
    estimate: Estimate
    share_of_seed_pairs: float | None  # in the shipped runs, of one model, that differ by as much
    margin: float


def judge_claim(
    target: str, scores: tuple[float, float], runs: tuple[int, ...], stds: tuple[float, ...], margin: float
) -> Claim:
    """`runs` and `stds` have one value for both sides, or one for each. `stds` may be empty."""
    suite, dataset = registry.find_one(target)
    _check(suite, scores, runs, stds)
    n_items = dataset.test_set(suite.test_set).source.n_items
    shipped, origin = _shipped_scores(suite, dataset)
    both_runs = runs[0], runs[-1]
    if stds:
        both_stds = stds[0], stds[-1]
    else:
        pooled = math.sqrt(statistics.fmean(map(statistics.variance, shipped)))
        both_stds = pooled, pooled

    # A spread that was measured on these very runs is uncertain, and costs degrees of freedom. Any other is assumed.
    known, measured = ITEM_TERM / n_items, []
    for std, count in zip(both_stds, both_runs, strict=True):
        if stds and count > 1:
            measured.append(Spread(std**2, count))
        else:
            known += std**2 / count
    lead = round(scores[0] - scores[1], 9)
    gaps = [abs(first - second) for seeds in shipped for first, second in combinations(seeds, 2)]
    return Claim(
        target=f"{suite.name}/{suite.name_of(dataset)}",
        scores=scores,
        n_items=n_items,
        runs=both_runs,
        stds=both_stds,
        std_origin=None if stds else origin,
        estimate=Estimate(lead, tuple(measured), known),
        share_of_seed_pairs=statistics.fmean(gap >= abs(lead) - 1e-9 for gap in gaps) if both_runs == (1, 1) else None,
        margin=margin,
    )


def _check(suite: Suite, scores: tuple[float, float], runs: tuple[int, ...], stds: tuple[float, ...]) -> None:
    problems = Problems()
    if suite.sections[0].slices != (ALL,):
        problems.add(f"`claim` is for accuracy on a whole test set, and {suite.name} is scored by slice.")
    if not all(1 < score <= 100 for score in scores):
        problems.add(f"Give two accuracies in percent, such as 86.9 and 86.1, not {scores[0]:g} and {scores[1]:g}.")
    if len(runs) not in (1, 2) or min(runs) < 1:
        problems.add("--runs takes one count of at least 1 for both sides, or one for each.")
    if len(stds) > 2 or not all(0 <= std < 100 for std in stds):
        problems.add("--std takes one standard deviation in points for both sides, or one for each.")
    problems.raise_any()


def _shipped_scores(suite: Suite, dataset: Dataset) -> tuple[list[list[float]], str]:
    """Each shipped experiment's accuracies, chosen on test as published ones mostly are; and where they are from."""
    stored = find_runs([folders.shipped_runs()], Filter())
    cells = [
        cell
        for shown, cells in score_suites(stored, ON_TEST.name).items()
        for cell in cells
        if len(cell.scores) > 1  # a system that runs once shows nothing of seeds
        if (cell.place.slice, cell.place.metric) == (ALL.name, "accuracy") and shown.sections[0].slices == (ALL,)
    ]
    alike = [cell for cell in cells if (cell.suite.test_set, cell.experiment.dataset) == (suite.test_set, dataset.name)]
    if alike:
        return [cell.scores for cell in alike], f"the shipped runs on {dataset.name}"
    standard = [cell.scores for cell in cells if cell.suite.test_set == TEST]
    if not standard:
        raise BenchError("The shipped runs are missing from this install.")
    return standard, "the shipped runs on all standard test sets"
