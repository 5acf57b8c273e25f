"""The command line: parse options, call `absa_bench.api`, print. Heavy imports sit inside the commands."""

import typer

from absa_bench.cli import (
    breakdown,
    claim,
    data,
    importing,
    judge,
    listing,
    machine,
    plot,
    predict,
    report,
    run,
    study,
    table,
)
from absa_bench.cli.common import Commands

app = typer.Typer(
    cls=Commands,
    help="Reproducible, multi-seed benchmarks for aspect-based sentiment analysis.\n\n"
    "Start with: absa-bench run --suite demo",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.callback()(machine.main_options)
app.command()(run.run)
app.command()(study.study)
app.command()(table.table)
app.command()(judge.compare)
app.command()(breakdown.errors)
app.command()(judge.verify)
app.command()(claim.claim)
app.command()(judge.check)
app.command("import")(importing.import_predictions)
app.command()(plot.plot)
app.command()(report.report)
app.command()(predict.predict)
app.command("list")(listing.list_names)
app.command()(machine.doctor)
app.add_typer(data.app, name="data")
