"""`absa-bench doctor` and `absa-bench --version`"""

from typing import Annotated

import typer


def doctor() -> None:
    """Show what this machine can run, and what to install. Paste it into a bug report."""
    from absa_bench.api import machine

    findings = machine.doctor()
    width = max(map(len, findings["name"]))
    for section, rows in findings.groupby("section", sort=False):
        typer.echo(str(section).capitalize())
        for name, state, next_step in zip(rows["name"], rows["state"], rows["next_step"], strict=True):
            typer.echo(f"  {name:{width}}  {state}")
            if next_step:
                typer.echo(f"  {'':{width}}  -> {next_step}")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"absa-bench {version('absa-bench')}")
        raise typer.Exit


def main_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Those that come before a command."""
