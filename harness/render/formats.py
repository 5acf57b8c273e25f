"""A document -> text in any of the formats."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from absa_bench.render import latex
from absa_bench.render.html import as_page
from absa_bench.render.markdown import as_markdown
from absa_bench.render.sheet import Document, Records, Table
from absa_bench.render.terminal import as_terminal
from absa_bench.wording import printable

SUFFIXES = {".md": "markdown", ".tex": "latex", ".csv": "csv", ".json": "json"}
SUFFIXES |= {".markdown": "markdown", ".html": "html", ".htm": "html"}
PRINTED_FORMS = ("markdown", "latex", "html")
FILE_WIDTH = 80
LABEL = "results"


def form_of(path: Path) -> str:
    return SUFFIXES.get(path.suffix.lower(), "terminal")


def render(document: Document, form: str, width: int = FILE_WIDTH, label: str = LABEL) -> str:
    """`label` is what LaTeX refers to the table by."""
    if form == "json":
        return printable(json.dumps(document.records(), indent=1, ensure_ascii=False, allow_nan=False))
    if form == "csv":
        return as_csv(document.records(), omitted=document.csv_omits)
    tables = document.printed_tables if form in PRINTED_FORMS and document.printed_tables else document.tables
    return as_text(tables(), form, width, label)


def as_text(tables: list[Table], form: str, width: int = FILE_WIDTH, label: str = LABEL) -> str:
    """`styled` is the terminal's form with bold and underlining."""
    tables = [table.as_plain_text() for table in tables]
    if form == "markdown":
        return "\n\n".join(map(as_markdown, tables))
    if form == "html":
        return as_page(tables)
    if form == "latex":
        return latex.as_latex(tables, label)
    return "\n\n\n".join(as_terminal(table, width, styled=form == "styled") for table in tables)


def as_csv(records: Records, omitted: tuple[str, ...] = ()) -> str:
    rows = [{key: _csv_cell(value) for key, value in record.items() if key not in omitted} for record in records]
    return printable(pd.DataFrame(rows, dtype=object).to_csv(index=False, lineterminator="\n").rstrip("\n"))


def _csv_cell(value: Any) -> Any:
    if isinstance(value, dict):
        value = [f"{key}={item}" for key, item in value.items()]
    if isinstance(value, list):
        value = " ".join(map(str, value))
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@"))
    return "'" + value if is_formula else value  # a spreadsheet would run it
