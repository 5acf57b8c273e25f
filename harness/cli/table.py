"""`absa-bench table`"""

from pathlib import Path
from typing import Annotated

import typer

from absa_bench.cli import common
from absa_bench.errors import BenchError
from absa_bench.wording import printable


def table(
    context: typer.Context,
    suite: common.Suites = None,
    datasets: common.Datasets = None,
    models: common.Models = None,
    ablations: common.Ablations = False,
    encoders: common.Encoders = None,
    recipe: common.Recipe = None,
    metrics: common.Metrics = None,
    baseline: common.Baseline = None,
    intervals: Annotated[bool, typer.Option("--intervals", help="Add 95% intervals; JSON and CSV have them.")] = False,
    select: common.Select = None,
    overall: common.Overall = False,
    margin: common.Margin = 1.0,
    best_on_dev: common.BestOnDev = False,
    costs: Annotated[bool, typer.Option("--costs", help="Add parameters, training time and prediction speed.")] = False,
    rename: common.Rename = None,
    published: Annotated[bool, typer.Option("--published", help="Add the papers' figures as rows.")] = False,
    all_versions: common.AllVersions = False,
    form: common.Format = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write to this file, or to its marked blocks if it has any.")
    ] = None,
    check: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Exit with 1 unless this .md or .tex file follows from the runs."),
    ] = None,
    results: common.Results = None,
) -> None:
    """Print mean ± std over seeds, with intervals and tests, from the stored predictions."""
    from absa_bench.api import tables
    from absa_bench.api.options import checked
    from absa_bench.api.table_options import TableRequest

    request = checked(TableRequest, common.request_options(context, TableRequest.model_fields))
    if check and output:
        raise BenchError("Give either --check or --output.")
    if check:
        faults = tables.table_faults(request, check, form)
        typer.echo(printable("\n".join(faults)) or f"{check} follows from the stored predictions.")
        if faults:
            common.say("If the options are those that made it, --output in place of --check brings it up to date.")
            raise typer.Exit(1)
    elif output:
        tables.write_table(request, output, form)
    elif request == TableRequest() and form is None:
        common.deliver(tables.bare_document())
    else:
        common.deliver(tables.table_document(request), form)
