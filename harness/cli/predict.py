"""`absa-bench predict`"""

from pathlib import Path
from typing import Annotated

import typer

from absa_bench.cli import common

Parser = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="stanza[:LANG] or spacy[:NAME_OR_FOLDER].  [default: the run's, else stanza]"),
]
Seed = Annotated[int | None, typer.Option(metavar="N", help="[default: the lowest]")]


def predict(
    context: typer.Context,
    runs: Annotated[list[str], typer.Argument(metavar="RUN...", help="A run's folder, or its model's name.")],
    text: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="A sentence; may be repeated.")] = None,
    aspect: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="Its aspect; may be repeated.")] = None,
    item: Annotated[
        list[str] | None, typer.Option(metavar="SUITE/DATASET/ID", help="A built-in test item; may be repeated.")
    ] = None,
    input: Annotated[
        Path | None, typer.Option("--input", metavar="FILE", help="JSON Lines, CSV or TSV with text and aspect.")
    ] = None,
    labels: common.Labels = None,
    columns: common.Columns = None,
    skip_bad_rows: common.SkipBadRows = False,
    encoding: common.Encoding = None,
    suite: common.Suites = None,
    datasets: common.Datasets = None,
    encoders: common.Encoders = None,
    recipe: common.Recipe = None,
    seed: Seed = None,
    parser: Parser = None,
    vectors: Annotated[str | None, typer.Option(metavar="FILE", help="Where the run's word vectors now lie.")] = None,
    endpoint: Annotated[str | None, typer.Option(metavar="URL", help="The server, for a run that asked one.")] = None,
    form: common.Format = None,
    output: common.Output = None,
    results: common.Results = None,
) -> None:
    """Label new sentences with runs that kept their weights."""
    from absa_bench.api.options import checked
    from absa_bench.api.prediction import PredictRequest, predict_document

    request = checked(PredictRequest, common.request_options(context, PredictRequest.model_fields))
    common.deliver(predict_document(request), form, output)
