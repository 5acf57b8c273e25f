"""`absa-bench data`"""

import json
from typing import Annotated

import typer

from absa_bench.cli.common import PARSER_HELP, Encoders, Models, Recipe, names, say
from absa_bench.cli.run import download
from absa_bench.errors import unknown
from absa_bench.runner.request import Request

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
    from absa_bench.download import cache_folder
    from absa_bench.runner.plan import make_plan, parsed_splits

    suite, _, dataset = target.partition("/")
    request = Request(suite, names([dataset]), names(models), names(encoders), recipe, parser=parser or "stanza")
    plan = make_plan(request, fetch_only=True, fetch_parser=parser is not None)
    if plan.downloads:
        download(plan)
        plan = make_plan(request, fetch_only=True, fetch_parser=parser is not None)
    for each in plan.grid.datasets:
        if plan.parser and not each.has_parses:
            parsed_splits(plan, each)
    say(f"{target} is ready, in {cache_folder()}.")
    if not plan.grid.experiments:
        say("Encoders and parses depend on the models: add the --models and --recipe of your run to get them too.")


@app.command()
def show(
    target: Target,
    split: Annotated[str, typer.Option(metavar="S", help="train (before any is held out), dev or test.")] = "test",
) -> None:
    """Print items as JSON Lines."""
    from absa_bench import registry
    from absa_bench.data.splits import hold_out_dev, load_splits
    from absa_bench.spec import DEV_FRACTION

    suite, datasets = registry.find_target(target)
    if split not in (known := ("train", "dev", "test")):
        raise unknown("split", split, known)
    for dataset in datasets:
        splits = load_splits(dataset)
        splits = hold_out_dev(splits, DEV_FRACTION) if split == "dev" else splits
        origin = {"dataset": dataset.name} if len(datasets) > 1 else {}  # ids repeat across data sets
        for example in splits[suite.split if split == "test" else split]:
            fields = {name: getattr(example, name) for name in ("id", "text", "aspect", "start", "end", "label")}
            typer.echo(json.dumps(fields | origin, ensure_ascii=False))
