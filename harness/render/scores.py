"""A suite's cells -> its tables of scores, and of differences from a baseline."""

import statistics
from collections import Counter
from string import ascii_lowercase

from absa_bench.analysis.cells import Cell, Comparison, with_baselines
from absa_bench.analysis.doubts import doubts
from absa_bench.analysis.rows import grouped
from absa_bench.analysis.table import SuiteScores
from absa_bench.render import captions
from absa_bench.render.layout import Column, Layout, lay_out
from absa_bench.render.notes import notes_on
from absa_bench.render.sheet import ABSENT, Entry, Row, Table, interval_text, p_text, with_spread
from absa_bench.spec import Section
from absa_bench.suites.published import Published

Ranks = dict[tuple[int, int], int]  # by row and column: 1 for the best mean, 2 for the second


def score_tables(scores: list[SuiteScores], intervals: bool) -> list[Table]:
    tables = []
    for each in scores:
        for section in each.suite.sections:
            tables.append(_scores(each, section, intervals))
            compared = lay_out(each.suite, section, [cell for cell in each.cells if cell.comparison])
            if any(cell.comparison and cell.comparison.estimate for cell in compared.shown):
                tables.append(_differences(compared, f"{each.suite.name}: differences in {section.title}"))
    return tables


def signed(comparison: Comparison) -> str:
    return f"{comparison.diff:+z.2f}*" if comparison.is_significant else f"{comparison.diff:+z.2f}"


def _scores(scores: SuiteScores, section: Section, intervals: bool) -> Table:
    layout = lay_out(scores.suite, section, scores.cells, with_dev=_is_sweep(scores.cells))
    ranks, emphasis = _ranks(layout)
    rows = []
    for row_index, (group, cells) in enumerate(zip(layout.rows, layout.cells, strict=True)):
        entries = [
            _score_entry(cell, column, intervals)._replace(rank=ranks.get((row_index, index), 0))
            for index, (cell, column) in enumerate(zip(cells, layout.columns, strict=True))
        ]
        rows.append(Row(layout.labels_of(group), entries, block=group.row[1:]))
    published_rows, published_notes = _published_rows(layout, scores.published)
    shown_datasets = {column.place.dataset for column in layout.columns}
    caveats = [
        each.caveat for each in scores.suite.datasets if each.caveat and scores.suite.name_of(each) in shown_datasets
    ]
    return Table(
        title=f"{scores.suite.name}: {section.title}",
        caption=captions.of_scores(layout.shown, intervals),
        label_headings=layout.label_headings,
        headings=layout.headings,
        rows=rows + published_rows,
        notes=[*notes_on(layout.shown, intervals), *scores.notes, *caveats, *published_notes],
        emphasis=emphasis,
    )


def _is_sweep(cells: list[Cell]) -> bool:
    """Whether some model has rows that differ in a setting. Whoever compares those needs dev scores to choose by."""
    settings = {(cell.experiment.model, str(cell.experiment.changes)) for cell in cells}
    return len(settings) > len({model for model, _ in settings}) and any(cell.dev_scores for cell in cells)


def _shown_scores(cell: Cell, column: Column) -> list[float]:
    return cell.dev_scores if column.on_dev else cell.scores


def _score_entry(cell: Cell | None, column: Column, intervals: bool) -> Entry:
    if cell is None:
        return Entry(ABSENT)
    mark = "!" if doubts(cell) else ""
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
    return ranks, f"The best mean{' of each group' if by_block else ''} is bold, and the second underlined."


def _differences(layout: Layout, title: str) -> Table:
    rows = [
        Row(layout.labels_of(group), [_difference_entry(cell) for cell in cells], block=group.row[1:])
        for group, cells in zip(layout.rows, layout.cells, strict=True)
    ]
    caption, notes = captions.of_differences(layout.shown), notes_on(with_baselines(layout.shown))
    return Table(title, caption, layout.label_headings, layout.headings, rows, notes)


def _difference_entry(cell: Cell | None) -> Entry:
    if cell is None or cell.comparison is None:
        return Entry(ABSENT)
    comparison, estimate = cell.comparison, cell.comparison.estimate
    mark = "!" if doubts(cell) or doubts(comparison.baseline) else ""
    if estimate is None:
        return Entry(signed(comparison), mark, ("no test",))
    below = interval_text(estimate.interval(), "+"), f"p {p_text(estimate.p)}", f"Holm {p_text(comparison.p_holm)}"
    return Entry(signed(comparison), mark, below)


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
        rows.append(Row(labels, in_order, block=first.source))
    return rows, [captions.of_published(figures), *(f"({letter}) {doubt}." for doubt, letter in letters.items())]
