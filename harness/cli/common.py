"""Options and behaviour that the commands share."""

import logging
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from absa_bench.errors import BenchError


def list_option(help_text: str) -> Any:
    return typer.Option(metavar="A,B", help=help_text, show_default=False)


Datasets = Annotated[list[str] | None, list_option("Only these data sets.")]
Models = Annotated[list[str] | None, list_option("Models or presets; see `list models`.")]
Encoders = Annotated[list[str] | None, list_option("Encoder names, hub ids or folders; see `list encoders`.")]
Recipe = Annotated[
    str | None,
    typer.Option(metavar="paper|quick", help="Each model's published settings, or one short schedule for all."),
]
PARSER_HELP = "For text with no parse of its own: stanza[:LANG] or spacy[:NAME_OR_FOLDER]."


def names(given: list[str] | None) -> tuple[str, ...]:
    """The values of an option that takes commas and may be repeated."""
    return tuple(name.strip() for text in given or [] for name in text.split(",") if name.strip())


def say(text: str) -> None:
    """Progress and warnings go to standard error, which leaves standard output to results."""
    typer.echo(text, err=True)


class Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


class Commands(TyperGroup):
    """Shows the package's notices, and turns a BenchError into its message and exit status 2."""

    def invoke(self, ctx: Any) -> Any:
        logger = logging.getLogger("absa_bench")
        logger.handlers, logger.propagate = [Notices()], False
        logger.setLevel(logging.INFO)
        try:
            return super().invoke(ctx)
        except BenchError as error:
            say(f"Error: {error}")
            raise typer.Exit(2) from None
