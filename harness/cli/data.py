"""`absa-bench data`"""

import json
import shutil
from typing import Annotated

import typer

from absa_bench.cli.common import (
    PARSER_HELP,
    Columns,
    Encoders,
    Encoding,
    Format,
    Labels,
    Models,
    Output,
    Recipe,
    SkipBadRows,
    SplitFile,
    list_option,
    names,
)
from absa_bench.wording import printable

app = typer.Typer(help="Fetch data ahead of time, or look at it.", no_args_is_help=True)
Target = Annotated[str, typer.Argument(help="SUITE or SUITE/DATASET.")]


@app.command()
def fetch(
    target: Target,
    models: Models = None,
    encoders: Encoders = None,
    recipe: Recipe = None,
    parser: Annotated[str | None, typer.Option(metavar="NAME", help=PARSER_HELP)] = None,
) -> None:
    """Get the data, and the encoders and parses that these models need, for a machine with no network."""
    from absa_bench import api

    api.fetch(target, names(models), encoders=names(encoders), recipe=recipe, parser=parser)


@app.command()
def show(
    target: Annotated[str, typer.Argument(help="SUITE, SUITE/DATASET or a file.")],
    split: Annotated[str, typer.Option(metavar="S", help="train (before any is held out), dev or test.")] = "test",
    labels: Labels = None,
    columns: Columns = None,
    skip_bad_rows: SkipBadRows = False,
    encoding: Encoding = None,
) -> None:
    """Print items as JSON Lines. A file's items get the ids that they would have as that split."""
    from absa_bench.api.data import shown_items
    from absa_bench.api.options import read_options

    for item in shown_items(target, split, labels, read_options(columns, skip_bad_rows, encoding)):
        typer.echo(printable(json.dumps(item, ensure_ascii=False)))


@app.command()
def audit(
    targets: Annotated[
        list[str] | None, typer.Argument(metavar="[TARGET]...", help="Each a SUITE, SUITE/DATASET or a file.")
    ] = None,
    train: SplitFile = None,
    dev: SplitFile = None,
    test: SplitFile = None,
    labels: Labels = None,
    columns: Columns = None,
    skip_bad_rows: SkipBadRows = False,
    encoding: Encoding = None,
    encoders: Annotated[list[str] | None, list_option("Count the items that these encoders would cut.")] = None,
    max_length: Annotated[int, typer.Option(metavar="N", min=8, help="Where items are cut.")] = 100,
    statistics: Annotated[bool, typer.Option("--statistics", help="Only the papers' table of class counts.")] = False,
    form: Format = None,
    output: Output = None,
) -> None:
    """Count classes, lengths, duplicates, clashing labels, and overlap between splits and between data sets."""
    from absa_bench.api.data import audit_data
    from absa_bench.api.options import read_options
    from absa_bench.api.output import write
    from absa_bench.render.audit import render_audit
    from absa_bench.render.formats import FILE_WIDTH, form_of

    paths = {split: path for split, path in {"train": train, "dev": dev, "test": test}.items() if path}
    options = read_options(columns, skip_bad_rows, encoding)
    found = audit_data(targets or [], paths, labels, options, names(encoders), max_length)
    if output:
        text = render_audit(found, max_length, form or form_of(output), FILE_WIDTH, only_statistics=statistics)
        write(output, f"{text}\n".encode())
    else:
        width = shutil.get_terminal_size().columns
        typer.echo(render_audit(found, max_length, form or "terminal", width, only_statistics=statistics))
