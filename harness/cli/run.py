"""`absa-bench run`"""

import shlex
import shutil
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from absa_bench.cli.common import PARSER_HELP, Datasets, Encoders, Models, Recipe, names, say
from absa_bench.runner.request import Request

if TYPE_CHECKING:
    from absa_bench.runner.plan import Plan


def run(
    suite: Annotated[str, typer.Option(metavar="NAME", help="main, full, ise, arts or demo.")] = "main",
    models: Models = None,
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
    parser: Annotated[str, typer.Option(metavar="NAME", help=PARSER_HELP)] = "stanza",
    reparse: Annotated[bool, typer.Option("--reparse", help="Parse even the text that has its own parse.")] = False,
    limit: Annotated[int | None, typer.Option(metavar="N", help="Keep N items of each split, for a trial.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would be done, and stop.")] = False,
    device: Annotated[str, typer.Option(metavar="D", help="auto, cpu, cuda, cuda:N or mps.")] = "auto",
    workers: Annotated[int | None, typer.Option(metavar="N", help="Runs side by side.  [default: what fits]")] = None,
    threads: Annotated[int | None, typer.Option(metavar="N", help="CPU threads for each run.")] = None,
    results: Annotated[Path, typer.Option(metavar="DIR", help="Where runs are stored.")] = Path("results"),
) -> None:
    """Train the runs that are not stored yet, and print their table."""
    from absa_bench import store
    from absa_bench.cli.progress import show_progress
    from absa_bench.report.select import Stored
    from absa_bench.report.table import render
    from absa_bench.runner.local import train_all
    from absa_bench.runner.plan import jobs, make_plan
    from absa_bench.runner.summary import counted, describe, slots_for

    request = Request(
        suite=suite,
        datasets=names(datasets),
        models=names(models),
        encoders=names(encoders),
        recipe=recipe,
        seeds=seeds,
        settings=tuple(settings or ()),
        parser=parser,
        reparse=reparse,
        limit=limit,
        device=device,
        workers=workers,
        threads=threads,
        results=results,
    )
    plan = make_plan(request)
    say("\n".join(describe(plan, command_line(replace(request, recipe="quick", encoders=())))))
    if dry_run:
        return
    if plan.downloads:
        download(plan)
        plan = make_plan(request)

    failed = 0
    if waiting := list(jobs(plan)):
        try:
            with show_progress(waiting) as report:
                failed = train_all(waiting, slots_for(plan), plan.store, report)
        except KeyboardInterrupt:
            say("Stopped. Finished runs are stored, and the same command carries on.")
            raise
    folders = [plan.store.folder(setup, seed) for setup in plan.setups or [] for seed in plan.seeds]
    say("")
    typer.echo(render(Stored([plan.suite], *store.load(folders)), "terminal", width=shutil.get_terminal_size().columns))
    if failed:
        say(f"{counted(failed, 'run')} failed. The same command tries only those again.")
        raise typer.Exit(1)


def download(plan: "Plan") -> None:
    for item in plan.downloads:
        say(f"Downloading {item}")
        item.fetch()


def command_line(request: Request) -> str:
    """The command that makes this request."""
    words, usual = ["absa-bench", "run"], Request(suite="")
    for field, value in vars(request).items():
        if field == "settings":
            words += [word for setting in value for word in ("--set", setting)]
        elif value is True:
            words.append(f"--{field}")
        elif value != getattr(usual, field):
            words += [f"--{field}", ",".join(value) if isinstance(value, tuple) else str(value)]
    return shlex.join(words)
