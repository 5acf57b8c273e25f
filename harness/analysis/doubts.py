"""Why a cell's number should not be taken as it stands."""

from absa_bench.analysis.cells import OUTLIER, Cell, Place
from absa_bench.metrics import METRICS
from absa_bench.spec import ALL
from absa_bench.wording import listed

NO_DEV = "the last checkpoint (no dev split)"


def doubts(cell: Cell) -> list[str]:
    said = [f"seed {failure.seed} failed ({failure.error})" for failure in cell.group.failures]
    if cell.missing_seeds:
        said.append(f"no run of {_seeds(cell.missing_seeds)}")
    if cell.collapsed_seeds:
        said.append(f"one class predicted for every item by {_seeds(cell.collapsed_seeds)}")
    if cell.mixes_precisions:
        said.append("seeds differ in precision")
    if cell.lacked_dev:
        said.append(NO_DEV)
    if cell.outlying_seeds:
        span = f"{min(cell.scores):.2f} to {max(cell.scores):.2f}"
        low = f"{_seeds(cell.outlying_seeds)} over {OUTLIER} points below the median"
        said.append(f"{low} in {measure(cell.place)} (range {span})")
    return said


def measure(place: Place) -> str:
    """Such as `accuracy` or `implicit macro-F1`."""
    metric = METRICS[place.metric].name
    return metric if place.slice == ALL.name else f"{place.slice} {metric}"


def _seeds(seeds: list[int]) -> str:
    return f"seed {seeds[0]}" if len(seeds) == 1 else f"seeds {listed(seeds)}"
