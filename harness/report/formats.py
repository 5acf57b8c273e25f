"""Tables -> terminal text, Markdown or LaTeX; records -> JSON or CSV."""

import json
import re
import textwrap
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import pandas as pd
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text
from tabulate import tabulate

from absa_bench.report import latex
from absa_bench.report.sheet import Entry, Table

GAP = 2  # between terminal columns
DATA_FORMATS = ("json", "csv")


def as_text(tables: list[Table], form: str, width: int) -> str:
    """`styled` is the terminal's form with bold and underlining."""
    if form == "markdown":
        return "\n\n".join(map(markdown, tables))
    if form == "latex":
        return "\n\n".join(latex.as_float(page) for table in tables for page in latex.pages(table))
    return "\n\n\n".join(terminal(table, width, styled=form == "styled") for table in tables)


def as_data(records: list[dict[str, Any]], form: str) -> str:
    return json.dumps(records, indent=1, ensure_ascii=False, allow_nan=False) if form == "json" else as_csv(records)


def terminal(table: Table, width: int, styled: bool = False) -> str:
    """A table too wide for the terminal continues below, so that no number is cut."""
    columns = zip(table.label_headings, *(row.labels for row in table.rows), strict=True)
    labels = [min(max(map(cell_len, column)), width // 3) for column in columns]  # longer labels wrap
    cells = [[Text("\n").join(_lines(entry)) for entry in row.entries] for row in table.rows]
    widths = [
        max(map(cell_len, [*heading, *(line for row in cells for line in row[index].plain.splitlines())]))
        for index, heading in enumerate(table.headings)
    ]
    label_width = sum(labels) + GAP * (len(labels) - 1)
    ends = [above.block != below.block for above, below in pairwise(table.rows)] + [False]
    console = Console(width=max(width, label_width + GAP + max(widths)), color_system="standard" if styled else None)
    with console.capture() as captured:
        for panel in _panels(table, widths, width - label_width):
            grid = RichTable(
                box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0), header_style=""
            )
            for heading, size in zip(table.label_headings, labels, strict=True):
                grid.add_column(Text(heading), max_width=size, overflow="fold")
            for index in panel:
                grid.add_column(Text("\n".join(table.headings[index]).strip()), justify="right", no_wrap=True)
            for row, own, end in zip(table.rows, cells, ends, strict=False):
                grid.add_row(*map(Text, row.labels), *(own[index] for index in panel), end_section=end)
            console.print(grid, "")
    body = "\n".join(line.rstrip() for line in captured.get().splitlines())
    prose = filter(None, [f"{table.caption} {table.emphasis * styled}".strip(), *table.notes])
    below = (textwrap.fill(text, width, break_on_hyphens=False) for text in prose)
    return "\n".join([textwrap.fill(table.title, width), "", body, *below, *(f"  {line}" for line in table.commands)])


def _lines(entry: Entry) -> Iterator[Text]:
    yield Text.assemble((entry.text, ("", "bold", "underline")[entry.rank]), entry.after)
    yield from map(Text, filter(None, entry.below))


def _panels(table: Table, widths: list[int], room: int) -> list[list[int]]:
    """Column indices, keeping a data set's columns together where they fit."""

    def fits(indices: list[int]) -> bool:
        return sum(widths[index] + GAP for index in indices) <= room

    panels: list[list[int]] = [[]]
    for dataset in dict.fromkeys(dataset for dataset, _ in table.headings):
        own = [index for index, heading in enumerate(table.headings) if heading[0] == dataset]
        if not fits(panels[-1] + own):
            panels.append([])
        for index in own:
            if not fits([*panels[-1], index]):
                panels.append([])
            panels[-1].append(index)
    return [panel for panel in panels if panel]


def markdown(table: Table) -> str:
    def escape(text: str) -> str:
        return re.sub(r"([\\`*\[\]<>|&$~]|(?<!\w)_|_(?![^\W_]))", r"\\\1", text)

    def cell(entry: Entry) -> str:
        first = ("{}", "**{}**", "<ins>{}</ins>")[entry.rank].format(escape(entry.text)) + escape(entry.after)
        return " ".join([first, *map(escape, filter(None, entry.below))])

    headings = [*table.label_headings, *(" ".join(heading).strip() for heading in table.headings)]
    body = tabulate(
        [[*map(escape, row.labels), *map(cell, row.entries)] for row in table.rows],
        [escape(heading) for heading in headings],
        tablefmt="pipe",
        disable_numparse=True,  # else 85.10 prints as 85.1
        colalign=["left"] * len(table.label_headings) + ["right"] * len(table.headings),
    )
    prose = filter(None, [f"{table.caption} {table.emphasis}".strip(), *table.notes])
    return "\n\n".join([f"**{escape(table.title)}**", body, *map(escape, prose), *(f"    {c}" for c in table.commands)])


def as_csv(records: list[dict[str, Any]]) -> str:
    def flat(value: Any) -> Any:
        if isinstance(value, dict):
            value = [f"{key}={item}" for key, item in value.items()]
        if isinstance(value, list):
            value = " ".join(map(str, value))
        is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@"))
        return "'" + value if is_formula else value  # a spreadsheet would run it

    records = [{key: flat(value) for key, value in record.items()} for record in records]
    return pd.DataFrame(records, dtype=object).to_csv(index=False, lineterminator="\n").rstrip("\n")
