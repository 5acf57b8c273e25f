"""`absa-bench run`"""

import signal
from typing import Annotated

import typer

from absa_bench import folders
from absa_bench.cli import common
from absa_bench.cli.common import PARSER_HELP, Ablations, Datasets, Encoders, Models, Recipe, names, say
from absa_bench.errors import BenchError
from absa_bench.runner.request import Request


def run(
    suite: Annotated[
        str | None, typer.Option(metavar="NAME", help="main, full, ise, arts or demo.  [default: main]")
    ] = None,
    models: Models = None,
    ablations: Ablations = False,
    datasets: Datasets = None,
    encoders: Encoders = None,
    recipe: Recipe = None,
    seeds: Annotated[
        str | None, typer.Option(metavar="N|A,B", help="A count, or the seeds themselves.  [default: 5; demo: 3]")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=V1,V2", help="Change a setting; several values make a grid."),
    ] = None,
    train: common.SplitFile = None,
    dev: common.SplitFile = None,
    test: common.SplitFile = None,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="What results call your files.  [default: own]")
    ] = None,
    labels: common.Labels = None,
    parser: Annotated[str, typer.Option(metavar="NAME", help=PARSER_HELP)] = "stanza",
    reparse: Annotated[bool, typer.Option("--reparse", help="Parse even the text that has its own parse.")] = False,
    limit: Annotated[int | None, typer.Option(metavar="N", help="Keep N items of each split, for a trial.")] = None,
    keep_weights: Annotated[
        bool, typer.Option("--keep-weights", help="Save the weights too, for `predict` and `plot`.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would be done, and stop.")] = False,
    device: Annotated[str, typer.Option(metavar="D", help="auto, cpu, cuda, cuda:N or mps.")] = "auto",
    workers: Annotated[int | None, typer.Option(metavar="N", help="Runs side by side.  [default: what fits]")] = None,
    threads: Annotated[int | None, typer.Option(metavar="N", help="CPU threads for each run.")] = None,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Train only the I-th of N parts of the grid.")
    ] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Train on this Ray cluster; `local` starts one.")
    ] = None,
    results: common.ResultsFolder = folders.DEFAULT,
) -> None:
    """Train the runs that are not stored yet, and print their table."""
    from absa_bench import registry
    from absa_bench.report.select import Stored
    from absa_bench.report.table import View, render
    from absa_bench.runner.execute import announce, execute
    from absa_bench.runner.summary import counted

    if ablations and not models:
        raise BenchError("--ablations needs --models, to know whose.")
    request = Request(
        suite=suite,
        datasets=names(datasets),
        models=registry.with_ablations(names(models)) if ablations else names(models),
        encoders=names(encoders),
        recipe=recipe,
        seeds=seeds,
        settings=tuple(settings or ()),
        train=train,
        dev=dev,
        test=test,
        name=name,
        labels=labels,
        parser=parser,
        reparse=reparse,
        limit=limit,
        keep_weights=keep_weights,
        shard=shard,
        ray=ray,
        device=device,
        workers=workers,
        threads=threads,
        results=results,
    )
    plan = announce(request, say)
    if dry_run:
        return
    try:
        runs, failures, failed = execute(plan, say)
    except KeyboardInterrupt as stop:
        say("Stopped. Finished runs are stored, and the same command carries on.")
        raise typer.Exit(128 + int(stop.args[0] if stop.args else signal.SIGINT)) from None
    for kept in runs if keep_weights else []:
        say(f"Weights for `predict`: {kept.folder}")
    say("")
    stored = Stored([plan.suite], runs, failures)
    common.deliver(lambda form, width: render(stored, View(), common.styled(form), width), None, None)
    if failed:
        say(f"{counted(failed, 'run')} failed. The same command tries only those again.")
        raise typer.Exit(1)
