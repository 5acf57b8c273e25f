"""Tables -> terminal text, Markdown or LaTeX; records -> JSON or CSV."""

import json
import re
import textwrap
from typing import Any

import pandas as pd
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text
from tabulate import tabulate

from absa_bench.report.layout import Table

GAP = 2  # between terminal columns
LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
LATEX |= {"|": r"\textbar{}", "<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}"}
LATEX |= {character: "\\" + character for character in "&%$#_{}"}


def as_text(tables: list[Table], form: str, width: int) -> str:
    if form == "terminal":
        return "\n\n\n".join(terminal(table, width) for table in tables)
    return "\n\n".join(map(markdown if form == "markdown" else latex, tables))


def as_data(records: list[dict[str, Any]], form: str) -> str:
    return json.dumps(records, indent=1, ensure_ascii=False) if form == "json" else as_csv(records)


def terminal(table: Table, width: int) -> str:
    """A table too wide for the terminal continues below, so that no number is cut."""
    labels = [
        max(map(cell_len, column)) for column in zip(table.label_headings, *(r for r, _ in table.rows), strict=True)
    ]
    labels = [min(size, width // 3) for size in labels]  # longer labels wrap
    widths = [
        max(map(cell_len, [*heading, *(s[i] for _, s in table.rows)])) for i, heading in enumerate(table.headings)
    ]
    label_width = sum(labels) + GAP * (len(labels) - 1)
    console = Console(width=max(width, label_width + GAP + max(widths)), color_system=None)
    with console.capture() as captured:
        for panel in _panels(table, widths, width - label_width):
            grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
            for heading, size in zip(table.label_headings, labels, strict=True):
                grid.add_column(heading, max_width=size, overflow="fold")
            for index in panel:
                grid.add_column(Text("\n".join(table.headings[index])), justify="right", no_wrap=True)
            for row, scores in table.rows:
                grid.add_row(*map(Text, [*row, *(scores[index] for index in panel)]))
            console.print(grid, "")
    body = "\n".join(line.rstrip() for line in captured.get().splitlines())
    below = (textwrap.fill(text, width, break_on_hyphens=False) for text in (table.caption, *table.notes))
    return "\n".join([textwrap.fill(table.title, width), "", body, *below])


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

    headings = [*table.label_headings, *(" ".join(heading) for heading in table.headings)]
    body = tabulate(
        [[escape(text) for text in (*labels, *scores)] for labels, scores in table.rows],
        [escape(heading) for heading in headings],
        tablefmt="pipe",
        disable_numparse=True,  # else 85.10 prints as 85.1
        colalign=["left"] * len(table.label_headings) + ["right"] * len(table.headings),
    )
    return "\n\n".join([f"**{escape(table.title)}**", body, *map(escape, [table.caption, *table.notes])])


def latex(table: Table) -> str:
    def escape(text: str) -> str:
        return text.translate(str.maketrans(LATEX))

    headings = [*(("", heading) for heading in table.label_headings), *table.headings]
    frame = pd.DataFrame(
        [[escape(text) for text in (*labels, *scores)] for labels, scores in table.rows],
        columns=pd.MultiIndex.from_tuples([(escape(top), escape(below)) for top, below in headings]),
    )
    prose = [any(len(labels[i]) > 60 for labels, _ in table.rows) for i in range(len(table.label_headings))]
    body = frame.style.hide(axis="index").to_latex(
        hrules=True,
        multicol_align="c",
        column_format="".join(r"p{0.4\linewidth}" if long else "l" for long in prose) + "r" * len(table.headings),
    )
    caption = escape(" ".join([f"{table.title}.", table.caption, *table.notes]))
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs,graphicx}.",
            r"\begin{table*}[t]",
            r"\centering\small",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            body.strip() + "}",
            rf"\caption{{{caption}}}",
            r"\end{table*}",
        ]
    )


def as_csv(records: list[dict[str, Any]]) -> str:
    def flat(value: Any) -> Any:
        if isinstance(value, dict):
            value = [f"{key}={item}" for key, item in value.items()]
        if isinstance(value, list):
            return " ".join(map(str, value))
        is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@"))
        return "'" + value if is_formula else value  # a spreadsheet would run it

    records = [{key: flat(value) for key, value in record.items()} for record in records]
    return pd.DataFrame(records, dtype=object).to_csv(index=False, lineterminator="\n").rstrip("\n")
