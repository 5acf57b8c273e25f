"""Sentences to be labelled, from the command line or a file. They need no label of their own."""

import csv
import io
import json
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from absa_bench.data.example import Example
from absa_bench.data.readers import make_example
from absa_bench.errors import BenchError, Problems

log = logging.getLogger(__name__)


def from_options(texts: list[str], aspects: list[str]) -> list[Example]:
    if len(texts) == 1:
        texts = texts * max(1, len(aspects))
    if len(texts) != len(aspects):
        raise BenchError("Give an --aspect for each --text, or one --text with several.")
    pairs = enumerate(zip(texts, aspects, strict=True), 1)
    return [_query({"text": text, "aspect": aspect}, number, f"Item {number}") for number, (text, aspect) in pairs]


def read_queries(path: Path) -> list[Example]:
    try:
        decoded = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    except OSError as error:
        raise BenchError(f"Cannot read {path}: {error.strerror}.") from error
    if decoded is None:
        raise BenchError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252.")
    content, problems = str(decoded), Problems()
    examples: list[Example] = []
    reader = _json_array if re.match(r"\s*\[\s*\{", content) else _json_lines if content.lstrip()[:1] == "{" else _table
    for place, fields in reader(content, path):
        with problems.caught():
            examples.append(_query(fields, len(examples) + 1, f"{path}, {place}"))
    problems.raise_any()
    if not examples:
        raise BenchError(f"{path} holds no item.")
    return examples


def _json_array(content: str, path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    try:
        yield from ((f"record {number}", _by_name(record)) for number, record in enumerate(json.loads(content), 1))
    except (ValueError, AttributeError) as error:
        raise BenchError(f"{path} is not a JSON list of objects ({error}).") from error


def _by_name(record: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in record.items()}


def _json_lines(content: str, path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for number, line in enumerate(io.StringIO(content, newline=None), 1):
        if line.strip():
            try:
                yield f"line {number}", _by_name(json.loads(line))
            except (ValueError, AttributeError) as error:
                raise BenchError(f"{path}, line {number}: each line must be one JSON object ({error}).") from error


def _table(content: str, path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for delimiter in ",\t;|":
        rows = csv.reader(io.StringIO(content, newline=""), delimiter=delimiter, skipinitialspace=True)
        header: list[str] = []
        for row in rows:
            if {"text", "aspect"} <= set(header):
                if any(cell.strip() for cell in row[len(header) :]):
                    raise BenchError(f"{path}, line {rows.line_num}: more fields than columns. Put the text in quotes.")
                if any(cell.strip() for cell in row):
                    yield f"line {rows.line_num}", dict(zip(header, row, strict=False))
            else:  # anything above the header is a title
                header = [cell.strip().lower() for cell in row]
        if {"text", "aspect"} <= set(header):
            return
    raise BenchError(f"{path} is neither JSON nor a table with the columns text and aspect.")


def _query(fields: dict[str, Any], number: int, where: str) -> Example:
    text, aspect, start, item_id, label = (
        "" if fields.get(key) is None else str(fields[key]) for key in ("text", "aspect", "start", "id", "label")
    )
    if not text.strip() or not aspect.strip():
        raise BenchError(f"{where}: needs both a text and an aspect.")
    if start.strip():
        if not start.strip().isdecimal() or not text.startswith(aspect, int(start)):
            raise BenchError(f"{where}: '{aspect}' is not at character {start}. Correct `start`, or leave it out.")
        span = int(start), int(start) + len(aspect)
    else:
        text, pattern = text.strip(), r"\s+".join(map(re.escape, aspect.split()))
        found = [*re.finditer(rf"(?i)(?<!\w){pattern}(?!\w)", text)] or [*re.finditer(f"(?i){pattern}", text)]
        if not found:
            raise BenchError(f"{where}: the aspect '{aspect}' is not in the text.")
        if len(found) > 1:
            log.warning(
                "%s: '%s' occurs %d times. The first is used; `start` picks another.", where, aspect, len(found)
            )
        span = found[0].span()
    return make_example(item_id.strip() or str(number), text, *span, label.strip().lower())
