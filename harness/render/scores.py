"""A suite's cells -> its tables: the scores, their differences from a baseline, and the costs."""

import statistics
from collections import Counter
from dataclasses import replace
from string import ascii_lowercase
from typing import Literal

from absa_bench.analysis.cells import Cell, with_baselines
from absa_bench.analysis.doubts import faults
from absa_bench.analysis.rows import grouped
from absa_bench.analysis.table import SuiteScores, View
from absa_bench.render import captions, differences
from absa_bench.render.costs import cost_table
from absa_bench.render.differences import signed
from absa_bench.render.layout import Column, Layout, lay_out, subject_of, title_of
from absa_bench.render.names import Names
from absa_bench.render.notes import facts_on, notes_on
from absa_bench.render.sheet import ABSENT, Entry, Row, Table, interval_text, with_spread
from absa_bench.spec import Section
from absa_bench.suites.published import Published

# `first release` is the layout of version 0.1, by which the tables that it wrote are checked.
Style = Literal["terminal", "page", "first release"]
Ranks = dict[tuple[int, int], int]  # by row and column: 1 for the best mean, 2 for the second
MARK_EXPLAINED = "! marks a cell with a fault, which is named under an earlier table."


def score_tables(scores: list[SuiteScores], view: View, names: Names, style: Style) -> list[Table]:
    tables = []
    for each in scores:
        for section in view.sections_of(each.suite):
            tables.append(_scores(each, section, view, names, style))
            tables += _differences(each, section, names, style)
        if view.costs:
            tables.append(cost_table(each, names))
    return _each_note_once(tables)


def _scores(scores: SuiteScores, section: Section, view: View, names: Names, style: Style) -> Table:
    suite, cells = scores.suite, scores.cells
    with_dev = _is_sweep(cells)
    if style != "first release":
        is_choice_open = not (view.best_on_dev or view.own_ablations)
        with_dev = with_dev and is_choice_open and any(cell.dev_scores for cell in cells)
    layout = lay_out(suite, section, cells, names, with_dev, with_encoder=bool(scores.published))
    ranks, emphasis = _ranks(layout)
    rows = []
    for row_index, (group, of_row) in enumerate(zip(layout.rows, layout.cells, strict=True)):
        entries = [
            _score_entry(cell, column, view.intervals)._replace(rank=ranks.get((row_index, index), 0))
            for index, (cell, column) in enumerate(zip(of_row, layout.columns, strict=True))
        ]
        rows.append(Row(layout.labels_of(group), entries, block=group.row[1:]))
    published_rows, published_notes = _published_rows(layout, scores.published)
    shown = {column.place.dataset for column in layout.columns}
    caveats = [dataset.caveat for dataset in suite.datasets if dataset.caveat and suite.name_of(dataset) in shown]
    return Table(
        title=title_of(suite, subject_of(section), names),
        caption=captions.protocol(layout.shown, names),
        label_headings=layout.label_headings,
        headings=layout.headings,
        rows=rows + published_rows,
        notes=[*notes_on(layout.shown, names), *scores.notes, *caveats, *published_notes],
        emphasis=emphasis,
        marks=captions.score_marks(layout.shown, names, view.intervals),
        facts=facts_on(layout.shown, names, view.intervals),
    )


def _differences(scores: SuiteScores, section: Section, names: Names, style: Style) -> list[Table]:
    """None if nothing was tested."""
    layout = lay_out(scores.suite, section, [cell for cell in scores.cells if cell.comparison], names)
    comparisons = [cell.comparison for cell in layout.shown if cell.comparison]
    is_current = style != "first release"
    if not any(each.estimate or (each.of_two_runs and is_current) for each in comparisons):
        return []
    title = title_of(scores.suite, f"differences in {subject_of(section)}", names)
    table = differences.as_list(layout, title) if style == "page" else differences.as_grid(layout, title, is_current)
    return [replace(table, notes=notes_on(with_baselines(layout.shown), names), optional=True)]


