"""Where each cell stands in a table: models down, data sets across, as in the papers."""

from dataclasses import dataclass
from typing import NamedTuple

from absa_bench import registry
from absa_bench.analysis.cells import OVERALL, Cell, Place
from absa_bench.analysis.rows import ExperimentRuns, grouped
from absa_bench.metrics import METRICS
from absa_bench.render.names import Names
from absa_bench.render.sheet import ABSENT
from absa_bench.spec import ALL, Section, Suite
from absa_bench.wording import joined_with_and


class Column(NamedTuple):
    place: Place
    heading: str
    on_dev: bool = False


@dataclass(frozen=True)
class Layout:
    columns: list[Column]
    rows: list[ExperimentRuns]  # the first experiment of each
    cells: list[list[Cell | None]]  # by row and column
    names: Names
    label_headings: list[str]

    @property
    def headings(self) -> list[tuple[str, str]]:
        return [(self.names.dataset(column.place.dataset), column.heading) for column in self.columns]

    @property
    def shown(self) -> list[Cell]:
        return list(dict.fromkeys(cell for row in self.cells for cell in row if cell))

    def labels(self, name: str, encoder: str | None, recipe: str) -> list[str]:
        every = {"Model": name, "Encoder": self.names.encoder(encoder) if encoder else ABSENT, "Recipe": recipe}
        return [every[heading] for heading in self.label_headings]

    def labels_of(self, row: ExperimentRuns) -> list[str]:
        experiment = row.experiment
        encoder = "(imported)" if experiment.imported else experiment.encoder
        return self.labels(self.names.row(row), encoder, experiment.recipe)


def lay_out(
    suite: Suite, section: Section, cells: list[Cell], names: Names, with_dev: bool = False, with_encoder: bool = False
) -> Layout:
    present = {cell.place.dataset for cell in cells}
    columns = []
    for dataset in [name for name in dict.fromkeys([*registry.dataset_names(suite), OVERALL]) if name in present]:
        if with_dev and dataset != OVERALL:
            columns.append(Column(Place(dataset, ALL.name, "accuracy"), "Dev Acc", on_dev=True))
        for part in section.slices:
            places = [Place(dataset, part.name, metric) for metric in section.metrics]
            columns += [Column(place, heading_of(section, place)) for place in places]

    rows = [alike[0].group for alike in grouped(cells, lambda cell: cell.group.row)]
    found = {(cell.group.row, cell.place): cell for cell in cells}
    by_row = [[found.get((row.row, column.place)) for column in columns] for row in rows]
    # The caption names what all rows share.
    label_headings = ["Model"]
    if with_encoder or not names.printed or len({row.experiment.encoder for row in rows} - {None}) > 1:
        label_headings.append("Encoder")
    if len({row.experiment.recipe for row in rows if not row.experiment.imported}) > 1:
        label_headings.append("Recipe")
    return Layout(columns, rows, by_row, names, label_headings)


def heading_of(section: Section, place: Place) -> str:
    """As much of the slice and the metric as tells a section's columns apart."""
    metric = METRICS[place.metric].heading
    part = next(part for part in section.slices if part.name == place.slice)
    if part == ALL:
        return metric
    return part.heading if len(section.metrics) == 1 else f"{part.heading} {metric}"


def subject_of(section: Section) -> str:
    """Such as `accuracy and macro-F1 by slice`."""
    metrics = joined_with_and(METRICS[metric].name for metric in section.metrics)
    return f"{metrics} by {section.sliced_by}" if section.sliced_by else metrics


def title_of(suite: Suite, what: str, names: Names) -> str:
    """`what` is such as `accuracy and macro-F1`."""
    if not names.printed:
        return f"{suite.name}: {what}"
    return f"{what[0].upper()}{what[1:]} on {names.renames.get(suite.name) or suite.title or suite.name}"
