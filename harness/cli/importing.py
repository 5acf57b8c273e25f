"""`absa-bench import`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from absa_bench import folders
from absa_bench.cli import common


def import_predictions(
    context: typer.Context,
    target: Annotated[str, typer.Argument(help="SUITE/DATASET, or the --name of your own data.")],
    file: Annotated[Path, typer.Argument(help="CSV or JSON Lines with id, prediction and optionally seed.")],
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="What tables call the system.")],
    match: Annotated[
        Literal["id", "text", "order"],
        typer.Option(help="Join rows to items by id, by text and aspect, or in order."),
    ] = "id",
    unreadable: Annotated[
        Literal["refuse", "wrong"], typer.Option(help="What to do with an answer that names no one class.")
    ] = "refuse",
    missing: Annotated[
        Literal["refuse", "wrong"], typer.Option(help="What to do with a test item that has no row.")
    ] = "refuse",
    deterministic: Annotated[
        bool, typer.Option("--deterministic", help="It has no seed noise, so one run can be tested.")
    ] = False,
    train: common.SplitFile = None,
    dev: common.SplitFile = None,
    test: common.SplitFile = None,
    labels: common.Labels = None,
    columns: common.Columns = None,
    skip_bad_rows: common.SkipBadRows = False,
    encoding: common.Encoding = None,
    replace: Annotated[bool, typer.Option("--replace", help="Discard what is stored under this name.")] = False,
    results: common.ResultsFolder = folders.DEFAULT,
) -> None:
    """Store another system's predictions, to be scored and tested like any run."""
    from absa_bench.api.imports import import_document

    common.deliver(import_document(context.params))
