"""Tables -> a plain HTML page that needs no other file."""

from html import escape

from absa_bench.render.sheet import Entry, Row, Table

EMPHASES = ("{}", "<strong>{}</strong>", "<u>{}</u>")  # by rank
STYLE = (
    "body{font-family:sans-serif;margin:2em}table{border-collapse:collapse}th,td{padding:.2em .7em;text-align:right}"
    "thead{border-bottom:1px solid}th.label{text-align:left}tbody th{font-weight:normal}"
)


def as_page(tables: list[Table]) -> str:
    title = escape(tables[0].title) if tables else "absa-bench"
    head = f'<head><meta charset="utf-8"><title>{title}</title><style>{STYLE}</style></head>'
    return "\n".join(["<!DOCTYPE html>", '<html lang="en">', head, "<body>", *map(as_html, tables), "</body></html>"])


def as_html(table: Table) -> str:
    headings = [f'<th class="label">{escape(heading)}</th>' for heading in table.label_headings]
    headings += [f"<th>{escape(' '.join(heading).strip())}</th>" for heading in table.headings]
    return "\n".join(
        [
            f"<h2>{escape(table.title)}</h2>",
            *(f"<p>{escape(line)}</p>" for line in table.summary),
            f"<table><thead><tr>{''.join(headings)}</tr></thead><tbody>",
            *map(_row, table.rows),
            "</tbody></table>",
            *(f"<p>{escape(paragraph)}</p>" for paragraph in table.paragraphs()),
            *(f"<pre>{escape(command)}</pre>" for command in table.commands),
        ]
    )


def _row(row: Row) -> str:
    labels = "".join(f'<th class="label" scope="row">{escape(label)}</th>' for label in row.labels)
    return f"<tr>{labels}{''.join(map(_cell, row.entries))}</tr>"


def _cell(entry: Entry) -> str:
    first = EMPHASES[entry.rank].format(escape(entry.text)) + escape(entry.after)
    return f"<td>{'<br>'.join([first, *map(escape, filter(None, entry.below))])}</td>"
