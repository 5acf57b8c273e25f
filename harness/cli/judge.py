"""`absa-bench compare`, `verify` and `check`"""

from pathlib import Path
from typing import Annotated

import typer

from absa_bench import folders
from absa_bench.cli import common
from absa_bench.cli.common import names


def compare(
    a: Annotated[str, typer.Argument(metavar="A", help="A model, or a row such as 'ghi top_k=2 encoder=bert'.")],
    b: Annotated[str, typer.Argument(metavar="B", help="The one that it should beat.")],
    suite: common.Suites = None,
    datasets: common.Datasets = None,
    models: common.Models = None,
    encoders: common.Encoders = None,
    recipe: common.Recipe = None,
    items: Annotated[int, typer.Option(metavar="N", min=0, help="Items to list for each side.")] = 5,
    form: common.Format = None,
    output: common.Output = None,
    results: common.Results = None,
) -> None:
    """Say whether A is better than B, and what it would take to tell."""
    from absa_bench.report.compare import render
    from absa_bench.report.select import Filter, select

    stored = select(results, Filter(names(suite), names(datasets), (a, b, *names(models)), names(encoders), recipe))
    common.deliver(lambda form, width: render(stored, a, b, items, form, width), form, output)


def verify(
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
    from absa_bench.report.select import Filter, select
    from absa_bench.report.verify import render

    stored = select(results, Filter(names(suite), names(datasets), names(models), names(encoders), recipe))
    common.deliver(lambda form, width: render(stored, form, width), form, output)


def check(
    against: Annotated[
        Path,
        typer.Option(metavar="DIR", parser=folders.to_read, help="The reference runs. The options select among these."),
    ],
    suite: common.Suites = None,
    datasets: common.Datasets = None,
    models: common.Models = None,
    encoders: common.Encoders = None,
    recipe: common.Recipe = None,
    metrics: Annotated[list[str] | None, common.list_option("Only these of accuracy, macro_f1 and ars.")] = None,
    form: common.Format = None,
    output: common.Output = None,
    results: common.Results = None,
) -> None:
    """Exit with 1 if new runs are worse than reference runs, or missing."""
    from absa_bench.report import gate
    from absa_bench.report.select import Filter

    wanted = Filter(names(suite), names(datasets), names(models), names(encoders), recipe)
    outcomes = gate.check(results or [folders.DEFAULT], against, wanted, names(metrics))
    common.deliver(lambda form, width: gate.render(outcomes, form, width), form, output)
    if not all(outcome.passed for outcome in outcomes):
        raise typer.Exit(1)
