"""Why a cell's number should not be taken as it stands."""

from absa_bench.analysis.cells import Cell, Place
from absa_bench.metrics import METRICS
from absa_bench.spec import ALL
from absa_bench.wording import listed


def faults(cell: Cell) -> list[str]:
    """What earns a cell its mark. An overall cell has those of its parts."""
    if cell.parts:
        return [fault for part in cell.parts for fault in faults(part)]
    said = [f"seed {failure.seed} failed ({failure.error})" for failure in cell.group.failures]
    if cell.missing_seeds:
        said.append(f"no run of {seeds_named(cell.missing_seeds)}")
    if cell.collapsed_seeds and cell.answers.n_unreadable == len(cell.scores) * (cell.n_items or 0) > 0:
        said.append("no answer is readable")
    elif cell.collapsed_seeds:
        said.append(f"one class predicted for every item by {seeds_named(cell.collapsed_seeds)}")
    return said


def measure(place: Place) -> str:
    """Such as `accuracy` or `implicit macro-F1`."""
    metric = METRICS[place.metric].name
    return metric if place.slice == ALL.name else f"{place.slice} {metric}"


def seeds_named(seeds: list[int]) -> str:
    if len(seeds) == 1:
        return f"seed {seeds[0]}"
    is_a_range = len(seeds) > 3 and seeds == list(range(seeds[0], seeds[-1] + 1))
    return f"seeds {seeds[0]} to {seeds[-1]}" if is_a_range else f"seeds {listed(seeds)}"
