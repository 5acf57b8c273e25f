"""Stored runs: what identifies them, what they hold, and how they lie on disk."""

from absa_bench.store.disk import Store, load
from absa_bench.store.records import FORMAT, IMPORTED, Evaluation, Experiment, Failure, Record, Training
from absa_bench.store.run import COLUMNS, Labels, Run

__all__ = [
    "COLUMNS",
    "FORMAT",
    "IMPORTED",
    "Evaluation",
    "Experiment",
    "Failure",
    "Labels",
    "Record",
    "Run",
    "Store",
    "Training",
    "load",
]
