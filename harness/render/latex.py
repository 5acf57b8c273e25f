"""A table -> booktabs floats that fit the page of a two-column paper."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise

from absa_bench.render.sheet import Entry, Row, Table

PAGE_LINES = 36  # leaves room for the caption
ESCAPES = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
ESCAPES |= {"|": r"\textbar{}", "<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}"}
ESCAPES |= {character: "\\" + character for character in "&%$#_{}"}


def escape(text: str) -> str:
    return text.translate(str.maketrans(ESCAPES))


def pages(table: Table) -> list[Table]:
    """A float cannot break across pages, so a long table becomes several."""
    parts: list[list[Row]] = [[]]
    for row in table.rows:
        if sum(len(list(_lines(each))) for each in (*parts[-1], row)) > PAGE_LINES:
            parts.append([])
        parts[-1].append(row)
    rest = replace(table, title=f"{table.title}, continued", caption="", notes=(), commands=(), emphasis="")
    return [replace(rest if index else table, rows=rows) for index, rows in enumerate(parts)]


def as_float(table: Table) -> str:
    labels = len(table.label_headings)
    prose = [any(len(row.labels[index]) > 60 for row in table.rows) for index in range(labels)]
    columns = "".join(r"p{0.4\linewidth}" if long else "l" for long in prose) + "c" * len(table.headings)
    body = [_line(cells) for cells in _lines(table.rows[0])] if table.rows else []
    for above, row in pairwise(table.rows):
        if above.block != row.block:
            body.append(r"\midrule")
        body += [_line(cells) for cells in _lines(row)]
    caption = " ".join(
        filter(None, [table.title.rstrip(".") + ".", table.caption, table.emphasis, *table.notes, *table.commands])
    )
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs,graphicx}.",
            r"\begin{table*}[tp]",
            r"\centering\small\setlength{\tabcolsep}{3pt}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            *_top_headings(table),
            _line([*map(escape, table.label_headings), *(escape(below) for _, below in table.headings)]),
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}}",
            rf"\caption{{{escape(caption)}}}",
            r"\end{table*}",
        ]
    )


def _top_headings(table: Table) -> list[str]:
    cells = ["" for _ in table.label_headings]
    rules, last = "", len(cells)
    for top, columns in groupby(top for top, _ in table.headings):
        span = len(list(columns))
        cells.append(rf"\multicolumn{{{span}}}{{c}}{{{escape(top)}}}")
        if top:
            rules += rf"\cmidrule(lr){{{last + 1}-{last + span}}}"
        last += span
    return [_line(cells), rules] if rules else []


def _lines(row: Row) -> Iterator[list[str]]:
    yield [*map(escape, row.labels), *map(_first, row.entries)]
    for depth in range(max(len(entry.below) for entry in row.entries)):
        texts = ["".join(entry.below[depth : depth + 1]) for entry in row.entries]
        if any(texts):
            yield [""] * len(row.labels) + [_small(text) for text in texts]


def _first(entry: Entry) -> str:
    text = ("%s", r"\textbf{%s}", r"\underline{%s}")[entry.rank] % _signed(entry.text)
    return text + _small(entry.after.replace(" ± ", "±"))


def _small(text: str) -> str:
    return rf"{{\scriptsize {_signed(text)}}}" if text else ""


def _signed(text: str) -> str:
    """A hyphen before a number is a minus."""
    return "".join("$-$" if pair[0] == "-" and pair[1].isdigit() else escape(pair[0]) for pair in pairwise(text + " "))


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"
