"""Cells -> tables of text, laid out as in the papers: models down, data sets across."""

import statistics
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from absa_bench.report.rows import Group
from absa_bench.report.scores import Cell
from absa_bench.spec import Suite

METRICS = {"ars": "ARS", "accuracy": "Acc", "macro_f1": "F1"}
STRATEGIES = {"revtgt": "RevTgt", "revnon": "RevNon", "adddiff": "AddDiff"}
SELECTIONS = {
    "dev": "checkpoints chosen on dev",
    "last": "the last checkpoint (no dev split)",
    "test": "checkpoints CHOSEN ON THE TEST SET, which inflates scores",
}
ABSENT = "-"


class Column(NamedTuple):
    heading: str
    slice: str
    metric: str
    on_dev: bool = False


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    label_headings: list[str]
    headings: list[tuple[str, str]]  # data set, column
    rows: list[tuple[list[str], list[str]]]  # labels, scores
    notes: list[str]


def lay_out(suite: Suite, cells: list[Cell]) -> list[Table]:
    # Whoever compares settings needs dev scores to choose by.
    settings = {(cell.group.setup.model, *cell.group.setup.changes.items()) for cell in cells}
    is_sweep = len(settings) > len({model for model, *_ in settings})
    dev = [Column("Dev Acc", "all", "accuracy", on_dev=True)] if is_sweep else []
    return [_table(suite, title, dev + columns, cells) for title, columns in _columns(suite).items()]


def _columns(suite: Suite) -> dict[str, list[Column]]:
    """The tables of a suite, by title."""
    if suite.split == "arts":
        strategies = {"source": "Source", **STRATEGIES}
        return {
            "ARS, and accuracy and macro-F1 over all items": [Column(METRICS[m], "all", m) for m in METRICS],
            "accuracy by strategy (in parentheses, on the sources of the same items)": [
                Column(heading, name, "accuracy") for name, heading in strategies.items()
            ],
        }
    return {
        "accuracy and macro-F1" + (" by slice" if suite.slices else ""): [
            Column(f"{name.title()} {METRICS[metric]}" if suite.slices else METRICS[metric], name, metric)
            for name in suite.slices or ("all",)
            for metric in ("accuracy", "macro_f1")
        ]
    }


def _table(suite: Suite, title: str, columns: list[Column], cells: list[Cell]) -> Table:
    found = {(cell.group.row, cell.group.setup.dataset, cell.slice, cell.metric): cell for cell in cells}
    datasets = [d for d in suite.datasets if any(cell.group.setup.dataset == d.name for cell in cells)]
    rows = list(dict.fromkeys(cell.group.row for cell in cells))
    label_headings = ["Model", "Encoder", "Recipe"][: 2 if len({recipe for *_, recipe in rows}) == 1 else 3]
    overall = [cell for cell in cells if (cell.slice, cell.metric) == ("all", "accuracy")]
    seeds = sorted({run.record.seed for cell in overall for run in cell.group.runs})
    notes = {id(cell.group): _notes(cell, seeds) for cell in overall}

    def text(row: tuple[str, str | None, str], dataset: str, column: Column) -> str:
        if (cell := found.get((row, dataset, column.slice, column.metric))) is None:
            return ABSENT
        shown = replace(cell, scores=cell.dev_scores, baseline=None) if column.on_dev else cell
        return _score(shown) + "!" * bool(notes[id(cell.group)])

    return Table(
        title=f"{suite.name}: {title}",
        caption=_caption(suite, overall, seeds),
        label_headings=label_headings,
        headings=[(dataset.name, column.heading) for dataset in datasets for column in columns],
        rows=[
            (
                [label or ABSENT for label in row[: len(label_headings)]],
                [text(row, d.name, column) for d in datasets for column in columns],
            )
            for row in rows
        ],
        notes=[
            *(f"! {_where(cell.group)}: {'; '.join(said)}." for cell in overall if (said := notes[id(cell.group)])),
            *_cut_notes(cell.group for cell in overall),
            *(dataset.caveat for dataset in datasets if dataset.caveat),
        ],
    )


def _score(cell: Cell) -> str:
    if cell.mean is None:
        return ABSENT if cell.group.runs else "failed"
    text = f"{cell.mean:.2f}" if cell.std is None else f"{cell.mean:.2f} ± {cell.std:.2f}"
    if cell.diff is not None:
        text += f" [{cell.diff:+.2f}]"
    return f"{text} ({statistics.fmean(cell.source_scores):.2f})" if cell.source_scores else text


def _caption(suite: Suite, cells: list[Cell], seeds: list[int]) -> str:
    setups = [cell.group.setup for cell in cells]
    parsers = _listed("the data's own" if s.parser == "file" else s.parser for s in setups if s.parser)
    spread = f"Mean ± standard deviation over seeds {_listed(seeds)}" if len(seeds) > 1 else f"Seed {_listed(seeds)}"
    selections = " or ".join(dict.fromkeys(SELECTIONS[cell.selection] for cell in cells))
    if cells[0].selection == "test":
        counts = sorted({len(run.record.curve) for cell in cells for run in cell.group.runs})
        selections += f" (best of {_listed(counts)} evaluations)"
    parts = [
        f"{spread if seeds else 'No seed finished'}, in percent; {selections}",
        *(["In square brackets, the difference from the full model"] if any(cell.baseline for cell in cells) else []),
        f"Data variant: {_listed(setup.variant for setup in setups)}",
        f"Recipe: {_listed(setup.recipe for setup in setups)}",
        *([f"Parses: {parsers}"] if parsers else []),
    ]
    return ". ".join(parts) + "."


def _notes(cell: Cell, seeds: list[int]) -> list[str]:
    """Why a cell's number should not be taken as it stands."""
    group = cell.group
    tried = {run.record.seed for run in group.runs} | {failure.seed for failure in group.failures}
    notes = [f"seed {failure.seed} failed ({failure.error})" for failure in group.failures]
    if missing := [seed for seed in seeds if seed not in tried]:
        notes.append(f"no run of seed {_listed(missing)}")
    if collapsed := [run.record.seed for run in group.runs if run.collapsed]:
        notes.append(f"one class predicted for every item by seed {_listed(collapsed)}")
    if "mixed-precision" in cell.flags:
        notes.append("seeds differ in precision")
    if cell.selection == "last":
        notes.append(SELECTIONS["last"])
    return notes


def _cut_notes(groups: Iterable[Group]) -> Iterable[str]:
    notes = [
        f"{record.dataset} on {record.encoder}: items cut to {record.settings['max_length']} positions: {cut}."
        for record in (group.runs[0].record for group in groups if group.runs and group.setup.encoder)
        if (cut := ", ".join(f"{count} in {split}" for split, count in record.n_cut.items() if count))
    ]
    return dict.fromkeys(notes)


def _where(group: Group) -> str:
    encoder = f" on {group.setup.encoder}" if group.setup.encoder else ""
    return f"{group.label}{encoder}, {group.setup.dataset}"


def _listed(values: Iterable[object]) -> str:
    return ", ".join(dict.fromkeys(map(str, values)))