def _each_note_once(tables: list[Table]) -> list[Table]:
    said: set[str] = set()
    shortened = []
    for table in tables:
        notes = [note for note in table.notes if note not in said]
        if any(note.startswith("!") and note in said for note in table.notes):
            notes.append(MARK_EXPLAINED)
        shortened.append(replace(table, notes=notes, facts=[fact for fact in table.facts if fact not in said]))
        said |= {*table.notes, *table.facts}
    return shortened


def _is_sweep(cells: list[Cell]) -> bool:
    """Whether some model has rows that differ in a setting. Whoever compares those needs dev scores to choose by."""
    settings = {(cell.experiment.model, str(cell.experiment.changes)) for cell in cells}
    return len(settings) > len({model for model, _ in settings})


def _shown_scores(cell: Cell, column: Column) -> list[float]:
    return cell.dev_scores if column.on_dev else cell.scores


def _score_entry(cell: Cell | None, column: Column, intervals: bool) -> Entry:
    if cell is None:
        return Entry(ABSENT)
    mark = "!" if faults(cell) else ""
    scores = _shown_scores(cell, column)
    if not scores:
        return Entry(ABSENT if cell.group.runs else "failed", mark)
    entry = with_spread(statistics.fmean(scores), statistics.stdev(scores) if len(scores) > 1 else None)
    below = (
        interval_text(cell.interval) if intervals else "",
        f"from {statistics.fmean(cell.source_scores):.2f}" if cell.source_scores else "",
        "" if cell.selection_gain is None else f"vs dev {cell.selection_gain:+.2f}",
        f"({signed(cell.comparison)})" if cell.comparison else "",
    )
    return Entry(entry.text, entry.after + mark, () if column.on_dev else below)


def _ranks(layout: Layout) -> tuple[Ranks, str]:
    """And a sentence that says among which rows. Trials on a few items are not ranked against whole runs."""
    blocks = [group.row[1:] for group in layout.rows]  # encoder and recipe
    by_block = sum(size > 1 for size in Counter(blocks).values()) > 1

    def field_of(row: int) -> object:
        return blocks[row] if by_block else None, layout.rows[row].experiment.limit

    ranks: Ranks = {}
    for rivals in grouped(range(len(layout.rows)), field_of):
        for index, column in enumerate(layout.columns):
            means = {}
            for row in rivals:
                if (cell := layout.cells[row][index]) and (scores := _shown_scores(cell, column)):
                    means[row] = round(statistics.fmean(scores), 2)  # means that print alike are a tie
            best = sorted(set(means.values()), reverse=True)[:2] if len(means) > 1 else []
            ranks |= {(row, index): 1 + best.index(mean) for row, mean in means.items() if mean in best}
    if not ranks:
        return ranks, ""
    return ranks, f"the best mean{' of each group' if by_block else ''} is bold, and the second underlined"


def _published_rows(layout: Layout, figures: list[Published]) -> tuple[list[Row], list[str]]:
    """And their notes. Each doubt about a figure gets a letter."""
    places = [column.place for column in layout.columns if not column.on_dev]
    figures = [figure for figure in figures if figure.place in places]
    if not figures:
        return [], []
    letters = dict(
        zip(dict.fromkeys(doubt for figure in figures for doubt in figure.doubts), ascii_lowercase, strict=False)
    )
    rows = []
    for of_row in grouped(figures, lambda figure: (figure.source, figure.name, figure.encoder)):
        entries = {}
        for figure in of_row:
            entry = with_spread(figure.value, figure.std)
            marks = "".join(f" ({letters[doubt]})" for doubt in figure.doubts)
            entries[figure.place] = Entry(entry.text, entry.after + marks)
        first = of_row[0]
        labels = layout.labels(f"{first.name} [{first.source}]", first.encoder, "published")
        in_order = [Entry(ABSENT) if each.on_dev else entries.get(each.place, Entry(ABSENT)) for each in layout.columns]
        rows.append(Row(labels, in_order, block=first.source, optional=True))
    return rows, [captions.of_published(figures), *(f"({letter}) {doubt}." for doubt, letter in letters.items())]
