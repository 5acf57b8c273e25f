"""The result of `verify`: a summary, and a table of the figures that are comparable."""

from collections import Counter
from typing import Any

from absa_bench.analysis.doubts import faults
from absa_bench.analysis.rows import grouped
from absa_bench.analysis.verdicts import Judgement
from absa_bench.metrics import METRICS
from absa_bench.render.sheet import ABSENT, Document, Entry, Row, Table, with_spread
from absa_bench.spec import ALL
from absa_bench.stats.published import MARGINS
from absa_bench.suites.published import PAPERS
from absa_bench.wording import counted, listed

FINDINGS = {
    "matches": "ours matches",
    "lower": "ours is lower",
    "higher": "ours is higher",
    "undecided": "undecided",
    "above-reach": "above the reach of our runs",
    "below-runs": "below our runs",
    "within-reach": "within the reach of our runs",
}


def verdicts_document(judged: list[Judgement]) -> Document:
    return Document(lambda: [_table(judged)], lambda: [_record(each) for each in judged])


def _table(judged: list[Judgement]) -> Table:
    comparable = [each for each in judged if each.verdict != "not comparable"]
    title = f"{len(comparable)} of {counted(len(judged), 'published figure')} can be set against these runs"
    if not comparable:
        commands = [str(judged[0].command)]
        notes = ["For example, this trains runs that are comparable:"]
        return Table(title, "", [], [], [], notes, commands, summary=_summary(judged, comparable))

    by_row = grouped(comparable, lambda each: (each.cell.suite.name, each.cell.group.row))
    comparable = [each for of_row in by_row for each in of_row]
    rows = [_row(each, number) for number, each in enumerate(comparable, 1)]
    notes = [
        f"({number}) {'; '.join([each.reason, *each.figure.doubts])}." for number, each in enumerate(comparable, 1)
    ]
    notes += _protocol_notes(by_row)
    commands = list(dict.fromkeys(each.command for each in comparable if each.command))
    if commands:
        notes.append("To settle the open ones:")
    papers = "; ".join(dict.fromkeys(f"{each.figure.paper} is {PAPERS[each.figure.paper]}" for each in comparable))
    caption = (
        "A published figure may be the best on test, so the gap is our best on test minus it, unless it is known to "
        "be chosen on dev. A verdict is on a score's level in this reimplementation, not on a paper's ranking. The "
        f"margins, {MARGINS['accuracy']} for accuracy and {MARGINS['macro_f1']} for macro-F1, are a convention. "
        f"{papers}."
    )
    headings = [("", heading) for heading in ("Last", "Ours", "Published", "Gap", "Finding")]
    return Table(title, caption, ["Score"], headings, rows, notes, commands, summary=_summary(judged, comparable))


def _summary(judged: list[Judgement], comparable: list[Judgement]) -> list[str]:
    lines = []
    if comparable:
        findings = Counter(FINDINGS[each.reading.finding] for each in comparable if each.reading)
        lines.append(
            f"The numbers: {'; '.join(f'{finding} ({count})' for finding, count in findings.items()) or 'none'}."
        )
        verdicts = Counter(each.verdict for each in comparable)
        lines.append(f"The verdicts: {listed(f'{count} {verdict}' for verdict, count in verdicts.items())}.")
    if left_out := len(judged) - len(comparable):
        lines.append(
            f"Not comparable, for another encoder, data variant or --limit: {left_out}. JSON and CSV list them."
        )
    return lines


def _row(judged: Judgement, number: int) -> Row:
    cell, figure = judged.cell, judged.figure
    items = figure.dataset if figure.slice == ALL.name else f"{figure.dataset} {figure.slice}"
    label = f"{cell.group.described}, {items} {METRICS[figure.metric].heading} [{figure.source}]"
    entries = [
        Entry(ABSENT if judged.last_mean is None else f"{judged.last_mean:.2f}"),
        Entry("failed") if cell.mean is None else _stacked(cell.mean, cell.std),
        _stacked(figure.value, figure.std),
        Entry(ABSENT if judged.gap is None else f"{judged.gap:+z.2f}"),
        Entry(judged.reading.finding if judged.reading else ABSENT, below=(f"{judged.verdict} ({number})",)),
    ]
    return Row([label], entries, block=cell.group.row)


def _stacked(mean: float, std: float | None) -> Entry:
    entry = with_spread(mean, std)
    return Entry(entry.text, below=(entry.after.strip(),))


def _protocol_notes(by_row: list[list[Judgement]]) -> list[str]:
    """A line for what holds of every row, and one for each row that has more."""
    points = [
        list(dict.fromkeys(point for each in of_row for point in [*each.protocol, *faults(each.cell)]))
        for of_row in by_row
    ]
    shared = [point for point in points[0] if all(point in of_row for of_row in points)]
    notes = [f"How the protocols differ: {'; '.join(shared)}."] if shared else []
    for of_row, its_points in zip(by_row, points, strict=True):
        if more := [point for point in its_points if point not in shared]:
            notes.append(f"For {of_row[0].cell.group.described}: {'; '.join(more)}.")
    return notes


def _record(judged: Judgement) -> dict[str, Any]:
    cell, figure, reading = judged.cell, judged.figure, judged.reading
    bound_low, bound_high = reading.bounds if reading and reading.bounds else (None, None)
    protocol = [] if judged.verdict == "not comparable" else judged.protocol
    return {
        "suite": cell.suite.name,
        **figure.model_dump(include={"dataset", "model", "slice", "metric"}),
        "encoder": cell.experiment.encoder,
        "recipe": cell.experiment.recipe,
        "label": cell.group.label,
        "seeds": cell.group.seeds,
        "selection": cell.selection,
        "mean": cell.mean,
        "std": cell.std,
        "last_mean": judged.last_mean,
        "published": figure.value,
        "published_std": figure.std,
        "published_encoder": figure.encoder,
        "published_selection": figure.selection,
        "published_in": figure.source,
        "gap": judged.gap,
        "margin": MARGINS[figure.metric],
        "finding": reading.finding if reading else "undecided",
        "bound_low": bound_low,
        "bound_high": bound_high,
        "verdict": judged.verdict,
        "reason": judged.reason,
        "caveat": "; ".join([*figure.doubts, *protocol, *faults(cell)]) or None,
        "command": judged.command,
    }
