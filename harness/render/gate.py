"""The result of `check`."""

from collections import Counter
from dataclasses import replace
from typing import Any

from absa_bench.analysis.cells import Cell
from absa_bench.analysis.doubts import faults, measure
from absa_bench.analysis.gate import GatedCell
from absa_bench.render.sheet import ABSENT, Document, Entry, Row, Table, with_spread
from absa_bench.stats import rules
from absa_bench.wording import listed

MAY_DIFFER = ("model_version", "model_source", "encoder_revision", "parser", "parser_revision")


def gate_document(gated: list[GatedCell]) -> Document:
    return Document(lambda: [_table(gated)], lambda: [_record(each) for each in gated])


def _table(gated: list[GatedCell]) -> Table:
    counts = listed(f"{count} {result}" for result, count in Counter(each.result for each in gated).items())
    return Table(
        title=f"The check {'passed' if all(each.passed for each in gated) else 'FAILED'}: {counts}",
        caption=f"A cell fails if its mean drops by more than the limit; or by more than {rules.TOLERATED_DROP} with "
        f"Welch's one-sided p below {rules.gate_level(len(gated)):.2g}; or if a new seed failed. Other drops above "
        f"{rules.TOLERATED_DROP} only warn. So a pass does not rule out a drop below the limit.",
        label_headings=["Model and score"],
        headings=[("", heading) for heading in ("Reference", "New", "Drop", "Limit", "Result")],
        rows=[_row(each) for each in gated],
        notes=list(dict.fromkeys(note for each in gated for note in _notes(each))),
    )


def _row(gated: GatedCell) -> Row:
    cell, gate = gated.reference, gated.gate
    label = f"{cell.group.described}, {cell.suite.name}/{cell.place.dataset} {measure(cell.place)}"
    numbers = [f"{gate.drop:z.2f}", f"{gate.threshold:.2f}"] if gate else [ABSENT, ABSENT]
    return Row([label], [_scores(cell), _scores(gated.new), *map(Entry, numbers), Entry(gated.result)])


def _scores(cell: Cell | None) -> Entry:
    if cell is None or cell.mean is None:
        return Entry(ABSENT)
    entry = with_spread(cell.mean, cell.std)
    return Entry(entry.text, below=(entry.after.strip(), f"n = {len(cell.scores)}"))


def _notes(gated: GatedCell) -> list[str]:
    reference = gated.reference
    where = f"{reference.group.described}, {reference.place.dataset}"
    if gated.new is None:
        absent = f"there is no new run with this encoder, recipe ({reference.experiment.recipe}) and settings"
        return [f"{where}: {gated.outdated or absent}."]
    notes = [f"{where}: {fault}." for fault in faults(replace(gated.new, missing_seeds=[]))]
    if gated.is_identical:
        notes.append(f"{where}: the new seeds repeat the reference's predictions exactly.")
    for field in MAY_DIFFER:
        before, after = getattr(reference.experiment, field), getattr(gated.new.experiment, field)
        if before != after:
            notes.append(f"{where}: {field} was {before}, and is {after}.")
    return notes


def _record(gated: GatedCell) -> dict[str, Any]:
    cell = gated.reference
    return {
        "suite": cell.suite.name,
        "dataset": cell.place.dataset,
        "model": cell.experiment.name,
        "encoder": cell.experiment.encoder,
        "recipe": cell.experiment.recipe,
        "label": cell.group.label,
        "slice": cell.place.slice,
        "metric": cell.place.metric,
        "reference_scores": cell.scores,
        "scores": gated.new.scores if gated.new else [],
        **(gated.gate._asdict() if gated.gate else dict.fromkeys(rules.Gate._fields)),
        "result": gated.result,
    }
