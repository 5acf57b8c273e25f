"""`import`"""

import logging
from collections.abc import Mapping
from typing import Any

import pandas as pd

from absa_bench import folders, importing
from absa_bench.analysis.runs import Stored, known_suites
from absa_bench.analysis.table import View
from absa_bench.api.options import ColumnNames, File, as_columns, as_labels, checked
from absa_bench.api.output import as_frame
from absa_bench.api.tables import scores_document
from absa_bench.importing.request import ImportRequest, Match, Unanswered
from absa_bench.render.sheet import Document
from absa_bench.wording import listed

log = logging.getLogger(__name__)


def import_predictions(
    target: str,
    file: File,
    name: str,
    *,
    match: Match = "id",
    unreadable: Unanswered = "refuse",
    missing: Unanswered = "refuse",
    deterministic: bool = False,
    replace: bool = False,
    train: File | None = None,
    dev: File | None = None,
    test: File | None = None,
    labels: Mapping[object, str] | str | None = None,
    columns: ColumnNames = None,
    skip_bad_rows: bool = False,
    encoding: str | None = None,
    results: File = "results",
) -> pd.DataFrame:
    """Stores another system's predictions for SUITE/DATASET, and returns their `table`."""
    return as_frame(import_document(locals()))


def import_document(options: Mapping[str, Any]) -> Document:
    """`options` has the fields of an ImportRequest, as Python or the command line gives them."""
    values = {
        "labels": as_labels(options.get("labels")),
        "columns": as_columns(options.get("columns")),
        "results": folders.to_write(options["results"]),
    }
    request = checked(ImportRequest, {**options, **values})
    suite_name, runs = importing.import_predictions(request)
    seeds = listed(run.record.seed for run in runs)
    log.info("Stored in %s as %s, with seeds: %s.", request.results, request.name, seeds)
    suites = [suite for suite in known_suites([run.record for run in runs]) if suite.name == suite_name]
    return scores_document(Stored(suites, runs, []), View())
