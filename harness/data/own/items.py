"""Rows -> items, under the rules for dirty data."""

from absa_bench.data.item import Item
from absa_bench.data.own.aspects import locate, whole_words
from absa_bench.data.own.file import UserFile
from absa_bench.data.own.findings import RowFault
from absa_bench.data.own.formats import Row
from absa_bench.data.own.labels import CONFLICT
from absa_bench.data.own.parsed import locate_tokens
from absa_bench.data.readers import item_of_tokens, make_item


def make_items(file: UserFile, rows: list[Row], split: str, meanings: dict[str, str]) -> list[Item]:
    items = []
    for row in rows:
        text, aspect, label = row.cells["text"], row.cells["aspect"], row.cells["label"]
        if meanings.get(label) == CONFLICT:
            file.notes.add("dropped for the label conflict", row.place)
        elif aspect.upper() == "NULL" and not whole_words(text, aspect):
            file.notes.add("dropped for the target NULL", row.place)
        else:
            with file.row(row.place):
                items.append(_example(file, row, split, meanings.get(label, "")))
                _check_label(file, row.place, label, meanings)
    return items


def _example(file: UserFile, row: Row, split: str, label: str) -> Item:
    item_id, text, aspect = f"{split}-{row.record}-{row.position}", row.cells["text"], row.cells["aspect"]
    offsets = row.cells.get("start", ""), row.cells.get("end", "")
    if row.words:
        span, rule = locate_tokens(row.words, aspect, *offsets)
        item = item_of_tokens(item_id, row.words, span, label, row.parse)
    else:
        (start, end), rule = locate(text, aspect, *offsets)
        lead = len(text) - len(text.lstrip())
        item = make_item(item_id, text.strip(), start - lead, end - lead, label, tokenised=row.tokenised)
    if rule:
        file.notes.add(rule, row.place, aspect)
    return item


def _check_label(file: UserFile, place: str, label: str, meanings: dict[str, str]) -> None:
    if not label:
        raise RowFault("the label is missing")
    if label not in meanings:
        raise RowFault("the label is unknown. Correct it, or give its class with --labels LABEL=CLASS", label)
    if label.lower() != meanings[label]:
        file.notes.add(f"the label '{label}' is read as {meanings[label]}", place)
