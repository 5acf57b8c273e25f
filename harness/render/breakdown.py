"""The result of `errors`: scores by slice, and the confusion matrix with each class's scores."""

import logging
from collections.abc import Sequence
from typing import Any

from absa_bench.analysis.breakdown import Breakdown, class_scores, confusion, fixed_and_broken, is_too_small
from absa_bench.analysis.cells import FEWEST_SENTENCES, Cell
from absa_bench.metrics import METRICS, SENTENCE_METRICS
from absa_bench.render import captions
from absa_bench.render.differences import TWO_RUNS, signed
from absa_bench.render.names import TYPED, Names
from absa_bench.render.notes import notes_on
from absa_bench.render.records import cell_record
from absa_bench.render.sheet import ABSENT, Document, Entry, Records, Row, Table, interval_text, p_text, with_spread
from absa_bench.spec import ALL
from absa_bench.wording import listed

NO_ANSWER = "no answer"
EXPLORATORY = "slices overlap, and are exploratory"
OF_SENTENCES = {
    "sentence_accuracy": "sentence accuracy is the share of sentences with every aspect right",
    "same_label": "same label is the share of mixed sentences whose aspects all get one label (100 is blind)",
}
log = logging.getLogger(__name__)


def breakdown_document(breakdowns: list[Breakdown], notes: Sequence[str]) -> Document:
    def tables(names: Names) -> list[Table]:
        unsaid, made = list(notes), []
        for breakdown in breakdowns:
            made += [_accuracies(breakdown, names, unsaid), _other_scores(breakdown, names), _classes(breakdown, names)]
            unsaid = []
        return made

    def records() -> Records:
        for note in notes:
            log.warning("%s", note)
        # Two rows of A may share a baseline.
        cells = [cell for each in breakdowns for cell in (*each.cells, *each.baseline_cells)]
        return [_record(cell) for cell in {(cell.suite, cell.group.row, cell.place): cell for cell in cells}.values()]

    return Document(lambda: tables(TYPED), records, printed_tables=lambda: tables(Names(printed=True)))


def sides(breakdown: Breakdown) -> list[Cell]:
    """The accuracy on all items, of the row and of its baseline."""
    return [breakdown.cells[0], *breakdown.baseline_cells[:1]]


def side_names(breakdown: Breakdown, names: Names) -> list[str]:
    """The shortest that tell them apart."""
    groups = [cell.group for cell in sides(breakdown)]
    if len({group.label for group in groups}) == len(groups):
        return [names.row(group) for group in groups]
    if len({group.described for group in groups}) == len(groups):
        return [names.described(group) for group in groups]
    return [f"{names.row(group)} ({group.experiment.recipe})" for group in groups]


def _record(cell: Cell) -> dict[str, Any]:
    n_fixed, n_broken = fixed_and_broken(cell) or (None, None)
    record = cell_record(cell) | {"n_sentences": cell.answers.n_sentences, "n_fixed": n_fixed, "n_broken": n_broken}
    if cell.place.metric == "same_label":  # of which more is no gain
        record["finding"] = None
    if cell.place[1:] != (ALL.name, "accuracy"):
        return record | {"confusion": None, "per_class": None}
    classes = cell.experiment.classes
    predicted = [*classes, NO_ANSWER] if cell.answers.n_unreadable else classes
    rows = [dict(zip(predicted, row, strict=False)) for row in confusion(cell).tolist()]
    per_class = {name: scores._asdict() for name, scores in class_scores(cell).items()}
    return record | {"confusion": dict(zip(classes, rows, strict=True)), "per_class": per_class}


def _accuracies(breakdown: Breakdown, names: Names, more_notes: list[str]) -> Table:
    rows = []
    for cell in breakdown.cells:
        if cell.place.metric == "accuracy":
            counts = [Entry(f"{count:,}") for count in fixed_and_broken(cell) or ()]
            rows.append(Row([cell.place.slice], [Entry(f"{cell.n_items:,}"), *_scores(cell), *counts]))
    headings, marks = ["Items", *_score_headings(breakdown, names)], _marks(breakdown)
    if breakdown.baseline_cells:
        headings += ["Fixed", "Broken"]
        a, b = side_names(breakdown, names)
        marks.append(f"an item is fixed if most seeds of {a} get it right and not of {b}, and broken if the reverse")
    return Table(
        title=_title(breakdown, "accuracy by slice", names),
        caption=captions.protocol(sides(breakdown), names),
        label_headings=["Slice"],
        headings=[("", heading) for heading in headings],
        rows=rows,
        marks=marks,
        notes=[*notes_on(sides(breakdown), names), *_limits(breakdown), *more_notes],
    )


