"""Which test item each row of one seed's predictions is for."""

import unicodedata
from collections import defaultdict
from contextlib import suppress

from absa_bench.data.item import Item
from absa_bench.data.own.aspects import locate
from absa_bench.data.own.columns import Cells
from absa_bench.data.own.findings import RowFault


def by_id(rows: list[Cells], ids: list[str]) -> list[int | None]:
    """Each row's index among the items, or None if it is for none of them."""
    indices = {item_id: index for index, item_id in enumerate(ids)}
    return [indices.get(cells.get("id", "")) for cells in rows]


def by_text(rows: list[Cells], items: list[Item]) -> list[int | None]:
    """As `by_id`. Items of one sentence and aspect are told apart by a row's offsets or ordinal, or else by order."""
    alike = defaultdict(list)
    for index, item in enumerate(items):
        alike[_squeezed(item.text), _squeezed(item.aspect)].append(index)
    matched: list[int | None] = []
    taken: set[int] = set()
    for cells in rows:
        candidates = alike.get((_squeezed(cells["text"]), _squeezed(cells["aspect"])), [])
        if len(candidates) > 1 and (before := _text_before(cells)) is not None:
            candidates = [index for index in candidates if _squeezed(items[index].text[: items[index].start]) == before]
        if candidates:
            chosen = next((index for index in candidates if index not in taken), candidates[0])
            taken.add(chosen)
        matched.append(chosen if candidates else None)
    return matched


def _text_before(cells: Cells) -> str | None:
    """Before the aspect, if the row says which occurrence it means."""
    if any(cells.get(column) for column in ("start", "end", "ordinal")):
        with suppress(RowFault):
            (start, _), _ = locate(cells)
            return _squeezed(cells["text"][:start])
    return None


def _squeezed(text: str) -> str:
    return "".join(unicodedata.normalize("NFC", text).casefold().split())
