"""The numbers behind `report`: each test set, with every row's answers to it."""

from dataclasses import dataclass

from absa_bench.analysis.breakdown import slice_cells, whole_cells
from absa_bench.analysis.cells import Cell
from absa_bench.analysis.corpus import Corpus
from absa_bench.analysis.rows import grouped
from absa_bench.analysis.slices import Masks, Slicer
from absa_bench.analysis.table import SuiteScores
from absa_bench.hashing import digest


@dataclass(frozen=True)
class AnsweredSet:
    """The rows that hold the same items of one suite and data set, though maybe in another order."""

    slices: dict[Cell, list[Cell]]  # for each row's cell on all items, those of its slices
    masks: Masks  # over the items of the first row
    corpus: Corpus | None

    @property
    def cells(self) -> list[Cell]:
        return list(self.slices)

    @property
    def first(self) -> Cell:
        return self.cells[0]

    @property
    def version(self) -> str:
        return digest([self.first.experiment.variant, self.first.answers.key])


def answered_sets(scores: list[SuiteScores], slicer: Slicer) -> list[AnsweredSet]:
    sets = []
    for each in scores:
        order = [each.suite.name_of(dataset) for dataset in each.suite.datasets]
        cells = sorted(whole_cells(each.cells), key=lambda cell: order.index(cell.place.dataset))
        for alike in grouped(cells, lambda cell: (cell.place.dataset, cell.answers.key)):
            masks = {cell: slicer.of(cell) for cell in alike}
            slices = {cell: slice_cells(cell, masks[cell]) for cell in alike}
            sets.append(AnsweredSet(slices, masks[alike[0]], slicer.corpora.of(alike[0])))
    return sets
