"""`absa-bench report`"""

from pathlib import Path
from typing import Annotated

import typer

from absa_bench.cli import common


def report(
    context: typer.Context,
    output: Annotated[Path, typer.Option(metavar="FILE.html", help="Where to write the page.")],
    baseline: common.Baseline = None,
    no_text: Annotated[
        bool, typer.Option("--no-text", help="Leave out the sentences, which the data's terms may not let you share.")
    ] = False,
    suite: common.Suites = None,
    datasets: common.Datasets = None,
    models: common.Models = None,
    ablations: common.Ablations = False,
    encoders: common.Encoders = None,
    recipe: common.Recipe = None,
    all_versions: common.AllVersions = False,
    select: common.Select = None,
    overall: common.Overall = False,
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
    results: common.Results = None,
) -> None:
    """Write one page to browse and share: findings, tables, slices, curves and every item."""
    from absa_bench.api.options import checked
    from absa_bench.api.reporting import ReportRequest, make_report

    make_report(checked(ReportRequest, common.request_options(context, ReportRequest.model_fields)), output)
