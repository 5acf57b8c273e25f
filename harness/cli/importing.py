"""`absa-bench import`"""

from pathlib import Path
from typing import Annotated

import typer

from absa_bench import folders
from absa_bench.cli import common


def import_predictions(
    target: Annotated[str, typer.Argument(help="SUITE/DATASET, or the --name of your own data.")],
    file: Annotated[Path, typer.Argument(help="CSV or JSON Lines with id, prediction and optionally seed.")],
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="What tables call the system.")],
    deterministic: Annotated[
        bool, typer.Option("--deterministic", help="It has no seed noise, so one run can be tested.")
    ] = False,
    labels: common.Labels = None,
    replace: Annotated[bool, typer.Option("--replace", help="Discard what is stored under this name.")] = False,
    results: common.ResultsFolder = folders.DEFAULT,
) -> None:
    """Store another system's predictions, to be scored and tested like any run."""
    from absa_bench.api.imports import import_document
    from absa_bench.store import Store

    common.deliver(import_document(target, file, name, Store(results), labels, deterministic, replace))
