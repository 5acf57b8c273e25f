"""`absa-bench table`"""

import shutil
from pathlib import Path
from typing import Annotated, Literal

import typer

from absa_bench.cli.common import Datasets, Encoders, Models, Recipe, list_option, names, say
from absa_bench.errors import BenchError

Format = Literal["terminal", "markdown", "latex", "csv", "json"]
SUFFIXES = {".md": "markdown", ".tex": "latex", ".csv": "csv", ".json": "json"}


def table(
    suite: Annotated[list[str] | None, list_option("Only these suites.")] = None,
    datasets: Datasets = None,
    models: Models = None,
    encoders: Encoders = None,
    recipe: Recipe = None,
    select: Annotated[
        Literal["dev", "test"], typer.Option(help="The split that chose the checkpoints. `test` inflates scores.")
    ] = "dev",
    form: Annotated[
        Format | None, typer.Option("--format", help="[default: by the suffix of --output, else terminal]")
    ] = None,
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the table to this file.")] = None,
    results: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="Where runs are stored; may be repeated.  [default: results]"),
    ] = None,
) -> None:
    """Print mean ± std over seeds, from the stored predictions."""
    from absa_bench.report import select as selecting
    from absa_bench.report.table import render

    wanted = selecting.Filter(names(suite), names(datasets), names(models), names(encoders), recipe)
    stored = selecting.select(results or [Path("results")], wanted)
    implied = SUFFIXES.get(output.suffix.lower() if output else "", "terminal")
    text = render(stored, form or implied, select, 80 if output else shutil.get_terminal_size().columns)
    if output is None:
        typer.echo(text)
        return
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_text(text + "\n", encoding="utf-8")
    except OSError as error:
        raise BenchError(f"Cannot write {output}: {error.strerror}.") from error
    say(f"Wrote {output}")
