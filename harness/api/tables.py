"""`table`, and the predictions behind it."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import pandas as pd

from absa_bench import folders
from absa_bench.analysis.items import item_predictions
from absa_bench.analysis.runs import Filter, Stored, find_runs
from absa_bench.analysis.table import View, score_table
from absa_bench.api.block_options import read_block_options
from absa_bench.api.options import File, Filters, Names, checked
from absa_bench.api.output import replace_file, write_document
from absa_bench.api.renames import warn_of_idle_renames
from absa_bench.api.table_options import Rule, TableOptions, TableRequest
from absa_bench.errors import BenchError
from absa_bench.render import formats
from absa_bench.render import names as naming
from absa_bench.render.blocks import MARKERS, Block, has_marker, read_page
from absa_bench.render.checking import faults_in
from absa_bench.render.records import score_records
from absa_bench.render.scores import Style, score_tables
from absa_bench.render.sheet import Document, Records, Table
from absa_bench.store import Store

HEADLINE = Filter(suites=("full",))
TO_TRY = (
    "absa-bench table --results reference --suite arts --baseline vanilla",
    "absa-bench claim main/rest14 86.9 86.1",
    "absa-bench run --suite demo",
)
log = logging.getLogger(__name__)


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
    stored = request.find()
    warn_of_idle_renames(request.rename, stored)
    return scores_document(stored, request.view, request.rename)


def scores_document(stored: Stored, view: View, renames: Mapping[str, str] | None = None) -> Document:
    def tables(printed: bool) -> list[Table]:
        names = naming.Names(printed, renames or {})
        return score_tables(score_table(stored, view), view, names, "page" if printed else "terminal")

    def records() -> Records:
        for note in stored.notes.values():
            log.warning("%s", note)
        return score_records(score_table(stored, replace(view, intervals=True)), view)

    return Document(lambda: tables(printed=False), records, printed_tables=lambda: tables(printed=True))


def bare_document() -> Document:
    """For `table` with no option at all. A script or a file that expects the user's runs must never get ours."""
    if Store(folders.DEFAULT).paths():
        return table_document(TableRequest())
    log.info("There are no runs of your own in results, so this is from the shipped ones.")
    document = scores_document(find_runs([folders.shipped_runs()], HEADLINE), View())
    headline = replace(document.tables()[0], facts=(), notes=["Try next:"], commands=TO_TRY)
    return Document(lambda: [headline], document.records)


def write_table(request: TableRequest, path: Path, form: str | None = None) -> None:
    """Into the file's marked blocks if it has any, and otherwise in place of the whole file."""
    page_form = _page_form(path, form)
    page = read_page(path, page_form) if page_form and has_marker(path) else None
    if page and page.blocks:
        contents = [
            formats.render(table_document(_of_block(block, request)), page.form, label=f"{path.stem}-block-{number}")
            for number, block in enumerate(page.blocks, 1)
        ]
        replace_file(path, page.filled(contents))
    else:
        write_document(table_document(request), path, form)


def table_faults(request: TableRequest, path: Path, form: str | None = None) -> list[str]:
    if not (form := _page_form(path, form)):
        raise BenchError(f"Cannot check {path}: it must be a .md or .tex file.")
    page = read_page(path, form)
    if not page.blocks:
        return [f"{path}: {fault}" for fault in _faults(page.text, form, request)]
    faults = []
    for block in page.blocks:
        found = _faults(page.text_of(block), form, _of_block(block, request))
        faults += [f"{path}:{block.line}: {fault}" for fault in found]
    return faults


def _faults(text: str, form: str, request: TableRequest) -> list[str]:
    """A table passes in today's layout or in that of the first release."""
    stored = request.find()
    namings = naming.Names(True, request.rename), naming.Names(printed=True), naming.TYPED

    def faults_as(style: Style, view: View) -> list[str]:
        scores = score_table(stored, replace(view, every_published=True))
        return faults_in(text, form, *(score_tables(scores, view, names, style) for names in namings))

    faults = faults_as("page", request.view)
    if faults and not faults_as("first release", replace(request.view, own_ablations=False)):
        return []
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
