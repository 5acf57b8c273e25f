"""Sentences to be labelled, from the command line or a file. They need no label of their own."""

from pathlib import Path

from absa_bench.data.item import Item
from absa_bench.data.own.aspects import MENDED, locate
from absa_bench.data.own.columns import Cells
from absa_bench.data.own.findings import Findings, RowFault
from absa_bench.data.own.formats import SPELLINGS
from absa_bench.data.own.records import read_records
from absa_bench.data.readers import make_item
from absa_bench.errors import BenchError


def from_options(texts: list[str], aspects: list[str]) -> list[Item]:
    if len(texts) == 1:
        texts = texts * max(1, len(aspects))
    if len(texts) != len(aspects):
        raise BenchError("Give an --aspect for each --text, or one --text with several.")
    pairs = enumerate(zip(texts, aspects, strict=True), 1)
    return _queries([(f"item {n}", {"text": text, "aspect": aspect}) for n, (text, aspect) in pairs], "--text")


def read_queries(path: Path) -> list[Item]:
    if not (records := read_records(path, SPELLINGS | {"id": ()}, required=("text", "aspect"))):
        raise BenchError(f"{path} holds no item.")
    return _queries(records, str(path))


def _queries(records: list[tuple[str, Cells]], origin: str) -> list[Item]:
    items, findings = [], Findings(origin)
    for number, (place, cells) in enumerate(records, 1):
        aspect, start = cells["aspect"], cells.get("start", "")
        text = cells["text"] if start else cells["text"].strip()
        with findings.row(place):
            span, rule = locate(text, aspect, start)
            if rule == MENDED:
                raise RowFault("the aspect is not at its start. Correct `start`, or leave it out", aspect)
            if rule:
                findings.notes.add(rule, place, aspect)
            items.append(make_item(cells.get("id") or str(number), text, *span, cells.get("label", "").lower()))
    findings.report()
    return items
