"""One small data set, written in each format that a user may bring."""

import csv
import io
import json
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

from openpyxl import Workbook

from absa_bench.data.own import read_own

FILES = Path(__file__).parent / "files"
HEADER = ("text", "aspect", "label")
ROWS = [
    ("The café’s soup was warm, not hot", "soup", "negative"),
    ('They call it "nan"; I loved it', "nan", "positive"),
    ("None is the name of the band", "None", "neutral"),
]


def save(content, name="items", encoding="utf-8"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return Path(name)


def load(content, labels=None):
    return read_own({"test": save(content)}, labels)


def triples(data):
    return [(example.text, example.aspect, example.label) for example in data.splits["test"]]


def as_table(rows, header=HEADER, **dialect):
    content = io.StringIO()
    csv.writer(content, **dialect).writerows([header, *rows])
    return content.getvalue()


def as_records(rows, header=HEADER):
    return [dict(zip(header, row, strict=True)) for row in rows]


def as_json_lines(rows, header=HEADER):
    return "\n".join(json.dumps(record, ensure_ascii=False) for record in as_records(rows, header))


def as_workbook(**sheets):
    workbook, content = Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(content)
    return content.getvalue()


def as_xml(rows, element="aspectTerm", attribute="term"):
    sentences = [
        f"<sentence><text>{escape(text)}</text><{element}s><{element} {attribute}={quoteattr(aspect)} "
        f'polarity="{label}" from="{text.index(aspect)}" to="{text.index(aspect) + len(aspect)}"/></{element}s>'
        "</sentence>"
        for text, aspect, label in rows
    ]
    return '<?xml version="1.0" encoding="UTF-8"?>\n<sentences>\n' + "\n".join(sentences) + "\n</sentences>"


def as_three_lines(rows):
    return "".join(f"{text.replace(aspect, '$T$')}\n{aspect}\n{label}\n" for text, aspect, label in rows)
