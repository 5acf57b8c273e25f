"""A table that is kept in a user's file -> the cells that no longer follow from the runs."""

import html
import re
from collections.abc import Iterator
from itertools import zip_longest

import regex

from absa_bench.render import formats, latex
from absa_bench.render.blocks import MARKDOWN
from absa_bench.render.sheet import Table

TABULAR = regex.compile(
    r"""\\begin\{(tabular[*xy]?|longtable)\}
        (?:\s*\[\w*\] | \s*(\{(?:[^{}]|(?2))*+\}))*+  # its options, and its columns in nested braces
        (?P<body>.*?) (?:\\end\{\1\} | \Z)""",
    regex.VERBOSE | regex.DOTALL,
)
RULES = re.compile(r"\\(toprule|midrule|bottomrule|addlinespace)|\\cmidrule(\(\w*\))?\{[\d -]*\}")
Cells = list[list[str]]


def differences(text: str, tables: list[Table], form: str) -> Iterator[str]:
    """Only cells count, and not their spacing. A caption is its author's to edit."""
    tables = [page for table in tables for page in latex.pages(table)] if form == "latex" else tables
    found = _parse(text, form)
    if len(found) != len(tables):
        yield f"it has {len(found)} tables, and these options give {len(tables)}"
        return
    for table, written, due in zip(tables, found, _parse(formats.as_text(tables, form), form), strict=True):
        headings = [*table.label_headings, *(" ".join(heading) for heading in table.headings)]
        ours, theirs = (_by_label(rows, len(table.label_headings)) for rows in (written, due))
        for key in theirs | ours:
            row = f"{table.title.partition(':')[0]}, {' '.join(key[0]) or 'headings'}"
            if key not in ours or key not in theirs:
                yield f"{row}: " + ("this row is missing" if key in theirs else "no stored run gives this row")
                continue
            for heading, has, gives in zip_longest(headings, ours[key], theirs[key], fillvalue=""):
                if "".join(has.split()) != "".join(gives.split()):
                    yield f"{row}, {heading or 'a spare column'}: it has '{has}', and the runs give '{gives}'"


def _parse(text: str, form: str) -> list[Cells]:
    return _markdown_tables(text) if form == "markdown" else _latex_tables(text)


def _markdown_tables(text: str) -> list[Cells]:
    """What only looks like a table, in HTML or in stray rows, counts as one with no rows."""
    lines = text.split("\n")
    tables: list[Cells] = []
    for token in MARKDOWN.parse(text):
        is_stray_row = token.type == "paragraph_open" and token.map and lines[token.map[0]].lstrip().startswith("|")
        if token.type == "table_open" or is_stray_row or re.search(r"(?i)(?<!\\)<(table|tr)\b", token.content):
            tables.append([])
        elif token.type == "tr_open" and token.map:
            row = lines[token.map[0]].lstrip(" \t>").rstrip().removeprefix("|").removesuffix("|")
            tables[-1].append([html.unescape(cell) for cell in _split(row, "|")])
    return tables


def _latex_tables(text: str) -> list[Cells]:
    without_comments = re.sub(r"(\\.)|%.*", lambda found: found[1] or "", text)
    tables = []
    for tabular in TABULAR.finditer(without_comments):
        rows = RULES.sub("", tabular["body"]).split("\\\\")
        tables.append([_split(row, "&") for row in rows if row.strip()])
    return tables


def _split(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in re.findall(rf"((?:\\.|[^\\{separator}])*)[{separator}]", line + separator)]


def _by_label(rows: Cells, labels: int) -> dict[tuple[tuple[str, ...], int], list[str]]:
    """A line with no label continues the row above, and lines of one label are numbered."""
    keyed: dict[tuple[tuple[str, ...], int], list[str]] = {}
    label: tuple[str, ...] = ()
    for cells in rows:
        label = tuple(" ".join(cell.split()) for cell in cells[:labels]) if any(cells[:labels]) else label
        keyed[label, sum(known == label for known, _ in keyed)] = cells
    return keyed
