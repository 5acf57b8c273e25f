"""Where in its text an aspect lies."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TypeVar

import regex

from absa_bench.data.own.columns import Cells
from absa_bench.data.own.file import MAX_CHARACTERS, TOO_LONG
from absa_bench.data.own.findings import Findings, RowFault
from absa_bench.data.own.numbers import whole_number

MENDED = "the offsets miss the aspect, so its nearest occurrence is used"
REPEATED = "the aspect occurs more than once and has no offsets, so the first is used"
INSIDE_WORD = "the aspect is found only inside a longer word, which is split there"
RESPACED = "the aspect is spaced otherwise than in the text"
# What offsets may count -> an encoding, and its bytes for each. JavaScript and Java count the second.
UNITS = {"characters": ("utf-32-le", 4), "UTF-16 units": ("utf-16-le", 2), "UTF-8 bytes": ("utf-8", 1)}
# Scripts that are written without spaces do not show where a word ends.
ONE_WORD = regex.compile(r"(?V1)[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]{2}")
Span = tuple[int, int]
AnySpan = TypeVar("AnySpan", Span, range)


def locate(cells: Cells) -> tuple[Span, str | None]:
    """The aspect's span, and the rule that it took to find it, if any. Case and spacing need not match."""
    text, aspect = cells["text"], cells["aspect"]
    check_text(text, aspect)
    if _pattern(aspect).search(text):
        return _choose(cells, _pattern(aspect))
    loose = re.compile(r"\s*".join(map(re.escape, re.findall(r"\w+|\S", aspect))), re.IGNORECASE)
    if not loose.search(text):
        raise RowFault("the aspect is not in the text", aspect)
    span, rule = _choose(cells, loose)
    return span, rule or RESPACED


def _choose(cells: Cells, pattern: re.Pattern[str]) -> tuple[Span, str | None]:
    text, aspect = cells["text"], cells["aspect"]
    start, end = whole_number(cells.get("start", "")), whole_number(cells.get("end", ""))
    if start is None and end is not None:
        start = end - len(aspect)
    if start is not None:
        for shift in (0, len(text) - len(text.lstrip())):  # offsets may or may not count leading spaces
            if match := pattern.match(text, min(start + shift, len(text))):
                return match.span(), None if end in (None, match.end() - shift) else MENDED
    anywhere = [match.span() for match in pattern.finditer(text)]
    whole = [span for span in anywhere if _is_whole(text, span)]
    if start is not None or ((cells.get("start") or cells.get("end")) and not cells.get("ordinal")):
        return min(whole or anywhere, key=lambda span: abs(span[0] - (start or 0))), MENDED
    if cells.get("ordinal"):
        # SetFit counts the exact spelling, even inside other words. People count words.
        exact = [match.span() for match in re.finditer(re.escape(aspect), text)]
        ordinal = whole_number(cells["ordinal"])
        if ordinal is not None and ordinal < len(exact) and exact[ordinal] in whole:
            return exact[ordinal], None
        span = occurrence(whole or anywhere, cells["ordinal"])
        return span, None if whole else INSIDE_WORD
    if not whole:
        return anywhere[0], INSIDE_WORD
    return whole[0], REPEATED if len(whole) > 1 else None


def occurrence(spans: Sequence[AnySpan], ordinal: str) -> AnySpan:
    number = whole_number(ordinal)
    if number is None or number >= len(spans):
        raise RowFault("the ordinal, counted from 0, names no occurrence of the aspect", ordinal)
    return spans[number]


def has_word(text: str, word: str) -> bool:
    return any(_is_whole(text, match.span()) for match in _pattern(word).finditer(text))


def _is_whole(text: str, span: Span) -> bool:
    return not any(edge > 0 and ONE_WORD.match(text, edge - 1) for edge in span)


def recount_offsets(rows: Iterable[Cells], findings: Findings) -> None:
    """Turns a file's offsets into characters. They count the unit by which most of them meet their aspects."""
    rows = [cells for cells in rows if cells.get("start") and not cells["text"].isascii()]

    def hits(unit: str) -> int:
        starts = [whole_number(_in_characters(cells["text"], cells["start"], unit)) for cells in rows]
        placed = [(cells, start) for cells, start in zip(rows, starts, strict=True) if start is not None]
        return sum(cells["text"][start:].lower().startswith(cells["aspect"].lower()) for cells, start in placed)

    if (unit := max(UNITS, key=hits)) != "characters":
        findings.notes.add(f"its offsets count {unit}, not characters, and are read so")
        for cells in rows:
            for edge in cells.keys() & {"start", "end"}:
                cells[edge] = _in_characters(cells["text"], cells[edge], unit)


def _in_characters(text: str, offset: str, unit: str) -> str:
    if (count := whole_number(offset)) is None:
        return offset
    encoding, width = UNITS[unit]
    return str(len(text.encode(encoding, "replace")[: count * width].decode(encoding, "ignore")))


def check_text(text: str, aspect: str) -> None:
    if not text.strip() or not aspect.strip():
        raise RowFault("an item needs both a text and an aspect")
    if max(len(text), len(aspect)) > MAX_CHARACTERS:
        raise RowFault(TOO_LONG)
    if half := re.search("[\ud800-\udfff]", text):  # JSON can hold one; no tokenizer can
        raise RowFault("the text holds half of a character, such as a cut emoji", half[0])


@lru_cache(maxsize=2**14)
def _pattern(aspect: str) -> re.Pattern[str]:
    # Lower-casing the text instead would move its offsets, as `İ` becomes two characters.
    forms = dict.fromkeys([aspect, unicodedata.normalize("NFC", aspect), unicodedata.normalize("NFD", aspect)])
    return re.compile("|".join(r"\s+".join(map(re.escape, form.split())) for form in forms), re.IGNORECASE)
