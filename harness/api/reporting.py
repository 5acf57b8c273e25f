"""`report`"""

import logging
from pathlib import Path
from typing import Unpack

from pydantic import Field

from absa_bench.analysis.browsing import answered_sets
from absa_bench.analysis.runs import Filter
from absa_bench.analysis.table import View, score_table
from absa_bench.api.options import File, checked
from absa_bench.api.output import write
from absa_bench.api.slicing import SlicingOptions, SlicingRequest
from absa_bench.api.studies.export import study_of
from absa_bench.api.table_options import Rule
from absa_bench.errors import BenchError
from absa_bench.stats.findings import MARGIN

log = logging.getLogger(__name__)


class ReportRequest(SlicingRequest):
    """Each field is the option of that name."""

    baseline: str | None = None
    overall: bool = False
    margin: float = Field(default=MARGIN, gt=0)
    no_text: bool = False

    @property
    def filter(self) -> Filter:
        return super().filter.with_model(self.baseline)

    @property
    def view(self) -> View:
        return View(
            self.select,
            self.baseline,
            intervals=True,
            overall=self.overall,
            margin=self.margin,
            own_ablations=self.ablations,
        )


class ReportOptions(SlicingOptions, total=False):
    select: Rule | None
    baseline: str | None
    overall: bool
    margin: float
    no_text: bool


def report(output: File | None = None, **options: Unpack[ReportOptions]) -> str:
    """The page's HTML. With `output`, it is written there too."""
    return make_report(checked(ReportRequest, options), None if output is None else Path(output))


def make_report(request: ReportRequest, output: Path | None) -> str:
    from absa_bench.render.report import report_page  # no other command needs Jinja2

    if output and output.suffix.lower() not in (".html", ".htm"):
        raise BenchError(f"Cannot write a report to {output}: its name must end in .html.")
    stored = request.find()
    slicer = request.slicer(stored)
    scores = score_table(stored, request.view)
    sets = answered_sets(scores, slicer)
    if not sets:
        raise BenchError("None of these runs has finished, so there is nothing to report. `table` says why.")
    for note in slicer.notes:
        log.warning("%s", note)
    study = study_of(stored)
    page = report_page(
        scores, request.view, sets, slicer.notes, study.text if study else None, with_text=not request.no_text
    )
    if output:
        write(output, page.encode())
    return page
