"""A table -> booktabs floats that fit the page of a two-column paper."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise

from absa_bench.render.sheet import Entry, Row, Table

PAGE_LINES = 44  # leaves room for the caption
# In points: a column and a page of the usual two-column styles, the gap between a table's columns, and a character.
COLUMN_WIDTH, PAGE_WIDTH, GAP = 219, 455, 6
CHARACTER, SMALL_CHARACTER = 4.7, 3.9
LEEWAY = 1.15  # a table that is a little too wide for a column is scaled down to it
ESCAPES = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
ESCAPES |= {"|": r"\textbar{}", "<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}"}
ESCAPES |= {character: "\\" + character for character in "&%$#_{}"}
EMPHASES = ("%s", r"\textbf{%s}", r"\underline{%s}")  # by rank
LONG_LABEL = 60  # characters, beyond which a column wraps


def as_latex(tables: list[Table], label: str) -> str:
    """The floats get the labels tab:LABEL, tab:LABEL-2 and so on."""
    key = "".join(character if character.isascii() and character.isalnum() else "-" for character in label)
    floats = []
    for number, page in enumerate((page for table in tables for page in _pages(_narrowed(table))), 1):
        floats.append(_as_float(page, f"tab:{key}" if number == 1 else f"tab:{key}-{number}"))
    return "% Needs \\usepackage{booktabs,graphicx}.\n" + "\n\n".join(floats)


def escape(text: str) -> str:
    return text.translate(str.maketrans(ESCAPES))


def _width(table: Table) -> float:
    """An estimate, in points."""
    width = 0.0
    for labels in zip(table.label_headings, *(row.labels for row in table.rows), strict=True):
        width += CHARACTER * min(max(map(len, labels)), LONG_LABEL) + GAP
    for index, (_, heading) in enumerate(table.headings):
        entries = [row.entries[index] for row in table.rows]
        first_lines = [
            CHARACTER * len(each.text) + SMALL_CHARACTER * len(each.after.replace(" ", "")) for each in entries
        ]
        below = [SMALL_CHARACTER * len(line) for each in entries for line in each.below]
        width += max([CHARACTER * len(heading), *first_lines, *below]) + GAP
    return width


def _narrowed(table: Table) -> Table:
    """A table too wide for the page puts each spread under its mean, rather than shrink."""
    if _width(table) <= PAGE_WIDTH:
        return table
    return replace(table, rows=[row._replace(entries=[*map(_stacked, row.entries)]) for row in table.rows])


def _stacked(entry: Entry) -> Entry:
    if "±" not in entry.after:
        return entry._replace(below=("", *entry.below))
    return entry._replace(after="", below=(_tight(entry.after), *entry.below))


def _pages(table: Table) -> list[Table]:
    """A float cannot break across pages, so a long table becomes several."""
    parts: list[list[Row]] = [[]]
    for row in table.rows:
        if sum(len(list(_lines(each))) for each in (*parts[-1], row)) > PAGE_LINES:
            parts.append([])
        parts[-1].append(row)
    rest = Table(
        f"{table.title}, continued", "", table.label_headings, table.headings, [], prose_columns=table.prose_columns
    )
    return [replace(rest if index else table, rows=rows) for index, rows in enumerate(parts)]


def _as_float(table: Table, label: str) -> str:
    environment = "table" if _width(table) <= LEEWAY * COLUMN_WIDTH else "table*"
    lines = [rf"\begin{{{environment}}}[tp]"]
    if table.facts:
        lines.append("% " + " ".join(table.facts_line.split()))
    lines.append(r"\centering\small\setlength{\tabcolsep}{3pt}")
    if table.rows:
        lines += _tabular(table)
    if notes := [*table.summary, *table.notes, *table.commands]:
        lines.append(rf"\par\smallskip\parbox{{\linewidth}}{{\scriptsize {escape(' '.join(notes))}}}")
    lines += [
        rf"\caption{{{escape(table.sentences(with_title=True))}}}",
        rf"\label{{{label}}}",
        rf"\end{{{environment}}}",
    ]
    return "\n".join(lines)


def _tabular(table: Table) -> list[str]:
    columns = ""
    for index in range(len(table.label_headings)):
        columns += r"p{0.4\linewidth}" if any(len(row.labels[index]) > LONG_LABEL for row in table.rows) else "l"
    columns += "".join("l" if table.is_prose(index) else "c" for index in range(len(table.headings)))
    body = [_line(cells) for cells in _lines(table.rows[0])]
    for above, row in pairwise(table.rows):
        if above.block != row.block:
            body.append(r"\midrule")
        body += [_line(cells) for cells in _lines(row)]
    return [
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        *_top_headings(table),
        _line([*map(escape, table.label_headings), *(escape(below) for _, below in table.headings)]),
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}}",
    ]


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
        texts = [entry.below[depth] if depth < len(entry.below) else "" for entry in row.entries]
        if any(texts):
            yield [*("" for _ in row.labels), *map(_small, texts)]


def _first(entry: Entry) -> str:
    return EMPHASES[entry.rank] % _signed(entry.text) + _small(_tight(entry.after))


def _tight(spread: str) -> str:
    return spread.replace(" ± ", "±")


def _small(text: str) -> str:
    return rf"{{\scriptsize {_signed(text)}}}" if text else ""


def _signed(text: str) -> str:
    """A hyphen before a number is a minus."""
    pairs = pairwise(text + " ")
    return "".join("$-$" if character == "-" and after.isdigit() else escape(character) for character, after in pairs)


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"
