"""Cells -> tables, laid out as in the papers: models down, data sets across, grouped by encoder."""

import statistics
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from absa_bench.report import captions
from absa_bench.report.rows import Group, grouped
from absa_bench.report.scores import Cell
from absa_bench.report.sheet import ABSENT, METRICS, Entry, Row, Table, interval_text, p_text, with_spread
from absa_bench.spec import Suite
from absa_bench.stats.inference import ALPHA
from absa_bench.suites.published import Published

STRATEGIES = {"revtgt": "RevTgt", "revnon": "RevNon", "adddiff": "AddDiff"}


class Column(NamedTuple):
    heading: str
    slice: str
    metric: str
    on_dev: bool = False


def suite_columns(suite: Suite) -> dict[str, list[Column]]:
    """The tables of a suite, by title."""
    if suite.split == "arts":
        strategies = {"source": "Source", **STRATEGIES}
        return {
            "ARS, and accuracy and macro-F1 over all items": [Column(METRICS[m], "all", m) for m in METRICS],
            "accuracy by strategy": [Column(heading, name, "accuracy") for name, heading in strategies.items()],
        }
    return {
        "accuracy and macro-F1" + (" by slice" if suite.slices else ""): [
            Column(f"{name.title()} {METRICS[metric]}" if suite.slices else METRICS[metric], name, metric)
            for name in suite.slices or ("all",)
            for metric in ("accuracy", "macro_f1")
        ]
    }


def headline(suite: Suite, cells: list[Cell]) -> list[tuple[Column, Cell]]:
    """The cells of the suite's first table."""
    columns = next(iter(suite_columns(suite).values()))
    return [(c, cell) for cell in cells for c in columns if (c.slice, c.metric) == (cell.slice, cell.metric)]


def lay_out(
    suite: Suite, cells: list[Cell], intervals: bool, figures: list[Published], notes: list[str]
) -> list[Table]:
    # Whoever compares settings needs dev scores to choose by.
    settings = {(cell.group.setup.model, *cell.group.setup.changes.items()) for cell in cells}
    is_sweep = len(settings) > len({model for model, *_ in settings})
    dev = [Column("Dev Acc", "all", "accuracy", on_dev=True)] if is_sweep else []
    tables = []
    for title, columns in suite_columns(suite).items():
        tables.append(_scores(Grid(suite, dev + columns, cells), title, intervals, figures, notes))
        grid = Grid(suite, columns, [cell for cell in cells if cell.comparison])
        if any(cell.comparison and cell.comparison.estimate for cell in grid.shown):
            tables.append(_differences(grid, title))
    return tables


@dataclass
class Grid:
    suite: Suite
    columns: list[Column]
    cells: list[Cell]

    def __post_init__(self) -> None:
        present = {cell.group.setup.dataset for cell in self.cells}
        self.datasets = [dataset for dataset in self.suite.datasets if dataset.name in present]
        self.places = [(dataset.name, column) for dataset in self.datasets for column in self.columns]
        self.headings = [(dataset, column.heading) for dataset, column in self.places]
        self.rows = [own[0].group for own in grouped(self.cells, lambda cell: cell.group.row)]
        recipes = {group.setup.recipe for group in self.rows if not group.setup.imported}
        self.label_headings = ["Model", "Encoder", "Recipe"][: 3 if len(recipes) > 1 else 2]
        found = {(cell.group.row, *cell.place): cell for cell in self.cells}
        self.by_row = [
            [found.get((group.row, dataset, column.slice, column.metric)) for dataset, column in self.places]
            for group in self.rows
        ]
        self.shown = list(dict.fromkeys(cell for own in self.by_row for cell in own if cell))

    def fill(self, entry: Callable[[Cell, Column], Entry]) -> list[Row]:
        rows = []
        for group, cells in zip(self.rows, self.by_row, strict=True):
            pairs = zip(cells, self.places, strict=True)
            entries = [entry(cell, column) if cell else Entry(ABSENT) for cell, (_, column) in pairs]
            labels = [group.label, "(imported)" if group.setup.imported else group.setup.encoder or ABSENT]
            rows.append(Row([*labels, group.setup.recipe][: len(self.label_headings)], entries, group.row[1:]))
        return rows


