"""`errors`"""

from dataclasses import replace
from typing import Unpack

import pandas as pd
from pydantic import Field

from absa_bench import registry
from absa_bench.analysis.breakdown import break_down
from absa_bench.analysis.naming import plain_name
from absa_bench.analysis.runs import find_runs
from absa_bench.api.options import File, as_names, checked
from absa_bench.api.output import as_frame
from absa_bench.api.slicing import SlicingOptions, SlicingRequest
from absa_bench.api.table_options import Rule
from absa_bench.render.breakdown import breakdown_document
from absa_bench.render.sheet import Document
from absa_bench.stats.findings import MARGIN


class ErrorsRequest(SlicingRequest):
    a: str
    b: str | None = None
    margin: float = Field(default=MARGIN, gt=0)


def errors(
    a: str,
    b: str | None = None,
    *,
    select: Rule | None = None,
    margin: float = MARGIN,
    output: File | None = None,
    **options: Unpack[SlicingOptions],
) -> pd.DataFrame:
    """A's cells slice by slice, and B's if it is given, with the fields of `errors --format json`."""
    models = dict(zip("ab", as_names([a] if b is None else [a, b]), strict=False))
    request = checked(ErrorsRequest, {**models, "select": select, "margin": margin, **options})
    return as_frame(errors_document(request), output)


def errors_document(request: ErrorsRequest) -> Document:
    models = [plain_name(name) for name in (request.a, request.b) if name]
    family = registry.with_ablations((models[0],)) if request.ablations else ()
    ablations = tuple(name for name in family if name not in models)
    stored = find_runs(request.folders, replace(request.filter, models=(*models, *ablations, *request.filter.models)))
    slicer = request.slicer(stored)
    breakdowns = break_down(stored, request.a, request.b, slicer, request.select, request.margin, ablations)
    return breakdown_document(breakdowns, [*stored.notes.values(), *slicer.notes])
