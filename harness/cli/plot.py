"""`absa-bench plot`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from absa_bench.cli import common
from absa_bench.cli.common import names
from absa_bench.cli.predict import Parser, Seed
from absa_bench.errors import BenchError


def plot(
    kind: Annotated[Literal["differences", "sweep", "curves", "arts", "topk", "incidence"], typer.Argument()],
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
    seed: Seed = None,
    text: Annotated[str | None, typer.Option(metavar="TEXT", help="The sentence, for incidence.")] = None,
    aspect: Annotated[str | None, typer.Option(metavar="TEXT", help="Its aspect.")] = None,
    parser: Parser = None,
    results: common.Results = None,
) -> None:
    """Draw a figure from stored runs.

    \b
    differences  from --baseline, with their intervals, across data sets
    sweep        dev and test scores against a setting, with the spread over seeds
    curves       one seed's learning curves, with both selected checkpoints
    arts         accuracy by ARTS strategy
    topk         how far GHI's Top-K tokens lie from the aspect (needs --keep-weights)
    incidence    GHI's hyperedges for one sentence (needs --keep-weights)
    """
    from absa_bench.data.queries import from_options
    from absa_bench.report import select as selecting
    from absa_bench.report.plots import canvas, differences, incidence, scores
    from absa_bench.report.table import select_with_baseline

    form = canvas.image_format(output)
    if metric == "ars" and kind != "differences":
        raise BenchError("--metric ars is only for `plot differences`.")
    of_ghi = ("ghi",) if kind in ("topk", "incidence") else ()
    wanted = selecting.Filter(
        names(suite), names(datasets), names(models) or of_ghi, names(encoders), recipe, presets_too=kind == "sweep"
    )
    stored = selecting.in_folders(run) if run else select_with_baseline(results, wanted, baseline)
    with canvas.style():
        if kind == "differences":
            figure = differences.differences(stored, baseline, metric)
        elif kind == "sweep":
            figure = scores.sweep(stored, setting, metric)
        elif kind == "curves":
            figure = scores.curves(stored, seed, metric)
        elif kind == "arts":
            figure = scores.arts(stored)
        else:
            from absa_bench.predict import KeptModel

            if kind == "topk":
                runs = [run for run in selecting.with_weights(stored) if seed in (None, run.record.seed)]
                figure = incidence.top_k_distances(runs, lambda run: KeptModel(run, parser).explain_test_items())
            elif text and aspect:
                model = KeptModel(selecting.one_with_weights(stored, seed), parser)
                figure = incidence.heat_map(model.explain(from_options([text], [aspect]))[0])
            else:
                raise BenchError("`plot incidence` needs a sentence: give --text and --aspect.")
        common.write(output, canvas.to_bytes(figure, form))
