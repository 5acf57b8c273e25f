"""`absa-bench table`"""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from absa_bench import folders
from absa_bench.cli import common
from absa_bench.cli.common import names, say
from absa_bench.errors import BenchError

if TYPE_CHECKING:
    from absa_bench.report.committed import Block
    from absa_bench.report.select import Stored
    from absa_bench.report.table import View


def table(
    context: typer.Context,
    suite: common.Suites = None,
    datasets: common.Datasets = None,
    models: common.Models = None,
    ablations: common.Ablations = False,
    encoders: common.Encoders = None,
    recipe: common.Recipe = None,
    baseline: common.Baseline = None,
    intervals: Annotated[bool, typer.Option("--intervals", help="Add 95% intervals; JSON and CSV have them.")] = False,
    select: Annotated[
        Literal["dev", "test"], typer.Option(help="The split that chose the checkpoints. `test` inflates scores.")
    ] = "dev",
    published: Annotated[bool, typer.Option("--published", help="Add the papers' figures as rows.")] = False,
    all_versions: Annotated[bool, typer.Option("--all-versions", help="Of your own models, older ones too.")] = False,
    form: common.Format = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write to this file, or to its marked blocks if it has any.")
    ] = None,
    check: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Exit with 1 unless this .md or .tex file follows from the runs."),
    ] = None,
    results: common.Results = None,
) -> None:
    """Print mean ± std over seeds, with intervals and tests, from the stored predictions."""
    from absa_bench.report.committed import FORMS, has_blocks
    from absa_bench.report.table import render

    if check and output:
        raise BenchError("Give either --check or --output.")
    if check:
        if (file_form := form or FORMS.get(check.suffix.lower())) not in FORMS.values():
            raise BenchError(f"Cannot check {check}: it must be a .md or .tex file.")
        _check(check, str(file_form), context)
    elif output and has_blocks(output):
        _refresh(output, FORMS[output.suffix.lower()], context)
    else:
        stored, view = _request(_shipped_if_bare(context.params))
        common.deliver(lambda form, width: render(stored, view, common.styled(form, output), width), form, output)


def _shipped_if_bare(options: dict[str, Any]) -> dict[str, Any]:
    """Only a bare `table`: a script or a file that expects the user's runs must never get ours."""
    from absa_bench.store import Store

    if any(value not in (None, False, (), [], "dev") for value in options.values()) or Store(folders.DEFAULT).paths():
        return options
    say("There are no runs of your own in results. These are the shipped ones, as with --results reference.\n")
    return options | {"results": [folders.shipped_runs()]}


def _check(file: Path, form: str, context: typer.Context) -> None:
    from absa_bench.report.committed import Block, differences, read_page
    from absa_bench.report.table import tables

    text, blocks = read_page(file, form)
    faults = [
        f"{file}{f':{block.line}' * bool(blocks)}: {fault}"
        for block in blocks or [Block("", 0, len(text), 1)]
        for fault in differences(text[block.start : block.end], tables(*_of(block, context)), form)
    ]
    typer.echo("\n".join(faults) or f"{file} follows from the stored predictions.")
    if faults:
        say("If the options are those that made it, --output in place of --check brings it up to date.")
        raise typer.Exit(1)


def _refresh(file: Path, form: str, context: typer.Context) -> None:
    from absa_bench.report.committed import read_page
    from absa_bench.report.formats import as_text
    from absa_bench.report.table import tables

    text, blocks = read_page(file, form)
    for block in reversed(blocks):
        text = f"{text[: block.start]}\n{as_text(tables(*_of(block, context)), form, 0)}\n\n{text[block.end :]}"
    common.write(file, text.replace("\n", "\r\n" if b"\r\n" in file.read_bytes() else "\n").encode())


def _of(block: "Block", context: typer.Context) -> "tuple[Stored, View]":
    """A block's own options go over the command's."""
    given = {name: value for name, value in context.params.items() if value}
    try:
        words = shlex.split(block.options)
    except ValueError as error:
        raise BenchError(f"Cannot read the options of the block at line {block.line}: {error}.") from error
    return _request(context.command.make_context(f"the block at line {block.line}", words, default_map=given).params)


def _request(options: dict[str, Any]) -> "tuple[Stored, View]":
    from absa_bench import registry
    from absa_bench.report.select import Filter
    from absa_bench.report.table import View, select_with_baseline

    suites, datasets, models, encoders = (names(options[key]) for key in ("suite", "datasets", "models", "encoders"))
    models = registry.with_ablations(models) if options["ablations"] else models
    wanted = Filter(suites, datasets, models, encoders, options["recipe"], all_versions=options["all_versions"])
    stored = select_with_baseline(options["results"], wanted, options["baseline"])
    return stored, View(options["select"], options["baseline"], options["intervals"], options["published"], models)
