"""The text of a user's Markdown or LaTeX -> the cells of its tables."""

import html
import re

import regex

from absa_bench.render.blocks import MARKDOWN

TABULAR = regex.compile(
    r"""\\begin\{(tabular[*xy]?|longtable)\}
        (?:\s*\[\w*\] | \s*(\{(?:[^{}]|(?2))*+\}))*+  # its options, and its columns in nested braces
        (?P<body>.*?) (?:\\end\{\1\} | \Z)""",
    regex.VERBOSE | regex.DOTALL,
)
LENGTH = r"(?:\[-?[\d.]+ ?(?:pt|em|ex|mm|cm|in)\])"
RULES = re.compile(
    rf"\\(toprule|midrule|bottomrule|addlinespace|hline){LENGTH}?|\\(cmidrule|cline)(\(\w*\))?\{{[\d -]*\}}"
)
ROW_END = re.compile(rf"\\\\{LENGTH}?")
Cells = list[list[str]]


def written_tables(text: str, form: str) -> list[Cells]:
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
        rows = ROW_END.split(RULES.sub("", tabular["body"]))
        tables.append([_split(row, "&") for row in rows if row.strip()])
    return tables


def _split(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in re.findall(rf"((?:\\.|[^\\{separator}])*)[{separator}]", line + separator)]
