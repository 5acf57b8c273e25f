"""The numbers behind `compare`: is A better than B?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from absa_bench.analysis import paired
from absa_bench.analysis.cells import Cell, Comparison, Place, headline
from absa_bench.analysis.naming import ambiguous, is_named
from absa_bench.analysis.runs import Stored
from absa_bench.analysis.scoring import score_suites
from absa_bench.data.fetch import is_cached
from absa_bench.data.splits import read_test_set
from absa_bench.errors import BenchError
from absa_bench.spec import OWN


@dataclass(frozen=True)
class Disagreement:
    """An item, and the share of each side's seeds that get it right."""

    id: str
    label: str
    right: float
    baseline_right: float
    text: str | None  # runs hold none, so it is known only if the data is at hand


@dataclass(frozen=True)
class Contest:
    """A against B in one column."""

    cell: Cell
    comparison: Comparison
    # Both allow for the correction, and are None without a test.
    detectable: float | None
    seeds_needed: int | None
    disagreements: list[Disagreement]


@dataclass(frozen=True)
class Compared:
    by_suite: list[list[Contest]]
    notes: list[str]


def compare(stored: Stored, a: str, b: str, items: int, rule: str | None = None) -> Compared:
    """`items` is how many disagreements to find in favour of each side."""
    by_suite, lacking = [], []
    for suite, cells in score_suites(stored, rule).items():
        ours, theirs = _one_row(cells, a), _one_row(cells, b)
        lacking += [f"{b} has no finished run on {suite.name}/{place.dataset}" for place in ours if place not in theirs]
        lacking += [f"{a} has no finished run on {suite.name}/{place.dataset}" for place in theirs if place not in ours]
        baselines = {cell: theirs[place] for place, cell in ours.items() if place in theirs}
        if any(cell is baseline for cell, baseline in baselines.items()):
            raise BenchError(f"'{a}' and '{b}' are the same row.")
        compared = paired.with_statistics(list(baselines), baselines)
        if refused := [cell.place.dataset for cell in compared if cell.why_not_compared]:
            raise BenchError(f"Cannot compare {a} with {b} on {refused[0]}: their test items or gold labels differ.")
        if compared:
            by_suite.append([_contest(cell, items) for cell in headline(compared)])

    left_out = "; ".join(dict.fromkeys(lacking))
    if not by_suite:
        raise BenchError(f"Cannot compare {a} with {b}: {left_out or 'no run matches'}.")
    notes = list(stored.notes.values())
    if left_out:
        notes.append(f"Left out: {left_out}.")
    return Compared(by_suite, notes)


def _one_row(cells: list[Cell], name: str) -> dict[Place, Cell]:
    named = [cell for cell in cells if cell.scores and is_named(cell.experiment, name)]
    if len({cell.group.row for cell in named}) > 1:
        raise ambiguous(name, (cell.group for cell in named))
    return {cell.place: cell for cell in named}


def _contest(cell: Cell, items: int) -> Contest:
    comparison = cell.comparison
    assert comparison
    estimate = comparison.estimate if comparison.family else None
    return Contest(
        cell=cell,
        comparison=comparison,
        detectable=estimate.detectable(comparison.family) if estimate else None,
        seeds_needed=estimate.seeds_needed(comparison.family) if estimate else None,
        disagreements=_disagreements(cell, comparison.baseline, items),
    )


def _disagreements(cell: Cell, baseline: Cell, count: int) -> list[Disagreement]:
    """The items with the widest gap in the share of seeds that are right."""
    frame = cell.answers.items.set_index("id").assign(ours=_share_right(cell), theirs=_share_right(baseline))
    gap = (frame["ours"] - frame["theirs"]).round(9).sort_index()
    ids = [*gap[gap > 0].nlargest(count).index, *gap[gap < 0].nsmallest(count).index]
    texts = _texts(cell) if ids else {}
    return [
        Disagreement(item_id, cell.experiment.classes[gold], ours, theirs, texts.get(item_id))
        for item_id, gold, ours, theirs in frame.loc[ids, ["gold", "ours", "theirs"]].itertuples()
    ]


def _share_right(cell: Cell) -> "pd.Series[Any]":
    right = np.mean([seed.gold == seed.predicted for seed in cell.answers.by_seed], axis=0)
    return pd.Series(right, cell.answers.items["id"])


def _texts(cell: Cell) -> dict[str, str]:
    dataset = cell.suite.trained_on(cell.experiment.dataset, cell.experiment.variant)
    assert dataset
    test_set = dataset.test_set(cell.suite.test_set)
    if dataset.variant.startswith(OWN) or not all(map(is_cached, test_set.sources)):
        return {}
    return {item.id: item.marked for item in read_test_set(test_set)}
