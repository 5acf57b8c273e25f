"""`absa-bench table`"""

from typing import Annotated, Literal

import typer

from absa_bench.cli import common
from absa_bench.cli.common import names


def table(
    suite: common.Suites = None,
    datasets: common.Datasets = None,
    models: common.Models = None,
    ablations: common.Ablations = False,
    encoders: common.Encoders = None,
    recipe: common.Recipe = None,
    select: Annotated[
        Literal["dev", "test"], typer.Option(help="The split that chose the checkpoints. `test` inflates scores.")
    ] = "dev",
    form: common.Format = None,
    output: common.Output = None,
    results: common.Results = None,
) -> None:
    """Print mean ± std over seeds, from the stored predictions."""
    from absa_bench import registry
    from absa_bench.report import select as selecting
    from absa_bench.report.table import render

    chosen = registry.with_ablations(names(models)) if ablations else names(models)
    stored = selecting.select(results, selecting.Filter(names(suite), names(datasets), chosen, names(encoders), recipe))
    common.deliver(lambda form, width: render(stored, form, select, width), form, output)
