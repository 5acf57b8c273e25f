"""The numbers behind `compare`: is A better than B?"""

from dataclasses import dataclass, replace

from absa_bench.analysis import paired
from absa_bench.analysis.cells import Cell, Comparison, Place, headline
from absa_bench.analysis.corpus import Corpora
from absa_bench.analysis.naming import ambiguous, is_model, is_named, plain_name
from absa_bench.analysis.overall import overall_baselines, overall_cells
from absa_bench.analysis.runs import Stored
from absa_bench.analysis.scoring import score_suites
from absa_bench.analysis.table import View
from absa_bench.analysis.tuning import best_on_dev, without_lost_trials
from absa_bench.errors import BenchError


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
    seeds_needed: int | None  # to find a difference as large as the margin
    disagreements: list[Disagreement]
    # If the pair was picked from among the stored rows, the correction is that of `table --baseline B`.
    other_rows: int
    p_among_all: float | None


@dataclass(frozen=True)
class Compared:
    by_suite: list[list[Contest]]
    notes: list[str]


def compare(stored: Stored, a: str, b: str, items: int, view: View) -> Compared:
    """`stored` holds the other models' runs too. `items` is how many disagreements to find in favour of each side."""
    by_suite, lacking = [], []
    for suite, every_cell in score_suites(stored, view.rule).items():
        pair = [cell for cell in every_cell if any(is_model(cell.experiment, plain_name(name)) for name in (a, b))]
        cells = _alone(pair)
        if view.best_on_dev:
            cells = best_on_dev(
                [cell for cell in cells if is_named(cell.experiment, a) or is_named(cell.experiment, b)]
            )
            # Trials that lost on dev are no other rows that the pair could have been picked from.
            every_cell = cells + without_lost_trials([cell for cell in every_cell if cell not in pair])
        ours, theirs = _one_row(cells, a), _one_row(cells, b)
        lacking += [f"{b} has no finished run on {suite.name}/{place.dataset}" for place in ours if place not in theirs]
        lacking += [f"{a} has no finished run on {suite.name}/{place.dataset}" for place in theirs if place not in ours]
        baselines = {cell: theirs[place] for place, cell in ours.items() if place in theirs}
        if any(cell is baseline for cell, baseline in baselines.items()):
            raise BenchError(f"'{a}' and '{b}' are the same row.")
        if not baselines:
            continue
        compared = _tested(baselines, view)
        if refused := [cell.place.dataset for cell in compared if cell.why_not_compared and not cell.parts]:
            raise BenchError(f"Cannot compare {a} with {b} on {refused[0]}: their test items or gold labels differ.")
        lacking += [f"the overall test, since {_why_no_overall(cell)}" for cell in compared if not cell.comparison]
        by_suite.append(_contests(compared, baselines, every_cell, items, view))

    left_out = "; ".join(dict.fromkeys(lacking))
    if not by_suite:
        raise BenchError(f"Cannot compare {a} with {b}: {left_out or 'no run matches'}.")
    notes = [note for model, note in stored.notes.items() if model in (plain_name(a), plain_name(b))]
    if left_out:
        notes.append(f"Left out: {left_out}.")
    return Compared(by_suite, notes)


def _one_row(cells: list[Cell], name: str) -> dict[Place, Cell]:
    named = [cell for cell in cells if cell.scores and is_named(cell.experiment, name)]
    if len({cell.group.row for cell in named}) > 1:
        raise ambiguous(name, (cell.group for cell in named))
    return {cell.place: cell for cell in named}


def _alone(cells: list[Cell]) -> list[Cell]:
    """As if no other model were stored, whose seeds these would be said to lack."""
    seeds = {
        seed
        for cell in cells
        if not (cell.experiment.imported or cell.experiment.deterministic)
        for seed in cell.group.seeds
    }
    return [replace(cell, missing_seeds=[seed for seed in cell.missing_seeds if seed in seeds]) for cell in cells]


def _tested(baselines: dict[Cell, Cell], view: View) -> list[Cell]:
    """The cells that have a baseline, and with `overall` their overall cells."""
    cells: list[Cell] = list(baselines)
    against: dict[Cell, Cell | None] = dict(baselines)
    if view.overall:
        ours = overall_cells(cells)
        against |= overall_baselines(ours + overall_cells(list(dict.fromkeys(baselines.values()))), baselines)
        cells += ours
    return paired.with_statistics(cells, against, margin=view.margin)


def _why_no_overall(cell: Cell) -> str:
    return (
        f"{cell.group.label} has no overall score: {cell.why_no_score}"
        if cell.why_no_score
        else str(cell.why_not_compared)
    )


def _contests(
    compared: list[Cell], baselines: dict[Cell, Cell], every_cell: list[Cell], items: int, view: View
) -> list[Contest]:
    theirs = {baseline.place: baseline for baseline in baselines.values()}
    pair = {cell.group.row for cell in (*baselines, *theirs.values())}
    others = {
        cell: theirs[cell.place] for cell in headline(every_cell) if cell.place in theirs and cell.group.row not in pair
    }
    among_all = headline(_tested({**baselines, **others}, view)) if others else []
    p_among_all = {(cell.group.row, cell.place): cell.comparison.p_holm for cell in among_all if cell.comparison}

    contests = []
    for cell in headline(compared):
        if comparison := cell.comparison:
            estimate = comparison.estimate if comparison.family else None
            contests.append(
                Contest(
                    cell=cell,
                    comparison=comparison,
                    detectable=estimate.detectable(comparison.family) if estimate else None,
                    seeds_needed=estimate.seeds_needed(view.margin, comparison.family) if estimate else None,
                    disagreements=[] if cell.parts else _disagreements(cell, comparison.baseline, items),
                    other_rows=len({other.group.row for other in others}),
                    p_among_all=p_among_all.get((cell.group.row, cell.place)),
                )
            )
    return contests


def _disagreements(cell: Cell, baseline: Cell, count: int) -> list[Disagreement]:
    """The items with the widest gap in the share of seeds that are right."""
    frame = cell.answers.items.set_index("id").assign(
        ours=cell.answers.share_right, theirs=baseline.answers.share_right
    )
    gap = (frame["ours"] - frame["theirs"]).round(9).sort_index()
    ids = [*gap[gap > 0].nlargest(count).index, *gap[gap < 0].nsmallest(count).index]
    texts = _texts(cell) if ids else {}
    return [
        Disagreement(item_id, cell.experiment.classes[gold], ours, theirs, texts.get(item_id))
        for item_id, gold, ours, theirs in frame.loc[ids, ["gold", "ours", "theirs"]].itertuples()
    ]


def _texts(cell: Cell) -> dict[str, str]:
    corpus = Corpora().of(cell)
    return {item.id: item.marked for item in corpus.items.values()} if corpus else {}
