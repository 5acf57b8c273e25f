"""`absa-bench list`"""

from typing import Annotated, Literal

import typer


def list_names(
    kind: Annotated[Literal["models", "suites", "encoders"] | None, typer.Argument(help="[default: all]")] = None,
) -> None:
    """Show the names of the models, suites and encoders."""
    from tabulate import tabulate

    from absa_bench import registry
    from absa_bench.encoders import ENCODERS
    from absa_bench.suites import SUITES

    tables = {
        "models": (
            ["Model", "What it is"],
            [(name, preset.summary) for name, (_, preset) in registry.models().items()],
        ),
        "suites": (
            ["Suite", "What it is"],
            [(s.name, f"{s.summary}\n  {', '.join(d.name for d in s.datasets)}") for s in SUITES.values()],
        ),
        "encoders": (
            ["Encoder", "Hub id (any other id, or a folder, works too)"],
            [(name, repository.id) for name, repository in ENCODERS.items()],
        ),
    }
    shown = [tabulate(rows, headings) for name, (headings, rows) in tables.items() if kind in (None, name)]
    typer.echo("\n\n".join(shown))
