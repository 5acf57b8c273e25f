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
    from absa_bench import importing
    from absa_bench.report.select import Stored, known_suites
    from absa_bench.report.table import View, render
    from absa_bench.store import Store

    options = {"deterministic": deterministic, "replace": replace}
    suite, runs = importing.import_predictions(target, file, name, Store(results), labels=labels, **options)
    common.say(f"Stored in {results} as {name}, with seeds: {', '.join(str(run.record.seed) for run in runs)}.")
    stored = Stored([each for each in known_suites(runs, []) if each.name == suite], runs, [])
    common.deliver(lambda form, width: render(stored, View(), form, width), None, None)
