"""`absa-bench data`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from absa_bench.cli.common import (
    PARSER_HELP,
    Encoders,
    Format,
    Labels,
    Models,
    Output,
    Recipe,
    SplitFile,
    deliver,
    list_option,
    names,
    say,
)
from absa_bench.errors import BenchError, unknown
from absa_bench.runner.request import Request

if TYPE_CHECKING:
    from absa_bench.data.audit import CountCut
    from absa_bench.data.item import Item, Splits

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
    from absa_bench.runner.execute import downloaded
    from absa_bench.runner.plan import make_plan, parsed_splits

    suite, _, dataset = target.partition("/")
    request = Request(suite, names([dataset]), names(models), names(encoders), recipe, parser=parser or "stanza")
    plan = downloaded(make_plan(request, fetch_only=True, fetch_parser=parser is not None), say)
    for each in plan.grid.datasets:
        if plan.parser and not each.has_parses:
            parsed_splits(plan, each)
    say(f"{target} is ready, in {cache_folder()}.")
    if not plan.grid.experiments:
        say("Encoders and parses depend on the models: add the --models and --recipe of your run to get them too.")


@app.command()
def show(
    target: Annotated[str, typer.Argument(help="SUITE, SUITE/DATASET or a file.")],
    split: Annotated[str, typer.Option(metavar="S", help="train (before any is held out), dev or test.")] = "test",
    labels: Labels = None,
) -> None:
    """Print items as JSON Lines. A file's items get the ids that they would have as that split."""
    from absa_bench import registry
    from absa_bench.data.splits import hold_out_dev, load_splits
    from absa_bench.spec import DEV_FRACTION

    if split not in (known := ("train", "dev", "test")):
        raise unknown("split", split, known)
    if _is_file(target):
        return _print_items(_read({split: Path(target)}, labels)[split], {})
    suite, datasets = registry.find_target(target)
    _refuse_labels(labels)
    for dataset in datasets:
        splits = load_splits(dataset)
        splits = hold_out_dev(splits, DEV_FRACTION) if split == "dev" else splits
        origin = {"dataset": dataset.name} if len(datasets) > 1 else {}  # ids repeat across data sets
        _print_items(splits[suite.split if split == "test" else split], origin)


@app.command()
def audit(
    targets: Annotated[
        list[str] | None, typer.Argument(metavar="[TARGET]...", help="Each a SUITE, SUITE/DATASET or a file.")
    ] = None,
    train: SplitFile = None,
    dev: SplitFile = None,
    test: SplitFile = None,
    labels: Labels = None,
    encoders: Annotated[list[str] | None, list_option("Count the items that these encoders would cut.")] = None,
    max_length: Annotated[int, typer.Option(metavar="N", min=8, help="Where items are cut.")] = 100,
    statistics: Annotated[bool, typer.Option("--statistics", help="Only the papers' table of class counts.")] = False,
    form: Format = None,
    output: Output = None,
) -> None:
    """Count classes, lengths, duplicates, clashing labels, and overlap between splits and between data sets."""
    from absa_bench.data import audit as audits
    from absa_bench.report.audit import NO_ENCODER, render_audit

    paths = {split: path for split, path in {"train": train, "dev": dev, "test": test}.items() if path}
    datasets = _audited(list(dict.fromkeys(targets or [])), paths, labels)
    cutters = dict(_cutter(encoder, max_length) for encoder in names(encoders))
    found = audits.audit(datasets, cutters or {NO_ENCODER: lambda items: sum(len(e.words) > max_length for e in items)})
    deliver(lambda form, width: render_audit(found, max_length, form, width, only_statistics=statistics), form, output)


def _audited(targets: list[str], paths: dict[str, Path], labels: str | None) -> dict[str, "Splits"]:
    from absa_bench import registry
    from absa_bench.data.splits import load_splits

    if not targets and not paths:
        raise BenchError("Name a suite, a SUITE/DATASET or a file, or give --train and --test.")
    files = [target for target in targets if _is_file(target)]
    built_in = [registry.find_target(target) for target in targets if target not in files]
    if not files and not paths:
        _refuse_labels(labels)
    audited = {"own": _read(paths, labels)} if paths else {}
    audited |= {file: _read({"file": Path(file)}, labels) for file in files}
    several_suites = len({suite.name for suite, _ in built_in}) > 1
    for suite, datasets in built_in:
        for dataset in datasets:
            name, splits = f"{suite.name}/{dataset.name}" if several_suites else dataset.name, load_splits(dataset)
            audited[name] = {split: splits[split] for split in ("train", "dev", suite.split) if split in splits}
            if dataset.caveat:
                say(dataset.caveat)
    return audited


def _cutter(encoder: str, max_length: int) -> tuple[str, "CountCut"]:
    from absa_bench.encoders import find_encoder
    from absa_bench.nn.tokenised import load_tokenizer, tokenise
    from absa_bench.spec import Config

    checkpoint, missing = find_encoder(encoder)
    if missing and not checkpoint.vectors:
        say(f"Downloading {missing}")
        missing.fetch()
    tokenizer, config = load_tokenizer(checkpoint), Config(epochs=1, lr=1, max_length=max_length)
    return checkpoint.name, lambda items: sum(item.cut for item in tokenise(items, tokenizer, config))


def _is_file(target: str) -> bool:
    """A missing `reviews.csv` is a missing file, while a missing `mian` is a misspelt suite."""
    from absa_bench.suites import SUITES

    return target not in SUITES and (Path(target).exists() or bool(Path(target).suffix))


def _read(paths: dict[str, Path], labels: str | None) -> "Splits":
    from absa_bench.data.own import read_own

    data = read_own(paths, labels)
    for note in data.notes:
        say(note)
    return data.splits


def _refuse_labels(labels: str | None) -> None:
    if labels:
        raise BenchError("--labels is for your own files. The built-in data needs none.")


def _print_items(items: list["Item"], origin: dict[str, str]) -> None:
    from absa_bench.data.item import SHOWN

    for item in items:
        fields = {name: getattr(item, name) for name in SHOWN}
        typer.echo(json.dumps(fields | origin, ensure_ascii=False))
