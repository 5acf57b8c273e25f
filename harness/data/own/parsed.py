"""A record's own tokens and parse, checked."""

from collections.abc import Sequence

from absa_bench.data.item import Parse
from absa_bench.data.own.aspects import MENDED, REPEATED, check_text, occurrence
from absa_bench.data.own.columns import Cells, Columns, Record, plain
from absa_bench.data.own.findings import RowFault
from absa_bench.data.own.numbers import whole_number
from absa_bench.data.readers import term_spans

PARSE_FIELDS = ("pos", "head", "deprel")


def own_tokens(record: Record, columns: Columns) -> tuple[tuple[str, ...], Parse | None]:
    """No words, if the record is raw text."""
    fields = {plain(key): value for key, value in record.items()}
    tokens = fields.get("token", fields.get("tokens"))
    if "text" in columns.stated or not isinstance(tokens, list):
        tokens = columns.value(record, "text") or fields.get("words")
    if not isinstance(tokens, list):
        return (), None
    words = _strings(tokens, "token")
    if not any(name in fields for name in PARSE_FIELDS):
        return words, None
    tags, heads, relations = (_strings(fields.get(name), name) for name in PARSE_FIELDS)
    if not len(words) == len(tags) == len(heads) == len(relations):
        raise RowFault("token, pos, head and deprel differ in length")
    return words, Parse(tags, _forest(heads), relations)


def locate_tokens(words: tuple[str, ...], cells: Cells) -> tuple[range, str | None]:
    """As `locate`, with offsets that count tokens."""
    check_text(" ".join(words), cells["aspect"])
    start, end = whole_number(cells.get("start", "")), whole_number(cells.get("end", ""))
    stated = (0, 0) if start is None else (start, end or start)
    spans = term_spans(words, cells["aspect"], *stated)
    if not spans:
        raise RowFault("the aspect is not among the tokens", cells["aspect"])
    if cells.get("start") or cells.get("end"):
        is_exact = spans[0].start == start and end in (None, spans[0].stop)
        return spans[0], None if is_exact else MENDED
    if cells.get("ordinal"):
        return occurrence(spans, cells["ordinal"]), None
    return spans[0], REPEATED if len(spans) > 1 else None


def _strings(values: object, name: str) -> tuple[str, ...]:
    if not isinstance(values, list) or not all(isinstance(value, str | int) for value in values):
        raise RowFault(f"{name} must be a list with an entry for each token")
    return tuple(map(str, values))


def _forest(given: Sequence[str]) -> tuple[int, ...]:
    heads = tuple(head for head in map(whole_number, given) if head is not None and head <= len(given))
    if len(heads) < len(given):
        raise RowFault("a head must be a token's number, counted from 1, or 0 for a root")
    rooted = {0}
    for word in range(1, len(heads) + 1):
        path = set()
        while word not in rooted:
            if word in path:
                raise RowFault("the heads form a cycle. They count from 1, with 0 for a root")
            path.add(word)
            word = heads[word - 1]
        rooted |= path
    return heads
