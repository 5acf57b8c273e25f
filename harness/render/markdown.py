"""A table -> GitHub's Markdown."""

import re

from tabulate import tabulate

from absa_bench.render.sheet import Entry, Table

EMPHASES = ("{}", "**{}**", "<ins>{}</ins>")  # by rank
SPECIAL = re.compile(r"([\\`*\[\]<>|&$~]|(?<!\w)_|_(?![^\W_]))")  # an underscore within a word means nothing


def as_markdown(table: Table) -> str:
    parts = [f"**{escape(table.title)}**", *map(escape, table.summary)]
    if table.rows:
        parts.append(_body(table))
    parts += map(escape, table.paragraphs())
    parts += [f"    {command}" for command in table.commands]
    return "\n\n".join(parts)


def escape(text: str) -> str:
    return SPECIAL.sub(r"\\\1", text)


def _body(table: Table) -> str:
    headings = [*table.label_headings, *(" ".join(heading).strip() for heading in table.headings)]
    alignments = ["left" if table.is_prose(index) else "right" for index in range(len(table.headings))]
    return tabulate(
        [[*map(escape, row.labels), *map(_cell, row.entries)] for row in table.rows],
        [escape(heading) for heading in headings],
        tablefmt="pipe",
        disable_numparse=True,  # else 85.10 prints as 85.1
        colalign=["left" for _ in table.label_headings] + alignments,
    )


def _cell(entry: Entry) -> str:
    first = EMPHASES[entry.rank].format(escape(entry.text)) + escape(entry.after)
    return " ".join([first, *map(escape, filter(None, entry.below))])
