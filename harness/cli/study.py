"""`absa-bench study`"""

from pathlib import Path
from typing import Annotated

import typer

from absa_bench.cli import common, run
from absa_bench.errors import BenchError, Problems


def study(
    context: typer.Context,
    file: Annotated[
        str | None, typer.Argument(metavar="[FILE]", help="A TOML file, or a shipped study; see `list studies`.")
    ] = None,
    results: Annotated[
        str | None, typer.Option(metavar="DIR", help="Where runs are stored.  [default: the file's, else results]")
    ] = None,
    dry_run: run.DryRun = False,
    check: Annotated[
        bool,
        typer.Option("--check", help="Exit with 1 unless the runs are stored, and the written files follow from them."),
    ] = False,
    source: Annotated[
        str | None, typer.Option("--from", metavar="DIR", help="Write the study that repeats this results folder.")
    ] = None,
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="Where --from writes it.")] = None,
    models: common.Models = None,
    datasets: common.Datasets = None,
    encoders: common.Encoders = None,
    recipe: common.Recipe = None,
    seeds: run.Seeds = None,
    settings: run.Settings = None,
    parser: run.Parser = None,
    reparse: run.Reparse = False,
    limit: run.Limit = None,
    keep_weights: run.KeepWeights = False,
    device: run.Device = None,
    workers: run.Workers = None,
    threads: run.Threads = None,
    shard: run.Shard = None,
    ray: run.Ray = None,
) -> None:
    """Run the grids of one file, and write its tables and figures.

    The options from --models on are those of `run`. They go over the file's [defaults], but not over what a
    [[run]] says itself.
    """
    from absa_bench import api

    if (file is None) == (source is None):
        raise BenchError("Give either a study file, or --from and a results folder.")
    if source is not None:
        text = api.study_from(source, output)
        if output is None:
            typer.echo(text, nl=False)
        return
    if output is not None:
        raise BenchError("--output belongs to --from. A study file names its own outputs.")

    problems = Problems()
    defaults = run.run_options(context, problems)
    defaults.pop("results", None)
    problems.raise_any()
    with common.stoppable():
        result = api.study(str(file), results=results, dry_run=dry_run, check=check, **defaults)
    if result.faults:
        typer.echo("\n".join(result.faults))
        raise typer.Exit(1)
    if check:
        typer.echo(f"The runs of {file} are stored, and its tables and figures follow from them.")
    elif not (dry_run or result.written):
        common.say("\nThe runs are stored, and `absa-bench table` shows them.")
