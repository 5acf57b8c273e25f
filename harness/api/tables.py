"""`table`, and the predictions behind it."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Literal, Unpack

import pandas as pd

from absa_bench import folders
from absa_bench.analysis.items import item_predictions
from absa_bench.analysis.runs import Filter, Stored, find_runs
from absa_bench.analysis.table import View, score_table
from absa_bench.api.block_options import read_block_options
from absa_bench.api.options import File, Filters, Names, Query, checked
from absa_bench.api.output import replace_file, write_document
from absa_bench.errors import BenchError
from absa_bench.render import formats
from absa_bench.render.blocks import MARKERS, Block, has_marker, read_page
from absa_bench.render.committed import differences
from absa_bench.render.records import score_records
from absa_bench.render.scores import score_tables
from absa_bench.render.sheet import Document, Records
from absa_bench.store import Store

Rule = Literal["dev", "test", "last"]
log = logging.getLogger(__name__)


class TableRequest(Query):
    """Each field is the option of that name."""

    baseline: str | None = None
    intervals: bool = False
    select: Rule | None = None
    published: bool = False

    @property
    def filter(self) -> Filter:
        return super().filter.with_model(self.baseline)

    @property
    def view(self) -> View:
        return View(self.select, self.baseline, self.intervals, published=super().filter if self.published else None)


class TableOptions(Filters, total=False):
    baseline: str | None
    intervals: bool
    select: Rule | None
    published: bool


def table(  # type: ignore[misc]  # suite and models may be given by position too
    suite: Names = (), models: Names = (), *, output: File | None = None, **options: Unpack[TableOptions]
) -> pd.DataFrame:
    """A row for each cell, with the fields of `table --format json`. With `output`, the table is written there too."""
    request = checked(TableRequest, {"suite": suite, "models": models, **options})
    if output is not None:
        write_table(request, Path(output))
    return pd.DataFrame(table_document(request).records())


def check_table(file: File, **options: Unpack[TableOptions]) -> list[str]:
    """What in a written .md or .tex file does not follow from the stored predictions. Empty if all of it does."""
    return table_faults(checked(TableRequest, options), Path(file))


def predictions(  # type: ignore[misc]  # as in `table`
    suite: Names = (), models: Names = (), *, select: Rule | None = None, **filters: Unpack[Filters]
) -> pd.DataFrame:
    """A row for each run and test item, with its gold label and what the run predicts."""
    request = checked(TableRequest, {"suite": suite, "models": models, "select": select, **filters})
    return item_predictions(request.find(), request.select)


def table_document(request: TableRequest) -> Document:
    return scores_document(request.find(), request.view)


def scores_document(stored: Stored, view: View) -> Document:
    def records() -> Records:
        for note in stored.notes.values():
            log.warning("%s", note)
        return score_records(score_table(stored, replace(view, intervals=True)))

    return Document(lambda: score_tables(score_table(stored, view), view.intervals), records)


def bare_document() -> Document:
    """For `table` with no option at all. A script or a file that expects the user's runs must never get ours."""
    if Store(folders.DEFAULT).paths():
        return table_document(TableRequest())
    log.info("There are no runs of your own in results. These are the shipped ones, as with --results reference.\n")
    return scores_document(find_runs([folders.shipped_runs()], Filter()), View())


def write_table(request: TableRequest, path: Path, form: str | None = None) -> None:
    """Into the file's marked blocks if it has any, and otherwise in place of the whole file."""
    page_form = _page_form(path, form)
    page = read_page(path, page_form) if page_form and has_marker(path) else None
    if page and page.blocks:
        contents = [formats.render(table_document(_of_block(block, request)), page.form) for block in page.blocks]
        replace_file(path, page.filled(contents))
    else:
        write_document(table_document(request), path, form)


def table_faults(request: TableRequest, path: Path, form: str | None = None) -> list[str]:
    if not (form := _page_form(path, form)):
        raise BenchError(f"Cannot check {path}: it must be a .md or .tex file.")
    page = read_page(path, form)
    if not page.blocks:
        return [f"{path}: {fault}" for fault in differences(page.text, table_document(request).tables(), form)]
    faults = []
    for block in page.blocks:
        tables = table_document(_of_block(block, request)).tables()
        faults += [f"{path}:{block.line}: {fault}" for fault in differences(page.text_of(block), tables, form)]
    return faults


def _page_form(path: Path, form: str | None) -> str | None:
    """Markdown or LaTeX, by --format or else by the suffix."""
    return next((each for each in (form, formats.form_of(path)) if each in MARKERS), None)


def _of_block(block: Block, request: TableRequest) -> TableRequest:
    """A block's own options go over the command's."""
    try:
        options = read_block_options(block.options, TableRequest)
        return checked(TableRequest, dict(request) | options)
    except BenchError as error:
        raise BenchError(f"Cannot read the options of the block at line {block.line}: {error}") from None