def _other_scores(breakdown: Breakdown, names: Names) -> Table:
    rows, marks = [], _marks(breakdown)
    for metric in ("macro_f1", *SENTENCE_METRICS):
        cells = [cell for cell in breakdown.cells if cell.place.metric == metric]
        rows += [Row([METRICS[metric].name, cell.place.slice], _scores(cell), block=metric) for cell in cells]
        if cells and metric in OF_SENTENCES:
            marks.append(OF_SENTENCES[metric])
    return Table(
        title=_title(breakdown, "other scores by slice", names),
        caption=captions.protocol(sides(breakdown), names),
        label_headings=["Score", "Slice"],
        headings=[("", heading) for heading in _score_headings(breakdown, names)],
        rows=rows,
        marks=marks,
    )


def _classes(breakdown: Breakdown, names: Names) -> Table:
    cells = sides(breakdown)
    predicted = list(cells[0].experiment.classes)
    if any(cell.answers.n_unreadable for cell in cells):
        predicted.append(NO_ANSWER)
    rows = []
    for cell, side in zip(cells, side_names(breakdown, names), strict=True):
        for (gold, scores), counts in zip(class_scores(cell).items(), confusion(cell), strict=True):
            texts = [*(f"{count:.1f}" for count in counts[: len(predicted)]), *(f"{score:.2f}" for score in scores)]
            rows.append(Row([side, gold], [*map(Entry, texts)], block=side))
    headings = [("Predicted", name) for name in predicted] + [("Class", name) for name in ("Precision", "Recall", "F1")]
    caption = "Items by gold and predicted label, and each class's scores in percent, all as means over seeds"
    return Table(_title(breakdown, "confusion matrix", names), caption, ["Model", "Gold"], headings, rows)


def _title(breakdown: Breakdown, what: str, names: Names) -> str:
    cell = breakdown.cells[0]
    if names.printed:
        return f"{what.capitalize()} on {names.dataset(cell.place.dataset)} ({cell.suite.name})"
    return f"{cell.suite.name}/{cell.place.dataset}: {what}"


def _score_headings(breakdown: Breakdown, names: Names) -> list[str]:
    difference = ["Difference"] if breakdown.baseline_cells else []
    holm = ["Holm p"] if breakdown.baseline_cells else []
    return [*side_names(breakdown, names), *difference, "95% interval", *holm]


def _scores(cell: Cell) -> list[Entry]:
    """Alone, the interval is that of the score. Against a baseline, it is that of the difference."""
    if not (comparison := cell.comparison):
        return [_mean(cell), Entry(interval_text(cell.interval) or ABSENT)]
    estimate = comparison.estimate or comparison.of_two_runs
    interval = interval_text(estimate.interval(), "+") if estimate else ABSENT
    return [
        _mean(cell),
        _mean(comparison.baseline),
        *map(Entry, [signed(comparison), interval, p_text(comparison.p_holm)]),
    ]


def _mean(cell: Cell) -> Entry:
    assert cell.mean is not None
    return with_spread(cell.mean, cell.std)


def _marks(breakdown: Breakdown) -> list[str]:
    cell = breakdown.cells[0]
    if cell.comparison and cell.comparison.estimate:
        return [EXPLORATORY, "intervals are uncorrected", f"{captions.STAR} over the slices shown"]
    if not all(each.group.is_testable for each in sides(breakdown)):
        about = TWO_RUNS if cell.comparison else "this run alone"
        has_intervals = not cell.comparison or cell.comparison.of_two_runs
        return [EXPLORATORY, f"intervals speak of {about}" if has_intervals else "one seed allows no test"]
    return [EXPLORATORY]


def _limits(breakdown: Breakdown) -> list[str]:
    small = listed(cell.place.slice for cell in breakdown.cells if is_too_small(cell))
    alike = listed(cell.place.slice for cell in breakdown.cells if cell.has_no_variance)
    limits = {
        f"No interval or test is given on fewer than {FEWEST_SENTENCES} sentences": small,
        "An interval is a point, and too narrow, where these seeds and items show no variance at all": alike,
    }
    return [f"{limit}: {slices}." for limit, slices in limits.items() if slices]
