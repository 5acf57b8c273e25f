"""`absa-bench run`"""

from typing import Annotated, Any

import typer

from absa_bench import folders
from absa_bench.cli import common
from absa_bench.cli.common import PARSER_HELP, say
from absa_bench.errors import BenchError, Problems
from absa_bench.runner.request import parse_seeds, parse_shard
from absa_bench.wording import counted

Seeds = Annotated[
    str | None, typer.Option(metavar="N|A,B", help="A count, or the seeds themselves.  [default: 5; demo: 3]")
]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=V1,V2", help="Change a setting; several values make a grid.")
]
Parser = Annotated[str | None, typer.Option(metavar="NAME", help=f"{PARSER_HELP}  [default: stanza]")]
Reparse = Annotated[bool, typer.Option("--reparse", help="Parse even the text that has its own parse.")]
Limit = Annotated[int | None, typer.Option(metavar="N", help="Keep N items of each split, for a trial.")]
KeepWeights = Annotated[bool, typer.Option("--keep-weights", help="Save the weights too, for `predict` and `plot`.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would be done, and stop.")]
Device = Annotated[str | None, typer.Option(metavar="D", help="auto, cpu, cuda, cuda:N or mps.  [default: auto]")]
Workers = Annotated[int | None, typer.Option(metavar="N", help="Runs side by side.  [default: what fits]")]
Threads = Annotated[int | None, typer.Option(metavar="N", help="CPU threads for each run.")]
Shard = Annotated[str | None, typer.Option(metavar="I/N", help="Train only the I-th of N parts of the grid.")]
Ray = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Train on this Ray cluster; `local` starts one.")]


def run(
    context: typer.Context,
    suite: Annotated[str | None, typer.Option(metavar="NAME", help="See `list suites`.  [default: main]")] = None,
    models: common.Models = None,
    ablations: common.Ablations = False,
    datasets: common.Datasets = None,
    encoders: common.Encoders = None,
    recipe: common.Recipe = None,
    seeds: Seeds = None,
    settings: Settings = None,
    train: common.SplitFile = None,
    dev: common.SplitFile = None,
    test: common.SplitFile = None,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="What results call your files.  [default: own]")
    ] = None,
    labels: common.Labels = None,
    columns: common.Columns = None,
    skip_bad_rows: common.SkipBadRows = False,
    encoding: common.Encoding = None,
    parser: Parser = None,
    reparse: Reparse = False,
    limit: Limit = None,
    keep_weights: KeepWeights = False,
    dry_run: DryRun = False,
    device: Device = None,
    workers: Workers = None,
    threads: Threads = None,
    shard: Shard = None,
    ray: Ray = None,
    results: common.ResultsFolder = folders.DEFAULT,
) -> None:
    """Train the runs that are not stored yet, and print their table."""
    from absa_bench.api import training

    problems = Problems()
    options = run_options(context, problems)
    with problems.caught():  # even after a fault in the options, so that all are reported at once
        plan = training.plan_request(training.as_request(options))
    problems.raise_any()
    training.announce(plan)
    if dry_run:
        return
    with common.stoppable():
        finished = training.carry_out(plan)

    for stored in finished.stored.runs:
        if keep_weights and stored.weights_folder:
            say(f"Weights for `predict`: {stored.folder}")
    say("")
    common.deliver(finished.document)
    if finished.failed_now:
        say(f"{counted(finished.failed_now, 'run')} failed. The same command tries only those again.")
        raise typer.Exit(1)


def run_options(context: typer.Context, problems: Problems) -> dict[str, Any]:
    """Those that were given, as values. One that cannot be read is left out."""
    from absa_bench.api.training import OPTIONS

    given = common.request_options(context, OPTIONS)
    options = {name: value for name, value in given.items() if value is not False and value != ()}
    for name, parse in (("seeds", parse_seeds), ("shard", parse_shard)):
        if name in options:
            with problems.caught():
                options[name] = parse(options.pop(name))
    settings: dict[str, list[str]] = {}
    for text in options.pop("settings", ()):
        with problems.caught():
            key, values = _parse_setting(text)
            if key in settings:
                raise BenchError(f"--set {key} is given twice. For a grid, write --set {key}=V1,V2.")
            settings[key] = values
    return options | {"settings": settings}


def _parse_setting(text: str) -> tuple[str, list[str]]:
    key, _, listed = text.partition("=")
    values = [value.strip() for value in listed.split(",")]
    if not key.strip() or not all(values):
        raise BenchError(f"Cannot read --set '{text}'. Write KEY=VALUE, or KEY=V1,V2 for a grid.")
    return key.strip().replace("-", "_"), values
