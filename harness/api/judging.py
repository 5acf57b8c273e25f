"""`compare`, `verify` and `check`"""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from absa_bench import folders
from absa_bench.analysis import compare as comparing
from absa_bench.analysis import gate, verdicts
from absa_bench.analysis.claim import Claim, judge_claim
from absa_bench.analysis.naming import plain_name
from absa_bench.analysis.runs import find_runs
from absa_bench.api.options import File, Filters, Names, Query, as_list, as_metrics, as_names, checked
from absa_bench.api.output import as_frame
from absa_bench.api.table_options import TestingOptions, TestingRequest
from absa_bench.errors import BenchError
from absa_bench.render.claim import claim_record
from absa_bench.render.comparison import comparison_document
from absa_bench.render.gate import gate_document
from absa_bench.render.sheet import Document
from absa_bench.render.verdicts import verdicts_document
from absa_bench.stats.findings import MARGIN


class CompareRequest(TestingRequest):
    a: str
    b: str
    items: int = 5


def compare(
    a: str, b: str, *, items: int = 5, output: File | None = None, **options: Unpack[TestingOptions]
) -> pd.DataFrame:
    """A's cells against B's, with the fields of `compare --format json`."""
    (a,), (b,) = as_names([a]), as_names([b])
    request = checked(CompareRequest, {"a": a, "b": b, "items": items, **options})
    return as_frame(compare_document(request), output)


def verify(*, output: File | None = None, **filters: Unpack[Filters]) -> pd.DataFrame:
    """A row for each cell and published figure, with its verdict."""
    return as_frame(verify_document(checked(Query, filters)), output)


def check(
    against: File, *, metrics: Names = (), output: File | None = None, **filters: Unpack[Filters]
) -> pd.DataFrame:
    """A row for each cell of the reference runs. The check has passed if every `result` is PASS or WARN."""
    gated = gate_cells(folders.to_read(against), checked(Query, filters), metrics)
    return as_frame(gate_document(gated), output)


def claim(
    target: str,
    a: float,
    b: float,
    *,
    runs: int | Iterable[int] = 1,
    std: float | Iterable[float] | None = None,
    margin: float = MARGIN,
) -> dict[str, Any]:
    """What two published accuracies on SUITE/DATASET can show, with the fields of `claim --format json`."""
    return claim_record(judged_claim(target, a, b, as_list(runs), as_list(std), margin))


def judged_claim(target: str, a: float, b: float, runs: list[int], stds: list[float], margin: float) -> Claim:
    if not margin > 0:
        raise BenchError(f"--margin must be above 0, not {margin}.")
    return judge_claim(target, (a, b), tuple(runs), tuple(stds), margin)


def compare_document(request: CompareRequest) -> Document:
    models = (plain_name(request.a), plain_name(request.b), *request.filter.models)
    stored = find_runs(request.folders, replace(request.filter, models=models), other_models=True)
    return comparison_document(comparing.compare(stored, request.a, request.b, request.items, request.view))


def verify_document(query: Query) -> Document:
    return verdicts_document(
        verdicts.verify(find_runs(query.folders, query.filter, other_models=True), query.filter.models)
    )


def gate_cells(against: Path, query: Query, metrics: Names) -> list[gate.GatedCell]:
    return gate.check(query.folders, against, query.filter, as_metrics(metrics))
