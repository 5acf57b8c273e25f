"""`predict`"""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Unpack

import pandas as pd
from pydantic import BeforeValidator

from absa_bench.analysis.cases import as_answers
from absa_bench.analysis.kept import find_kept_run
from absa_bench.api.built_in_items import find_items, set_holding
from absa_bench.api.options import (
    ColumnNames,
    File,
    Filters,
    NameList,
    Names,
    Query,
    TextList,
    as_columns,
    as_labels,
    as_list,
    checked,
)
from absa_bench.api.output import as_frame
from absa_bench.data.item import Item
from absa_bench.data.queries import from_options, read_queries
from absa_bench.errors import BenchError
from absa_bench.render.cases import cases_document
from absa_bench.render.sheet import Document
from absa_bench.spec import HIDDEN
from absa_bench.spec.reading import ReadOptions
from absa_bench.wording import counted

log = logging.getLogger(__name__)


class PredictRequest(Query):
    """Each field is the option of that name."""

    runs: NameList
    text: TextList = ()
    aspect: TextList = ()
    item: NameList = ()
    input: Path | None = None
    labels: Annotated[str | None, BeforeValidator(as_labels)] = None
    columns: Annotated[dict[str, str], BeforeValidator(as_columns)] = {}
    skip_bad_rows: bool = False
    encoding: str | None = None
    seed: int | None = None
    parser: str | None = None
    vectors: Path | None = None
    endpoint: str | None = None

    def check(self) -> None:
        if [bool(self.input), bool(self.text or self.aspect), bool(self.item)].count(True) != 1:
            raise BenchError("Give either --text and --aspect, or --input, or --item.")
        for name in self.item:
            set_holding(name)

    def items(self, classes: Iterable[str]) -> list[Item]:
        self.check()
        if self.item:
            return find_items(self.item)
        if not self.input:
            return from_options(list(self.text), list(self.aspect))
        options = ReadOptions(self.columns, self.skip_bad_rows, self.encoding)
        return read_queries(self.input, self.labels, options, classes)


class PredictOptions(Filters, total=False):
    item: Names
    input: File
    labels: Mapping[object, str] | str | None
    columns: ColumnNames
    skip_bad_rows: bool
    encoding: str | None
    seed: int | None
    parser: str | None
    vectors: File | None
    endpoint: str | None


def predict(
    runs: File | Iterable[File],
    text: str | Iterable[str] = (),
    aspect: str | Iterable[str] = (),
    *,
    output: File | None = None,
    **options: Unpack[PredictOptions],
) -> pd.DataFrame:
    """A row for each run and item, with its prediction and the probability of each class."""
    request = checked(PredictRequest, {"runs": as_list(runs), "text": text, "aspect": aspect, **options})
    return as_frame(predict_document(request), output)


def predict_document(request: PredictRequest) -> Document:
    request.check()
    runs = [find_kept_run(given, request.folders, request.filter, request.seed) for given in request.runs]
    items = request.items(name for run in runs for name in run.record.classes)
    if request.endpoint:
        if not any(run.record.settings.get("endpoint") == HIDDEN for run in runs):
            raise BenchError("--endpoint is for a run that asked a server, and none of these did.")
        log.info("The text of %s goes to the endpoint.", counted(len(items), "item"))

    from absa_bench.predict import KeptRun  # loads torch, so only after the request has been found sound

    by_run = []
    for run in runs:
        log.info("Using %s", run.folder)
        kept = KeptRun(run, request.parser, str(request.vectors) if request.vectors else None, request.endpoint)
        by_run.append(as_answers(run.record, kept.predict(items)))
    return cases_document(items, by_run)
