"""`study --check`: the study's runs are stored, and its tables and figures follow from them."""

import csv
import io
import json
import math
from typing import Any

from absa_bench import store
from absa_bench.api.figures import PlotRequest, stamp
from absa_bench.api.prediction import predict_document
from absa_bench.api.studies.file import Output, Study
from absa_bench.api.studies.presence import missing_runs
from absa_bench.api.table_options import TableRequest
from absa_bench.api.tables import table_document, table_faults
from absa_bench.data.own.file import UserFile
from absa_bench.errors import BenchError, Problems
from absa_bench.render import formats
from absa_bench.render.blocks import MARKERS
from absa_bench.render.checking import faults_in
from absa_bench.render.sheet import Document, Records
from absa_bench.store import Store
from absa_bench.wording import listed

NEEDED_FIELDS = {"suite", "dataset", "model", "slice", "metric", "mean", "scores", "id", "run", "prediction"}
TOLERANCE = 1e-5  # of a number in a .json or .csv file, since hardware rounds differently


def study_faults(study: Study) -> list[str]:
    """Needs no data or encoder, unless the study has a table of predictions."""
    problems, faults = Problems(), []
    stored = {folder: store.load(Store(folder).paths())[0] for folder in {grid.request.results for grid in study.grids}}
    for number, grid in enumerate(study.grids, 1):
        with problems.caught(f"run {number}"):
            faults += [f"run {number}: {each}" for each in missing_runs(grid, stored[grid.request.results])]
    problems.raise_any()
    for output in study.outputs:
        try:
            faults += _output_faults(output)
        except BenchError as error:
            faults.append(f"{output.path}: {error}")
    return faults


def _output_faults(output: Output) -> list[str]:
    path, request, form = output.path, output.request, formats.form_of(output.path)
    if not path.is_file():
        return [f"{path}: it has not been written"]
    if isinstance(request, PlotRequest):
        is_current = stamp(request, request.find()).encode() in path.read_bytes()
        return [] if is_current else [f"{path}: it was not drawn from these runs with these options"]
    if isinstance(request, TableRequest) and form in MARKERS:
        return table_faults(request, path)
    document = table_document(request) if isinstance(request, TableRequest) else predict_document(request)
    text = UserFile(path).text
    if form == "html":
        is_current = text.strip() == formats.render(document, form)
        return [] if is_current else [f"{path}: it is not the page that these options give"]
    found = faults_in(text, form, document.tables()) if form in MARKERS else _record_faults(text, document, form)
    return [f"{path}: {fault}" for fault in found]


def _record_faults(text: str, document: Document, form: str) -> list[str]:
    """The file may lack a field that is not needed, since a later release may add some."""
    written, due = _records(text, form), _records(formats.render(document, form), form)
    if len(written) != len(due):
        return [f"it has {len(written)} records, and these options give {len(due)}"]
    lacking = {
        field
        for record, given in zip(written, due, strict=True)
        for field in NEEDED_FIELDS & given.keys() - record.keys()
    }
    if lacking:
        return [f"it lacks the fields {listed(sorted(lacking))}"]
    return [
        f"record {number}, {field}: it has '{value}', and the runs give '{given.get(field)}'"
        for number, (record, given) in enumerate(zip(written, due, strict=True), 1)
        for field, value in record.items()
        if not _are_alike(value, given.get(field))
    ]


def _records(text: str, form: str) -> Records:
    if form == "csv":
        return list(csv.DictReader(io.StringIO(text)))
    try:
        return [dict(record) for record in json.loads(text)]
    except (ValueError, TypeError) as error:
        raise BenchError(f"it is not a JSON list of records ({error})") from error


def _are_alike(written: Any, due: Any) -> bool:
    try:
        return written == due or math.isclose(float(written), float(due), abs_tol=TOLERANCE)
    except (TypeError, ValueError):
        return False
