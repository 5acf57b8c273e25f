"""`absa-bench run`"""

import shlex
import shutil
import signal
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from absa_bench.cli.common import PARSER_HELP, Ablations, Datasets, Encoders, Models, Recipe, names, say
from absa_bench.errors import BenchError
from absa_bench.runner.request import Request

if TYPE_CHECKING:
    from absa_bench.runner.plan import Plan


def run(
    suite: Annotated[str, typer.Option(metavar="NAME", help="main, full, ise, arts or demo.")] = "main",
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
    results: Annotated[Path, typer.Option(metavar="DIR", help="Where runs are stored.")] = Path("results"),
) -> None:
    """Train the runs that are not stored yet, and print their table."""
    from absa_bench import registry, store
    from absa_bench.report.select import Stored
    from absa_bench.report.table import render
    from absa_bench.runner.plan import make_plan
    from absa_bench.runner.summary import counted, describe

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
    plan = make_plan(request)
    say("\n".join(describe(plan, command_line(replace(request, recipe="quick", encoders=())))))
    if dry_run:
        return
    if plan.downloads:
        download(plan)
        plan = make_plan(request)

    failed = train(plan)
    runs, failures = store.load(plan.store.folder(setup, seed) for setup in plan.setups or [] for seed in plan.seeds)
    for kept in runs if keep_weights else []:
        say(f"Weights for `predict`: {kept.folder}")
    say("")
    typer.echo(render(Stored([plan.suite], runs, failures), "terminal", width=shutil.get_terminal_size().columns))
    if failed:
        say(f"{counted(failed, 'run')} failed. The same command tries only those again.")
        raise typer.Exit(1)


def train(plan: "Plan") -> int:
    """Returns the number of runs that failed."""
    from absa_bench.cli.progress import show_progress
    from absa_bench.runner.ledger import Ledger
    from absa_bench.runner.local import train_locally
    from absa_bench.runner.plan import jobs
    from absa_bench.runner.summary import slots_for

    if not (waiting := list(jobs(plan))):
        return 0
    try:
        with show_progress(waiting) as report:
            ledger = Ledger(waiting, plan.store, report)
            if plan.request.ray:
                from absa_bench.runner.cluster import train_on_ray

                train_on_ray(ledger, plan.request)
            else:
                train_locally(ledger, slots_for(plan))
    except KeyboardInterrupt as stop:
        say("Stopped. Finished runs are stored, and the same command carries on.")
        raise typer.Exit(128 + int(stop.args[0] if stop.args else signal.SIGINT)) from None
    return ledger.failed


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
            words.append(f"--{field.replace('_', '-')}")
        elif value != getattr(usual, field):
            words += [f"--{field}", ",".join(value) if isinstance(value, tuple) else str(value)]
    return shlex.join(words)
