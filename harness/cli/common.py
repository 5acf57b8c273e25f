"""Options and behaviour that the commands share."""

import logging
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperGroup

from absa_bench import folders
from absa_bench.errors import BenchError


def list_option(help_text: str) -> Any:
    return typer.Option(metavar="A,B", help=help_text, show_default=False)


Datasets = Annotated[list[str] | None, list_option("Only these data sets.")]
Models = Annotated[list[str] | None, list_option("Models or presets (see `list models`), or your own module:Class.")]
Encoders = Annotated[list[str] | None, list_option("Encoder names, hub ids or folders; see `list encoders`.")]
Recipe = Annotated[
    str | None,
    typer.Option(metavar="paper|quick", help="Each model's published settings, or one short schedule for all."),
]
Suites = Annotated[list[str] | None, list_option("Only these suites.")]
Ablations = Annotated[bool, typer.Option("--ablations", help="Add the ablations of the named models.")]
Baseline = Annotated[
    str | None, typer.Option(metavar="MODEL", help="Test the others against it; 'ghi top_k=2' names one of its rows.")
]
Results = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="DIR",
        parser=folders.to_read,
        help="Where runs are stored, or `reference` for the shipped ones; may be repeated.  [default: results]",
    ),
]
ResultsFolder = Annotated[Path, typer.Option(metavar="DIR", parser=folders.to_write, help="Where runs are stored.")]
Labels = Annotated[str | None, typer.Option(metavar="0=negative,...", help="What the labels in your files mean.")]
SplitFile = Annotated[Path | None, typer.Option(metavar="FILE", help="That split of your own data set.")]
Format = Annotated[
    Literal["terminal", "markdown", "latex", "csv", "json"] | None,
    typer.Option("--format", help="[default: by the suffix of --output, else terminal]"),
]
Output = Annotated[Path | None, typer.Option(metavar="FILE", help="Write to this file.")]
SUFFIXES = {".md": "markdown", ".tex": "latex", ".csv": "csv", ".json": "json"}
PARSER_HELP = "For text with no parse of its own: stanza[:LANG] or spacy[:NAME_OR_FOLDER]."


def names(given: list[str] | None) -> tuple[str, ...]:
    """The values of an option that takes commas and may be repeated."""
    return tuple(name.strip() for text in given or [] for name in text.split(",") if name.strip())


def say(text: str) -> None:
    """Progress and warnings go to standard error, which leaves standard output to results."""
    typer.echo(text, err=True)


def deliver(render: Callable[[str, int], str], form: str | None, output: Path | None) -> None:
    """Prints or writes what `render` makes of a format and a width."""
    if output is None:
        typer.echo(render(form or "terminal", shutil.get_terminal_size().columns))
    else:
        write(output, (render(form or SUFFIXES.get(output.suffix.lower(), "terminal"), 80) + "\n").encode())


def styled(form: str, output: Path | None = None) -> str:
    """Bold and underlining only where a person is looking."""
    return "styled" if form == "terminal" and output is None and sys.stdout.isatty() else form


def write(output: Path, content: bytes) -> None:
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_bytes(content)
    except OSError as error:
        raise BenchError(f"Cannot write {output}: {error.strerror}.") from error
    say(f"Wrote {output}")


class Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


class Commands(TyperGroup):
    """Shows the package's notices, and turns a BenchError into its message and exit status."""

    def invoke(self, ctx: Any) -> Any:
        logger = logging.getLogger("absa_bench")
        logger.handlers, logger.propagate = [Notices()], False
        logger.setLevel(logging.INFO)
        try:
            return super().invoke(ctx)
        except BenchError as error:
            say(f"Error: {error}")
            raise typer.Exit(error.exit_status) from None
