"""Where each cell stands in a table: models down, data sets across, as in the papers."""

from dataclasses import dataclass
from typing import NamedTuple

from absa_bench.analysis.cells import Cell, Place
from absa_bench.analysis.rows import ExperimentRuns, grouped
from absa_bench.metrics import METRICS
from absa_bench.render.sheet import ABSENT
from absa_bench.spec import ALL, Section, Suite


class Column(NamedTuple):
    place: Place
    heading: str
    on_dev: bool = False


@dataclass(frozen=True)
class Layout:
    columns: list[Column]
    rows: list[ExperimentRuns]  # the first experiment of each
    cells: list[list[Cell | None]]  # by row and column

    @property
    def headings(self) -> list[tuple[str, str]]:
        return [(column.place.dataset, column.heading) for column in self.columns]

    @property
    def label_headings(self) -> list[str]:
        recipes = {row.experiment.recipe for row in self.rows if not row.experiment.imported}
        return ["Model", "Encoder", "Recipe"] if len(recipes) > 1 else ["Model", "Encoder"]

    @property
    def shown(self) -> list[Cell]:
        return list(dict.fromkeys(cell for row in self.cells for cell in row if cell))

    def labels(self, name: str, encoder: str | None, recipe: str) -> list[str]:
        return [name, encoder or ABSENT, recipe][: len(self.label_headings)]

    def labels_of(self, row: ExperimentRuns) -> list[str]:
        experiment = row.experiment
        return self.labels(row.label, "(imported)" if experiment.imported else experiment.encoder, experiment.recipe)


def lay_out(suite: Suite, section: Section, cells: list[Cell], with_dev: bool = False) -> Layout:
    present = {cell.place.dataset for cell in cells}
    columns = []
    for dataset in filter(present.__contains__, map(suite.name_of, suite.datasets)):
        if with_dev:
            columns.append(Column(Place(dataset, ALL.name, "accuracy"), "Dev Acc", on_dev=True))
        for part in section.slices:
            places = [Place(dataset, part.name, metric) for metric in section.metrics]
            columns += [Column(place, heading_of(section, place)) for place in places]

    rows = [alike[0].group for alike in grouped(cells, lambda cell: cell.group.row)]
    found = {(cell.group.row, cell.place): cell for cell in cells}
    return Layout(columns, rows, [[found.get((row.row, column.place)) for column in columns] for row in rows])


def heading_of(section: Section, place: Place) -> str:
    """As much of the slice and the metric as tells a section's columns apart."""
    metric = METRICS[place.metric].heading
    part = next(part for part in section.slices if part.name == place.slice)
    if part == ALL:
        return metric
    return part.heading if len(section.metrics) == 1 else f"{part.heading} {metric}"
