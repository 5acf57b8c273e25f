"""Every command as a function that returns values, for notebooks and scripts. docs/python.md describes them.

Only the names in this module are stable. The command line calls the modules below it.
"""

from absa_bench.api.breakdown import errors
from absa_bench.api.data import audit, fetch, load, show
from absa_bench.api.figures import plot
from absa_bench.api.imports import import_predictions
from absa_bench.api.judging import check, claim, compare, verify
from absa_bench.api.listing import list_names as list  # noqa: F401 (not in __all__, where it would hide the builtin)
from absa_bench.api.machine import doctor
from absa_bench.api.prediction import predict
from absa_bench.api.reporting import report
from absa_bench.api.studies import study, study_from
from absa_bench.api.tables import check_table, predictions, table
from absa_bench.api.training import run
from absa_bench.errors import BenchError

__all__ = [
    "BenchError",
    "audit",
    "check",
    "check_table",
    "claim",
    "compare",
    "doctor",
    "errors",
    "fetch",
    "import_predictions",
    "load",
    "plot",
    "predict",
    "predictions",
    "report",
    "run",
    "show",
    "study",
    "study_from",
    "table",
    "verify",
]
