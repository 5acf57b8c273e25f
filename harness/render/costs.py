"""The table of `--costs`."""

from absa_bench.analysis.costs import Costs, costs_of
from absa_bench.analysis.table import SuiteScores
from absa_bench.render.layout import lay_out, title_of
from absa_bench.render.names import Names
from absa_bench.render.sheet import ABSENT, Entry, Row, Table
from absa_bench.spec import ALL, Section
from absa_bench.wording import listed

ONE_COLUMN_A_DATASET = Section(metrics=("accuracy",), slices=(ALL,))


def cost_table(scores: SuiteScores, names: Names) -> Table:
    layout = lay_out(scores.suite, ONE_COLUMN_A_DATASET, [cell for cell in scores.cells if not cell.parts], names)
    headings = [("", "Params (M)")]
    for dataset, _ in layout.headings:
        headings += [(dataset, "Train (s)"), (dataset, "Items/s")]

    rows = []
    devices: dict[str, None] = {}
    for group, cells in zip(layout.rows, layout.cells, strict=True):
        costs = [costs_of(cell) if cell else Costs() for cell in cells]
        sizes = [each.n_parameters for each in costs if each.n_parameters is not None]
        texts = [f"{max(sizes) / 1e6:.1f}" if sizes else ABSENT]
        for each in costs:
            texts += [_rounded(each.train_seconds), _rounded(each.items_per_second)]
        rows.append(Row(layout.labels_of(group), [*map(Entry, texts)], block=group.row[1:]))
        devices |= dict.fromkeys(device for each in costs for device in each.devices)

    notes = []
    if len(devices) > 1:
        notes.append("These runs differ in hardware or precision, so their times cannot be compared with each other.")
    return Table(
        title=title_of(scores.suite, "size, training time and prediction speed", names),
        caption=f"as means over seeds, measured on {listed(devices) or 'unknown hardware'}",
        label_headings=layout.label_headings,
        headings=headings,
        rows=rows,
        notes=notes,
        marks=["training counts updates only", "networks predict in float32, without tokenising and parsing"],
    )


def _rounded(number: float | None) -> str:
    if number is None:
        return ABSENT
    return f"{number:.2g}" if number < 1 else f"{number:.0f}"
