"""Removes the logits from the runs of a folder that is to be shipped: python tools/strip_logits.py FOLDER"""

import sys
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from absa_bench import store


def strip_logits(folder: Path) -> None:
    results = store.Store(folder)
    runs, _ = store.load(results.paths(), whole=True, strict=True)
    for run in runs:
        if run.weights_folder:
            sys.exit(f"{run.folder} has kept its weights, which are not shipped.")
        logits = run.table["logits"]
        if logits.null_count < len(logits):
            place = run.table.column_names.index("logits")
            results.save(replace(run, table=run.table.set_column(place, "logits", pa.nulls(len(logits), logits.type))))


if __name__ == "__main__":
    strip_logits(Path(sys.argv[1]))
