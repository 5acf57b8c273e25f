"""Tables kept in a user's files: the marked blocks of a page, and the cells that no longer follow from the runs."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from absa_bench.data.own.file import UserFile
from absa_bench.errors import BenchError
from absa_bench.render import formats, latex
from absa_bench.render.sheet import Table

FORMS = {".md": "markdown", ".tex": "latex"}
# The first line of a block, which holds its options, and the last.
MARKERS = {
    "markdown": (r"<!-- *absa-bench table\b(.*?)-->", r"<!-- *end absa-bench *-->"),
    "latex": (r"% *absa-bench table\b(.*?)", r"% *end absa-bench"),
}
Cells = list[list[str]]


class Block(NamedTuple):
    options: str
    start: int  # of its content, in characters
    end: int
    line: int


def has_blocks(path: Path) -> bool:
    form = FORMS.get(path.suffix.lower())
    return bool(form and path.is_file() and path.read_bytes().strip() and read_page(path, form)[1])


def read_page(path: Path, form: str) -> tuple[str, list[Block]]:
    text = UserFile(path).text
    # Examples in fenced code are no blocks. Blanking them keeps every position.
    live = re.sub(r"(?ms)^```.*?^```", lambda fence: re.sub(r"[^\n]", " ", fence[0]), text)
    first, last = (re.compile(rf"(?m)^[ \t]*{marker}[ \t]*(?:\n|\Z)") for marker in MARKERS[form])
    blocks, openings = [], list(first.finditer(live))
    for opening, following in zip_longest(openings, openings[1:]):
        line = text.count("\n", 0, opening.start()) + 1
        if not (closing := last.search(live, opening.end(), following.start() if following else len(live))):
            end = MARKERS[form][1].replace(" *", " ")
            raise BenchError(f"{path}, line {line}: this block has no end. Close it with a line: {end}")
        blocks.append(Block(opening[1], opening.end(), closing.start(), line))
    if stray := next((end for end in last.finditer(live) if end.start() not in [b.end for b in blocks]), None):
        line = text.count("\n", 0, stray.start()) + 1
        raise BenchError(f"{path}, line {line}: this ends no block. Put a block's opening on one line of its own.")
    return text, blocks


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
    if form == "markdown":
        tables = [table.splitlines() for table in re.findall(r"(?m)(?:^[ \t]*\|.*\n?)+", text)]
        rows = [
            [line.strip()[1:].removesuffix("|") for line in lines if not re.fullmatch(r"[\s|:-]*", line)]
            for lines in tables
        ]
        return [[_split(line, "|") for line in lines] for lines in rows]
    bodies = re.findall(r"(?s)\\toprule(.*?)\\bottomrule", re.sub(r"(?<!\\)%.*", "", text))
    rules = r"\\midrule|\\addlinespace|\\cmidrule(\(\w*\))?\{.*?\}"
    return [[_split(line, "&") for line in re.sub(rules, "", body).split("\\\\") if line.strip()] for body in bodies]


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
