"""Sentences to be labelled, from the command line or a file. They need no label of their own."""

from collections.abc import Iterable
from pathlib import Path

from absa_bench.data.item import Item
from absa_bench.data.own.aspects import MENDED, locate, recount_offsets
from absa_bench.data.own.columns import ITEM_SPELLINGS, Cells, Columns
from absa_bench.data.own.file import UserFile
from absa_bench.data.own.findings import Findings, RowFault
from absa_bench.data.own.formats import is_corpus_format
from absa_bench.data.own.labels import class_of, meanings
from absa_bench.data.own.numbers import whole_number
from absa_bench.data.own.records import flat_records
from absa_bench.data.readers import make_item
from absa_bench.errors import BenchError
from absa_bench.spec.reading import AS_USUAL, ReadOptions


def from_options(texts: list[str], aspects: list[str]) -> list[Item]:
    if len(texts) == 1 and aspects:
        texts = texts * len(aspects)
    if len(texts) != len(aspects):
        raise BenchError("Give an --aspect for each --text, or one --text with several.")
    records = {}
    for number, (text, aspect) in enumerate(zip(texts, aspects, strict=True)):
        records[number] = f"item {number + 1}", {"text": text, "aspect": aspect}
    return _queries(records, {}, Findings("--text", skip_bad_rows=None))


def read_queries(
    path: Path, labels: str | None = None, options: ReadOptions = AS_USUAL, classes: Iterable[str] = ()
) -> list[Item]:
    """Labels, where there are any, are read as in training data. `classes` are those of the runs that will answer."""
    file = UserFile(path, options)
    if is_corpus_format(file):
        raise BenchError(f"--input takes a table or JSON. `absa-bench data show {path}` prints this file as JSON.")
    records = flat_records(file, Columns(ITEM_SPELLINGS | {"id": ("id",)}, ("text", "aspect"), options.columns))
    rows = [cells for _, cells in records.values()]
    recount_offsets(rows, file)
    return _queries(records, meanings((cells.get("label", "") for cells in rows), labels, classes), file)


def _queries(records: dict[int, tuple[str, Cells]], names: dict[str, str], findings: Findings) -> list[Item]:
    items = []
    for number, (place, cells) in records.items():
        end = cells["end"] if not cells.get("start") and whole_number(cells.get("end", "")) else ""
        text = cells["text"] if cells.get("start") or end else cells["text"].strip()
        with findings.row(place):
            span, rule = locate(cells | {"text": text, "end": end})
            if rule == MENDED:
                raise RowFault("the aspect is not at its start. Correct the offset, or leave it out", cells["aspect"])
            if rule:
                findings.notes.add(rule, place, cells["aspect"])
            label = class_of(cells["label"], names, findings, place) if cells.get("label") else ""
            items.append(make_item(cells.get("id") or str(number + 1), text, *span, label))
    findings.report(len(items))
    return items
