"""A table -> text for a terminal of a given width."""

import textwrap
from itertools import pairwise

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from absa_bench.render.sheet import Entry, Table

GAP = 2  # between columns
STYLES = ("", "bold", "underline")  # by rank


def as_terminal(table: Table, width: int, styled: bool = False) -> str:
    above = [table.title, *table.summary]
    lines = [*(textwrap.fill(text, width, break_on_hyphens=False) for text in above), ""]
    if table.rows:
        lines.append(_body(table, width, styled))
    lines += [textwrap.fill(text, width, break_on_hyphens=False) for text in table.paragraphs(with_emphasis=styled)]
    lines += [f"  {command}" for command in table.commands]
    return "\n".join(lines)


def _body(table: Table, width: int, styled: bool) -> str:
    """A table too wide for the terminal continues below, so that no number is cut. Long labels wrap."""
    label_columns = zip(table.label_headings, *(row.labels for row in table.rows), strict=True)
    label_widths = [min(max(map(cell_len, column)), width // 3) for column in label_columns]
    widths = [_column_width(table, index) for index in range(len(table.headings))]
    labels_width = sum(label_widths) + GAP * (len(label_widths) - 1)
    console = Console(width=max(width, labels_width + GAP + max(widths)), color_system="standard" if styled else None)
    with console.capture() as captured:
        for panel in _panels(table, widths, room=width - labels_width):
            console.print(_rich_table(table, label_widths, panel), "")
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def _rich_table(table: Table, label_widths: list[int], columns: list[int]) -> RichTable:
    grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0), header_style="")
    for heading, width in zip(table.label_headings, label_widths, strict=True):
        grid.add_column(Text(heading), max_width=width, overflow="fold")
    for index in columns:
        grid.add_column(Text("\n".join(table.headings[index]).strip()), justify="right", no_wrap=True)
    block_ends = {index for index, (above, below) in enumerate(pairwise(table.rows)) if above.block != below.block}
    for index, row in enumerate(table.rows):
        entries = [_text(row.entries[column]) for column in columns]
        grid.add_row(*map(Text, row.labels), *entries, end_section=index in block_ends)
    return grid


def _text(entry: Entry) -> Text:
    first = Text.assemble((entry.text, STYLES[entry.rank]), entry.after)
    return Text("\n").join([first, *map(Text, filter(None, entry.below))])


def _column_width(table: Table, index: int) -> int:
    lines = [line for row in table.rows for line in _text(row.entries[index]).plain.splitlines()]
    return max(map(cell_len, [*table.headings[index], *lines]))


def _panels(table: Table, widths: list[int], room: int) -> list[list[int]]:
    """Column indices, keeping a data set's columns together where they fit."""

    def fits(indices: list[int]) -> bool:
        return sum(widths[index] + GAP for index in indices) <= room

    panels: list[list[int]] = [[]]
    for dataset in dict.fromkeys(dataset for dataset, _ in table.headings):
        columns = [index for index, heading in enumerate(table.headings) if heading[0] == dataset]
        if not fits(panels[-1] + columns):
            panels.append([])
        for index in columns:
            if not fits([*panels[-1], index]):
                panels.append([])
            panels[-1].append(index)
    return [panel for panel in panels if panel]
