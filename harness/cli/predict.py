"""`absa-bench predict`"""

from pathlib import Path
from typing import Annotated

import typer

from absa_bench.cli import common
from absa_bench.cli.common import names, say
from absa_bench.errors import BenchError

Parser = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="stanza[:LANG] or spacy[:NAME_OR_FOLDER].  [default: the run's, else stanza]"),
]
Seed = Annotated[int | None, typer.Option(metavar="N", help="[default: the lowest]")]


def predict(
    runs: Annotated[list[str], typer.Argument(metavar="RUN...", help="A run's folder, or its model's name.")],
    text: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="A sentence; may be repeated.")] = None,
    aspect: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="Its aspect; may be repeated.")] = None,
    file: Annotated[
        Path | None, typer.Option("--input", metavar="FILE", help="JSON Lines, CSV or TSV with text and aspect.")
    ] = None,
    suite: common.Suites = None,
    datasets: common.Datasets = None,
    encoders: common.Encoders = None,
    recipe: common.Recipe = None,
    seed: Seed = None,
    parser: Parser = None,
    vectors: Annotated[str | None, typer.Option(metavar="FILE", help="Where the run's word vectors now lie.")] = None,
    form: common.Format = None,
    output: common.Output = None,
    results: common.Results = None,
) -> None:
    """Label new sentences with runs that kept their weights."""
    from absa_bench.data.queries import from_options, read_queries
    from absa_bench.report.cases import render_cases
    from absa_bench.report.select import Filter, find_run

    if bool(file) == bool(text or aspect):
        raise BenchError("Give either --text and --aspect, or --input.")
    items = read_queries(file) if file else from_options(text or [], aspect or [])
    wanted = Filter(names(suite), names(datasets), (), names(encoders), recipe)
    found = [find_run(given, results, wanted, seed) for given in runs]

    from absa_bench.predict import KeptModel

    answers = []
    for run in found:
        say(f"Using {run.folder}")
        answers.append((run.record, KeptModel(run, parser, vectors).probabilities(items)))
    common.deliver(lambda form, width: render_cases(items, answers, form, width), form, output)
