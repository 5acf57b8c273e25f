"""`absa-bench compare`, `verify` and `check`"""

from pathlib import Path
from typing import Annotated

import typer

from absa_bench import folders
from absa_bench.cli import common
from absa_bench.cli.common import names


def compare(
    context: typer.Context,
    a: Annotated[str, typer.Argument(metavar="A", help="A model, or a row such as 'ghi top_k=2 encoder=bert'.")],
    b: Annotated[str, typer.Argument(metavar="B", help="The one that it should beat.")],
    suite: common.Suites = None,
    datasets: common.Datasets = None,
    models: common.Models = None,
    encoders: common.Encoders = None,
    recipe: common.Recipe = None,
    select: common.Select = None,
    overall: common.Overall = False,
    margin: common.Margin = 1.0,
    best_on_dev: common.BestOnDev = False,
    items: Annotated[int, typer.Option(metavar="N", min=0, help="Items to list for each side.")] = 5,
    form: common.Format = None,
    output: common.Output = None,
    results: common.Results = None,
) -> None:
    """Say whether A is better than B, and what it would take to tell."""
    from absa_bench.api.judging import CompareRequest, compare_document
    from absa_bench.api.options import checked

    request = checked(CompareRequest, common.request_options(context, CompareRequest.model_fields))
    common.deliver(compare_document(request), form, output)


def verify(
    context: typer.Context,
    suite: common.Suites = None,
    datasets: common.Datasets = None,
    models: common.Models = None,
    encoders: common.Encoders = None,
    recipe: common.Recipe = None,
    form: common.Format = None,
    output: common.Output = None,
    results: common.Results = None,
) -> None:
    """Set stored runs against the papers' published figures."""
    from absa_bench.api.judging import verify_document
    from absa_bench.api.options import Query, checked

    common.deliver(verify_document(checked(Query, common.request_options(context, Query.model_fields))), form, output)


def check(
    context: typer.Context,
    against: Annotated[
        Path,
        typer.Option(metavar="DIR", parser=folders.to_read, help="The reference runs. The options select among these."),
    ],
    suite: common.Suites = None,
    datasets: common.Datasets = None,
    models: common.Models = None,
    encoders: common.Encoders = None,
    recipe: common.Recipe = None,
    metrics: common.Metrics = None,
    form: common.Format = None,
    output: common.Output = None,
    results: common.Results = None,
) -> None:
    """Exit with 1 if new runs are worse than reference runs, or missing."""
    from absa_bench.api.judging import gate_cells
    from absa_bench.api.options import Query, checked
    from absa_bench.render.gate import gate_document

    gated = gate_cells(against, checked(Query, common.request_options(context, Query.model_fields)), names(metrics))
    common.deliver(gate_document(gated), form, output)
    if not all(each.passed for each in gated):
        raise typer.Exit(1)