def _scores(grid: Grid, title: str, intervals: bool, figures: list[Published], notes: list[str]) -> Table:
    def entry(cell: Cell, column: Column) -> Entry:
        shown = replace(cell, scores=cell.dev_scores) if column.on_dev else cell
        mark = "!" * bool(captions.warnings(cell))
        if shown.mean is None:
            return Entry(ABSENT if cell.group.runs else "failed", mark)
        below = (
            interval_text(cell.interval) * intervals,
            f"from {statistics.fmean(cell.source_scores):.2f}" if cell.source_scores else "",
            "" if cell.selection_gain is None else f"vs dev {cell.selection_gain:+.2f}",
            f"({_gain(cell)})" if cell.comparison else "",
        )
        text, spread, *_ = with_spread(shown.mean, shown.std)
        return Entry(text, spread + mark, () if column.on_dev else below)

    rows = grid.fill(entry)
    emphasis = _rank(rows, grid.rows)
    quoted, quoted_notes = _published_rows(grid, figures)
    return Table(
        f"{grid.suite.name}: {title}",
        captions.of_scores(grid.shown, intervals),
        grid.label_headings,
        grid.headings,
        rows + quoted,
        [*captions.notes(grid.shown, intervals), *notes, *(d.caveat for d in grid.datasets if d.caveat), *quoted_notes],
        emphasis=emphasis,
    )


def _differences(grid: Grid, title: str) -> Table:
    def entry(cell: Cell, _: Column) -> Entry:
        mark = "!" * any(map(captions.warnings, captions.with_baselines([cell])))
        if not (cell.comparison and (estimate := cell.comparison.estimate)):
            return Entry(_gain(cell), mark, ("no test",))
        tests = f"p {p_text(estimate.p)}", f"Holm {p_text(cell.comparison.p_holm)}"
        return Entry(_gain(cell), mark, (interval_text(estimate.interval(), "+"), *tests))

    return Table(
        f"{grid.suite.name}: differences in {title}",
        captions.of_differences(grid.shown),
        grid.label_headings,
        grid.headings,
        grid.fill(entry),
        captions.notes(captions.with_baselines(grid.shown)),
    )


def _gain(cell: Cell) -> str:
    assert cell.comparison
    p = cell.comparison.p_holm
    return f"{cell.comparison.diff:+z.2f}" + "*" * (p is not None and p < ALPHA)


def _rank(rows: list[Row], groups: list[Group]) -> str:
    """Marks the best two of each column, as printed, and says among which rows. Trials do not race whole runs."""
    by_encoder = sum(size > 1 for size in Counter(row.block for row in rows).values()) > 1
    pairs = zip(rows, groups, strict=True)
    for rivals in grouped(pairs, lambda pair: (by_encoder and pair[0].block, pair[1].setup.limit)):
        for index in range(len(rows[0].entries)):
            scored = [row.entries for row, _ in rivals if row.entries[index].text[0].isdigit()]
            best = sorted({entries[index].text for entries in scored}, key=float, reverse=True)[:2]
            for entries in scored:
                if len(scored) > 1 and entries[index].text in best:
                    entries[index] = entries[index]._replace(rank=1 + best.index(entries[index].text))
    ranked = any(entry.rank for row in rows for entry in row.entries)
    return f"The best mean{' of each group' * by_encoder} is bold, and the second underlined." * ranked


def _published_rows(grid: Grid, figures: list[Published]) -> tuple[list[Row], list[str]]:
    places = [None if column.on_dev else (dataset, column.slice, column.metric) for dataset, column in grid.places]
    figures = [figure for figure in figures if (figure.dataset, figure.slice, figure.metric) in places]
    doubts = list(dict.fromkeys(doubt for figure in figures for doubt in figure.doubts))
    rows = []
    for own in grouped(figures, lambda figure: (figure.source, figure.name, figure.encoder)):
        entries = [Entry(ABSENT)] * len(places)
        for figure in own:
            text, spread, *_ = with_spread(figure.value, figure.std)
            marks = "".join(f" ({chr(ord('a') + doubts.index(doubt))})" for doubt in figure.doubts)
            entries[places.index((figure.dataset, figure.slice, figure.metric))] = Entry(text, spread + marks)
        labels = [f"{own[0].name} [{own[0].source}]", own[0].encoder or ABSENT, "published"]
        rows.append(Row(labels[: len(grid.label_headings)], entries, own[0].source))
    notes = [f"({chr(ord('a') + index)}) {doubt}." for index, doubt in enumerate(doubts)]
    return rows, [captions.quoting(figures), *notes] if figures else []
