"""`absa-bench list`"""

from typing import Annotated, Literal

import typer

HEADINGS = {
    "models": ("Model", "What it is"),
    "suites": ("Suite", "What it is"),
    "encoders": ("Encoder", "Hub id (any other id, or a folder, works too)"),
    "studies": ("Study", "What it repeats"),
}


def list_names(
    kind: Annotated[
        Literal["models", "suites", "encoders", "studies"] | None, typer.Argument(help="[default: all]")
    ] = None,
) -> None:
    """Show the names of the models, suites, encoders and shipped studies."""
    from tabulate import tabulate

    from absa_bench.api.listing import list_names

    by_kind = list_names(kind).groupby("kind", sort=False)
    tables = [tabulate(rows[["name", "summary"]].values, HEADINGS[str(each)]) for each, rows in by_kind]
    typer.echo("\n\n".join(tables))
