"""`absa-bench plot`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from absa_bench.cli import common
from absa_bench.cli.predict import Parser, Seed


def plot(
    context: typer.Context,
    kind: Annotated[
        Literal["differences", "sweep", "curves", "arts", "slices", "confusion", "topk", "incidence"], typer.Argument()
    ],
    output: Annotated[Path, typer.Option(metavar="FILE", help="A .pdf, .svg or .png file.")],
    suite: common.Suites = None,
    datasets: common.Datasets = None,
    models: common.Models = None,
    encoders: common.Encoders = None,
    recipe: common.Recipe = None,
    run: Annotated[list[Path] | None, typer.Option(metavar="FOLDER", help="Just this run; may be repeated.")] = None,
    setting: Annotated[str | None, typer.Option(metavar="KEY", help="The swept setting, if there are several.")] = None,
    baseline: common.Baseline = None,
    metric: Annotated[
        Literal["accuracy", "macro_f1", "ars"], typer.Option(help="For differences, sweep and curves.")
    ] = "accuracy",
    select: common.Select = None,
    overall: common.Overall = False,
    best_on_dev: common.BestOnDev = False,
    ablations: common.Ablations = False,
    rename: common.Rename = None,
    seed: Seed = None,
    text: Annotated[str | None, typer.Option(metavar="TEXT", help="The sentence, for incidence.")] = None,
    aspect: Annotated[str | None, typer.Option(metavar="TEXT", help="Its aspect.")] = None,
    item: Annotated[str | None, typer.Option(metavar="SUITE/DATASET/ID", help="Or a built-in test item.")] = None,
    parser: Parser = None,
    slice: common.Slice = None,
    slice_column: common.SliceColumn = None,
    train: common.SplitFile = None,
    dev: common.SplitFile = None,
    test: common.SplitFile = None,
    labels: common.Labels = None,
    columns: common.Columns = None,
    skip_bad_rows: common.SkipBadRows = False,
    encoding: common.Encoding = None,
    results: common.Results = None,
) -> None:
    """Draw a figure from stored runs.

    \b
    differences  from --baseline, with their intervals, across data sets
    sweep        dev and test scores against a setting, such as train_fraction
    curves       one seed's learning curves, with both selected checkpoints
    arts         accuracy by ARTS strategy
    slices       accuracy by the slices of `errors`
    confusion    confusion matrices
    topk         how far GHI's Top-K tokens lie from the aspect (needs --keep-weights)
    incidence    GHI's hyperedges for one sentence (needs --keep-weights)
    """
    from absa_bench.api.figures import PlotRequest, draw
    from absa_bench.api.options import checked

    draw(checked(PlotRequest, common.request_options(context, PlotRequest.model_fields)), output)
