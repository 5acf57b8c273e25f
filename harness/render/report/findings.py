"""What a suite's first table says, in words."""

from collections import Counter
from typing import NamedTuple

from absa_bench import registry
from absa_bench.analysis.breakdown import blindness, whole_cells
from absa_bench.analysis.cells import OVERALL, Cell, headline
from absa_bench.analysis.doubts import faults
from absa_bench.analysis.rows import RowKey, grouped
from absa_bench.analysis.table import SuiteScores
from absa_bench.metrics import METRICS
from absa_bench.render import captions
from absa_bench.render.differences import finding_in_words
from absa_bench.render.report.naming import NAMES, place_name, row_names
from absa_bench.wording import counted, listed

RowNames = dict[RowKey, str]


class Findings(NamedTuple):
    sentences: list[str]
    by_model: list[tuple[str, str]]  # each row that has a baseline, and what its tests say


def findings_of(scores: SuiteScores) -> Findings:
    """In the first metric alone. The tables have the others."""
    metric = scores.suite.sections[0].metrics[0]
    cells = [cell for cell in headline_in_order(scores) if cell.place.metric == metric and cell.scores]
    names = row_names(scores.cells)
    compared = [cell for cell in cells if cell.comparison]
    sentences = [
        _leaders(cells, names) if cells else "No run has finished.",
        _tests_in_sum(compared, names),
        _blind_rows(scores, names),
        _faulty_rows(scores, names),
    ]
    by_row = grouped(compared, lambda cell: cell.group.row)
    by_model = [(names[row[0].group.row], " ".join(map(_test_in_words, row))) for row in by_row]
    return Findings(list(filter(None, sentences)), by_model)


def headline_in_order(scores: SuiteScores) -> list[Cell]:
    """Column by column."""
    order = [*registry.dataset_names(scores.suite), OVERALL]
    return sorted(headline(scores.cells), key=lambda cell: order.index(cell.place.dataset))


def _leaders(cells: list[Cell], names: RowNames) -> str | None:
    leaders = []
    for rivals in grouped(cells, lambda cell: cell.place):
        if len(rivals) > 1:
            means = {names[cell.group.row]: round(cell.mean or 0, 2) for cell in rivals}  # as they are printed
            best = max(means.values())
            level = " and ".join(name for name, mean in means.items() if mean == best)
            leaders.append(f"{level} on {place_name(rivals[0])} ({best:.2f})")
    return f"Highest mean {METRICS[cells[0].place.metric].name}: {'; '.join(leaders)}." if leaders else None


def _tests_in_sum(cells: list[Cell], names: RowNames) -> str:
    if not cells:
        return "No difference is tested here. That takes a second model, and --baseline."
    against = f"Against {captions.baselines(cells, NAMES)}"
    found = {cell: cell.comparison.finding for cell in cells if cell.comparison and cell.comparison.finding}
    if not found:
        return f"{against}, no difference is tested. That takes two seeds or more on each side."
    kinds, said = Counter(found.values()), []
    for kind in ("gain", "loss"):
        by_row = grouped((cell for cell in found if found[cell] == kind), lambda cell: cell.group.row)
        where = "; ".join(f"{names[row[0].group.row]} on {listed(map(place_name, row))}" for row in by_row)
        if where:
            said.append(f"a {kind} in {kinds[kind]} ({where})")
    tests = f"{counted(len(found), 'test')} of {METRICS[cells[0].place.metric].name}"
    return f"{against}, {tests} found {' and '.join(said) or 'no significant difference'}."


def _blind_rows(scores: SuiteScores, names: RowNames) -> str | None:
    blind = [
        f"{names[cell.group.row]} on {place_name(cell)} ({share:.0f}%)"
        for cell in whole_cells(scores.cells)
        if (share := blindness(cell))
    ]
    lead = "Nearly blind to the aspect, giving one label to all the aspects of most mixed sentences"
    return f"{lead}: {'; '.join(blind)}." if blind else None


def _faulty_rows(scores: SuiteScores, names: RowNames) -> str | None:
    faulty = listed(names[cell.group.row] for cell in scores.cells if faults(cell))
    return f"The runs of {faulty} have faults, which are named under the tables." if faulty else None


def _test_in_words(cell: Cell) -> str:
    assert cell.comparison
    return f"{place_name(cell)}: {cell.comparison.diff:+z.2f}, {finding_in_words(cell.comparison)}."
