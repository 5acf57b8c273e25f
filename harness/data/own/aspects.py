"""Where in its text an aspect lies."""

import re
import unicodedata
from functools import lru_cache

import regex

from absa_bench.data.own.file import MAX_CHARACTERS, TOO_LONG
from absa_bench.data.own.findings import RowFault

MENDED = "the offsets miss the aspect, so its nearest occurrence is used"
REPEATED = "the aspect occurs more than once and has no offsets, so the first is used"
INSIDE_WORD = "the aspect is found only inside a longer word, which is split there"
# Scripts that are written without spaces do not show where a word ends.
ONE_WORD = regex.compile(r"(?V1)[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]{2}")
Span = tuple[int, int]


def locate(text: str, aspect: str, start: str = "", end: str = "") -> tuple[Span, str | None]:
    """The aspect's span, and the rule that it took to find it, if any. Case and spacing need not match."""
    check_text(text, aspect)
    pattern, first, last = _pattern(aspect), offset(start), offset(end)
    if first is None and last is not None:
        first = last - len(aspect)
    if first is not None:
        for shift in (0, len(text) - len(text.lstrip())):  # offsets may or may not count leading spaces
            if match := pattern.match(text, first + shift):
                return match.span(), None if last in (None, match.end() - shift) else MENDED
    anywhere = [match.span() for match in pattern.finditer(text)]
    if not anywhere:
        raise RowFault("the aspect is not in the text", aspect)
    whole = whole_words(text, aspect)
    if start or end:
        return min(whole or anywhere, key=lambda span: abs(span[0] - (first or 0))), MENDED
    if not whole:
        return anywhere[0], INSIDE_WORD
    return whole[0], REPEATED if len(whole) > 1 else None


def whole_words(text: str, aspect: str) -> list[Span]:
    spans = (match.span() for match in _pattern(aspect).finditer(text))
    return [span for span in spans if not any(edge and ONE_WORD.match(text, edge - 1) for edge in span)]


def check_text(text: str, aspect: str) -> None:
    if not text.strip() or not aspect.strip():
        raise RowFault("an item needs both a text and an aspect")
    if max(len(text), len(aspect)) > MAX_CHARACTERS:
        raise RowFault(TOO_LONG)
    if half := re.search("[\ud800-\udfff]", text):  # JSON can hold one; no tokenizer can
        raise RowFault("the text holds half of a character, such as a cut emoji", half[0])


def offset(cell: str) -> int | None:
    """A column with gaps is often saved as decimals."""
    whole = re.fullmatch(r"(\d{1,9})(?:[.,]0*)?", cell)
    return int(whole[1]) if whole else None


@lru_cache(maxsize=2**14)
def _pattern(aspect: str) -> re.Pattern[str]:
    # Lower-casing the text instead would move its offsets, as `İ` becomes two characters.
    forms = dict.fromkeys([aspect, unicodedata.normalize("NFC", aspect), unicodedata.normalize("NFD", aspect)])
    return re.compile("|".join(r"\s+".join(map(re.escape, form.split())) for form in forms), re.IGNORECASE)
