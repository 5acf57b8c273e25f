"""`import`"""

import logging
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from absa_bench import folders, importing
from absa_bench.analysis.runs import Stored, known_suites
from absa_bench.analysis.table import View
from absa_bench.api.options import File, as_labels
from absa_bench.api.output import as_frame
from absa_bench.api.tables import scores_document
from absa_bench.render.sheet import Document
from absa_bench.store import Store
from absa_bench.wording import listed

log = logging.getLogger(__name__)


def import_predictions(
    target: str,
    file: File,
    name: str,
    *,
    deterministic: bool = False,
    labels: Mapping[object, str] | str | None = None,
    replace: bool = False,
    results: File = "results",
) -> pd.DataFrame:
    """Stores another system's predictions for SUITE/DATASET, and returns their `table`."""
    store = Store(folders.to_write(results))
    return as_frame(import_document(target, Path(file), name, store, as_labels(labels), deterministic, replace))


def import_document(
    target: str, file: Path, name: str, store: Store, labels: str | None, deterministic: bool, replace: bool
) -> Document:
    suite_name, runs = importing.import_predictions(
        target, file, name, store, labels=labels, deterministic=deterministic, replace=replace
    )
    log.info("Stored in %s as %s, with seeds: %s.", store.root, name, listed(run.record.seed for run in runs))
    suites = [suite for suite in known_suites([run.record for run in runs]) if suite.name == suite_name]
    return scores_document(Stored(suites, runs, []), View())
