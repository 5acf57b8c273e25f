"""Options and behaviour that the commands share."""

import errno
import logging
import os
import shutil
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer.core import TyperGroup

from absa_bench import folders
from absa_bench.errors import BenchError
from absa_bench.wording import printable

if TYPE_CHECKING:
    from absa_bench.render.sheet import Document


def list_option(help_text: str) -> Any:
    return typer.Option(metavar="A,B", help=help_text, show_default=False)


Datasets = Annotated[list[str] | None, list_option("Only these data sets.")]
Models = Annotated[list[str] | None, list_option("Models or presets (see `list models`), or your own module:Class.")]
Encoders = Annotated[list[str] | None, list_option("Encoder names, hub ids or folders; see `list encoders`.")]
Metrics = Annotated[list[str] | None, list_option("Only these of accuracy, macro_f1 and ars.")]
Rename = Annotated[
    list[str] | None, typer.Option(metavar="OLD=NEW", help="Of a model, row, encoder or data set; may be repeated.")
]
Recipe = Annotated[
    str | None,
    typer.Option(
        metavar="paper|quick|fair",
        help="Each model's published settings; one short schedule for all; or that schedule on the whole training "
        "split, scored at its last checkpoint.",
    ),
]
Suites = Annotated[list[str] | None, list_option("Only these suites.")]
Ablations = Annotated[bool, typer.Option("--ablations", help="Add the ablations of the named models.")]
AllVersions = Annotated[bool, typer.Option("--all-versions", help="Of your own models, older ones too.")]
Baseline = Annotated[
    str | None, typer.Option(metavar="MODEL", help="Test the others against it; 'ghi top_k=2' names one of its rows.")
]
Select = Annotated[
    Literal["dev", "test", "last"] | None,
    typer.Option(help="The rule that chooses checkpoints. `test` inflates scores.  [default: each run's own]"),
]
Overall = Annotated[bool, typer.Option("--overall", help="Add one score and test across the data sets shown.")]
Margin = Annotated[float, typer.Option(metavar="POINTS", help="The smallest difference that would matter.")]
BestOnDev = Annotated[
    bool, typer.Option("--best-on-dev", help="Keep each model's best row of a sweep, by dev accuracy.")
]
Results = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="DIR",
        parser=folders.to_read,
        help="Where runs are stored, or `reference` or `reference:fair` for shipped ones; may be repeated.  "
        "[default: results]",
    ),
]
ResultsFolder = Annotated[Path, typer.Option(metavar="DIR", parser=folders.to_write, help="Where runs are stored.")]
Labels = Annotated[str | None, typer.Option(metavar="0=negative,...", help="What the labels in your files mean.")]
Columns = Annotated[
    str | None, typer.Option(metavar="text=NAME,...", help="What your files call their columns, if not the usual.")
]
SkipBadRows = Annotated[bool, typer.Option("--skip-bad-rows", help="Count and leave out rows that cannot be read.")]
Encoding = Annotated[str | None, typer.Option(metavar="NAME", help="That of your files, such as gbk, if not UTF-8.")]
SplitFile = Annotated[Path | None, typer.Option(metavar="FILE", help="That split of your own data set.")]
Slice = Annotated[
    list[str] | None, typer.Option(metavar="FILE.py:FUNCTION", help="A slice of your own; may be repeated.")
]
SliceColumn = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="A column of your --test file, for a slice of each value.")
]
Format = Annotated[
    Literal["terminal", "markdown", "latex", "html", "csv", "json"] | None,
    typer.Option("--format", help="[default: by the suffix of --output, else terminal]"),
]
Output = Annotated[Path | None, typer.Option(metavar="FILE", help="Write to this file.")]
PARSER_HELP = "For text with no parse of its own: stanza[:LANG] or spacy[:NAME_OR_FOLDER]."
NAME_OPTIONS = ("suite", "datasets", "models", "encoders", "metrics")


def names(given: list[str] | None) -> tuple[str, ...]:
    """The values of an option that takes commas and may be repeated."""
    return tuple(name.strip() for text in given or [] for name in text.split(",") if name.strip())


def request_options(context: typer.Context, fields: Any) -> dict[str, Any]:
    """The command's options that are among a request's fields. Both have the same names."""
    options = {name: value for name, value in context.params.items() if name in fields and value is not None}
    for name in NAME_OPTIONS:
        if isinstance(options.get(name), list | tuple):
            options[name] = names(options[name])
    return options


def say(text: str) -> None:
    """Progress and warnings go to standard error, which leaves standard output to results."""
    typer.echo(printable(text), err=True)


def deliver(document: "Document", form: str | None = None, output: Path | None = None) -> None:
    from absa_bench.api.output import write_document
    from absa_bench.render.formats import render

    if output:
        write_document(document, output, form)
        return
    if form in (None, "terminal"):
        form = "styled" if sys.stdout.isatty() else "terminal"  # bold only where a person is looking
    typer.echo(render(document, form, shutil.get_terminal_size().columns))


@contextmanager
def stoppable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt as stop:
        say("Stopped. Finished runs are stored, and the same command carries on.")
        raise typer.Exit(128 + int(stop.args[0] if stop.args else signal.SIGINT)) from None


class Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(f"Warning: {record.getMessage()}" if record.levelno >= logging.WARNING else record.getMessage())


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
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            say(f"Error: Cannot write {error.filename or 'the output'}: {error.strerror}.")
            with suppress(OSError):  # Python would try again as it exits
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise typer.Exit(1) from None
