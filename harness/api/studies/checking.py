"""`study --check`: the study's runs are stored, and its tables and figures follow from them."""

import csv
import io
import json
import math
from itertools import product
from pathlib import Path
from typing import Any

from absa_bench import registry, store
from absa_bench.analysis.naming import is_written_as
from absa_bench.api.figures import PlotRequest, stamp
from absa_bench.api.prediction import predict_document
from absa_bench.api.studies.file import Output, Study
from absa_bench.api.tables import TableRequest, table_document, table_faults
from absa_bench.data.own.file import UserFile
from absa_bench.encoders import encoder_name
from absa_bench.errors import BenchError, Problems
from absa_bench.own_model import is_own, target_name
from absa_bench.render import formats
from absa_bench.render.blocks import MARKERS
from absa_bench.render.committed import differences
from absa_bench.render.sheet import Document, Records
from absa_bench.runner.request import Request, seed_numbers
from absa_bench.spec import Suite
from absa_bench.store import Record, Run, Store
from absa_bench.wording import listed

TOLERANCE = 1e-5  # of a number in a .json or .csv file, since hardware rounds differently


def study_faults(study: Study) -> list[str]:
    """Needs no data or encoder, unless the study has a table of predictions."""
    problems, faults = Problems(), []
    stored = {folder: store.load(Store(folder).paths())[0] for folder in {grid.request.results for grid in study.grids}}
    for number, grid in enumerate(study.grids, 1):
        with problems.caught(f"run {number}: "):
            faults += [f"run {number}: {each}" for each in _missing_runs(grid.request, stored[grid.request.results])]
    problems.raise_any()
    for output in study.outputs:
        try:
            faults += _output_faults(output)
        except BenchError as error:
            faults.append(f"{output.path}: {error}")
    return faults


def _missing_runs(request: Request, runs: list[Run]) -> list[str]:
    """Runs are matched by what the request says of them, since their fingerprints would take the data."""
    suite = Suite("own", "", ()) if request.has_files else registry.find_suite(request.suite or "main")
    models = registry.with_ablations(request.models) if request.ablations else request.models or suite.models
    if not models:
        raise BenchError("It names no models.")
    if request.has_files:
        datasets: list[tuple[str, str | None]] = [(request.name or "own", None)]
    else:
        found = [registry.find_dataset(suite, name) for name in request.datasets] or list(suite.datasets)
        datasets = [(dataset.name, dataset.variant) for dataset in found]
    seeds = seed_numbers(suite.seeds if request.seeds is None else request.seeds)
    grid = [dict(zip(request.settings, values, strict=True)) for values in product(*request.settings.values())]
    recipes = {request.recipe or suite.recipe}
    if "checkpoint" in request.settings and "quick" in recipes:  # such runs may be stored as `fair`
        recipes.add("fair")

    usable = [run.record for run in runs if suite.test_set in run.splits and run.record.recipe in recipes]
    usable = [record for record in usable if record.limit == request.limit]
    missing = []
    for model, (dataset, variant), encoder, settings in product(models, datasets, request.encoders or [None], grid):
        on_data = [each for each in usable if each.dataset == dataset and variant in (None, each.variant)]
        present = {each.seed for each in on_data if _is_run_of(each, model, encoder, settings)}
        if absent := [seed for seed in seeds if seed not in present]:
            row = " ".join([model, *(f"{key}={value}" for key, value in settings.items())])
            missing.append(f"{listed(filter(None, [row, encoder, dataset]))}: no stored run of seeds {listed(absent)}")
    return missing


def _is_run_of(record: Record, model: str, encoder: str | None, settings: dict[str, Any]) -> bool:
    name, fixed = target_name(model), {}
    if not is_own(model):
        card, preset = registry.find_model(model)
        name, fixed = card.name, preset.settings
        usual_encoder = card.encoder if record.recipe == "paper" else registry.QUICK_ENCODER
        encoder = preset.encoder or encoder or usual_encoder
    wanted = {key: value for key, value in (settings | fixed).items() if key in record.all_settings}
    of_its_preset = registry.find_model(record.preset)[1].settings if record.preset else {}
    return (
        record.model == name
        and _is_on(record, encoder)
        and all(is_written_as(record.all_settings[key], str(value)) for key, value in wanted.items())
        and {*record.changes, *of_its_preset} <= wanted.keys()
    )


def _is_on(record: Record, encoder: str | None) -> bool:
    """A local encoder need not be at hand."""
    if record.encoder is None or encoder is None:
        return True
    return record.encoder in (encoder_name(encoder), f"local:{Path(encoder).name}", f"glove:{Path(encoder).name}")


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
    found = differences(text, document.tables(), form) if form in MARKERS else _record_faults(text, document, form)
    return [f"{path}: {fault}" for fault in found]


def _record_faults(text: str, document: Document, form: str) -> list[str]:
    """A field that the file lacks is no fault, since a later release may add some."""
    written, due = _records(text, form), _records(formats.render(document, form), form)
    if len(written) != len(due):
        return [f"it has {len(written)} records, and these options give {len(due)}"]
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
