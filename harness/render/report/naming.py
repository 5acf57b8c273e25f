"""What the report calls suites, columns and rows."""

from collections.abc import Sequence

from absa_bench.analysis.cells import Cell
from absa_bench.analysis.rows import RowKey
from absa_bench.render.names import Names
from absa_bench.spec import ALL, Suite

NAMES = Names(printed=True)


def suite_title(suite: Suite) -> str:
    return f"On {suite.title or suite.name}"


def place_name(cell: Cell) -> str:
    dataset = NAMES.dataset(cell.place.dataset)
    return dataset if cell.place.slice == ALL.name else f"{dataset} {cell.place.slice}"


def row_names(cells: Sequence[Cell]) -> dict[RowKey, str]:
    """Each is unlike the others, since a link names a row by it."""
    groups = {cell.group.row: cell.group for cell in cells}
    trained = [group.experiment for group in groups.values() if not group.experiment.imported]
    with_encoder = len({each.encoder for each in trained} - {None}) > 1
    with_recipe = len({each.recipe for each in trained}) > 1
    names = {}
    for row, group in groups.items():
        name = NAMES.described(group) if with_encoder else NAMES.row(group)
        names[row] = f"{name} ({row.recipe})" if with_recipe or group.experiment.imported else name
    return names
