"""`absa-bench errors`"""

from typing import Annotated

import typer

from absa_bench.cli import common


def errors(
    context: typer.Context,
    a: Annotated[str, typer.Argument(metavar="A", help="A model, or a row such as 'ghi top_k=2 encoder=bert'.")],
    b: Annotated[str | None, typer.Argument(metavar="[B]", help="One to set it against.")] = None,
    suite: common.Suites = None,
    datasets: common.Datasets = None,
    models: common.Models = None,
    ablations: common.Ablations = False,
    encoders: common.Encoders = None,
    recipe: common.Recipe = None,
    all_versions: common.AllVersions = False,
    select: common.Select = None,
    margin: common.Margin = 1.0,
    slice: common.Slice = None,
    slice_column: common.SliceColumn = None,
    train: common.SplitFile = None,
    dev: common.SplitFile = None,
    test: common.SplitFile = None,
    labels: common.Labels = None,
    columns: common.Columns = None,
    skip_bad_rows: common.SkipBadRows = False,
    encoding: common.Encoding = None,
    form: common.Format = None,
    output: common.Output = None,
    results: common.Results = None,
) -> None:
    """Show where a model is right and wrong: scores by slice, and its confusion matrix."""
    from absa_bench.api.breakdown import ErrorsRequest, errors_document
    from absa_bench.api.options import checked

    request = checked(ErrorsRequest, common.request_options(context, ErrorsRequest.model_fields))
    common.deliver(errors_document(request), form, output)
