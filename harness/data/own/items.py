"""Rows -> items, under the rules for dirty data."""

from absa_bench.data.item import Item
from absa_bench.data.own.aspects import has_word, locate, recount_offsets
from absa_bench.data.own.file import UserFile
from absa_bench.data.own.formats import Row
from absa_bench.data.own.labels import CONFLICT, class_of
from absa_bench.data.own.parsed import locate_tokens
from absa_bench.data.readers import item_of_tokens, make_item

NO_TARGET = {"null": "NULL", "noaspectterm": "noaspectterm"}  # as SemEval and InstructABSA write it


def make_items(file: UserFile, rows: list[Row], split: str, names: dict[str, str]) -> list[Item]:
    """`names` gives the meaning of each label."""
    recount_offsets([row.cells for row in rows if not row.words], file)
    items = []
    for row in rows:
        aspect = row.cells["aspect"].lower()
        if names.get(row.cells["label"]) == CONFLICT:
            file.notes.add("dropped for the label conflict", row.place)
        elif aspect in NO_TARGET and not has_word(row.cells["text"], aspect):
            file.notes.add(f"dropped for the target {NO_TARGET[aspect]}", row.place)
        else:
            with file.row(row.place):
                items.append(_item(file, row, row.item_id(split), names))
    return items


def _item(file: UserFile, row: Row, item_id: str, names: dict[str, str]) -> Item:
    if row.words:
        span, rule = locate_tokens(row.words, row.cells)
        label = class_of(row.cells["label"], names, file, row.place)
        item = item_of_tokens(item_id, row.words, span, label, row.parse)
    else:
        (start, end), rule = locate(row.cells)
        label = class_of(row.cells["label"], names, file, row.place)
        text = row.cells["text"]
        lead = len(text) - len(text.lstrip())
        item = make_item(item_id, text.strip(), start - lead, end - lead, label, tokenised=row.tokenised)
    if rule:
        file.notes.add(rule, row.place, row.cells["aspect"])
    return item
