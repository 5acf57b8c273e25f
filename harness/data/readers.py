"""A function for each format of the pinned files. Ids are split-record-aspect, counted from 0.

Users' files in these formats are taken apart by the same functions, and then checked in `own`.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from defusedxml import ElementTree

from absa_bench.data.item import Item, Parse
from absa_bench.data.words import split_words, widen_to_words
from absa_bench.hashing import digest

SIGNED_LABELS = {"1": "positive", "0": "neutral", "-1": "negative"}
PLACEHOLDER = "$T$"
MANGLED_PLACEHOLDER = re.compile(r"\$ ?t\$")  # Rest15 and Rest16 have it for the aspect's other mentions
ISE_SLICES = {"True": "implicit", "False": "explicit", None: None}
ARTS_SLICES = {"": "source", "_adv1": "revtgt", "_adv2": "revnon", "_adv3": "adddiff"}


class XmlSentence(NamedTuple):
    id: str | None
    text: str  # with its outer spaces, which offsets count
    aspects: list[dict[str, str]]  # the attributes of each


def read_parsed_json(content: bytes, split: str) -> Iterator[Item]:
    for number, record in enumerate(json.loads(content)):
        words = tuple(record["token"])  # some hold spaces, so they are never split again
        parse = Parse(tuple(record["pos"]), tuple(record["head"]), tuple(record["deprel"]))
        for position, aspect in enumerate(record["aspects"]):
            # Twitter's tokens were split further after its spans were set.
            span = term_spans(words, " ".join(aspect["term"]), aspect["from"], aspect["to"])[0]
            yield item_of_tokens(f"{split}-{number}-{position}", words, span, aspect["polarity"], parse)


def item_of_tokens(item_id: str, words: tuple[str, ...], span: range, label: str, parse: Parse | None) -> Item:
    text = " ".join(words)
    start = sum(len(word) + 1 for word in words[: span.start])
    end = len(" ".join(words[: span.stop]))
    return Item(item_id, text, start, end, label, words, span, digest(text), parse=parse)


def term_spans(words: Sequence[str], term: str, start: int, stop: int) -> list[range]:
    """The stated span, if it is the term. Otherwise the spans that spell it in any case and spacing, nearest first."""
    if stop <= len(words) and " ".join(words[start:stop]).strip() == term.strip():
        return [range(start, stop)]
    pieces = ["".join(word.split()) for word in words]
    spelling = "".join(term.split()).lower()
    spans = []
    for first in range(len(words)):
        for last in range(first, min(len(words), first + len(spelling))):
            spelled = "".join(pieces[first : last + 1]).lower()
            if spelled == spelling:
                spans.append(range(first, last + 1))
            elif not spelling.startswith(spelled[:-1]):  # a last letter may still change, as Greek's sigma does
                break
    return sorted(spans, key=lambda span: abs(span.start - start))


def read_three_line(content: bytes, split: str) -> Iterator[Item]:
    for number, (_, (sentence, aspect, label)) in enumerate(three_line_records(content.decode("utf-8-sig"))):
        text, start = fill_placeholders(sentence, aspect)
        yield make_item(f"{split}-{number}-0", text, start, start + len(aspect), SIGNED_LABELS[label], tokenised=True)


def three_line_records(text: str) -> list[tuple[int, list[str]]]:
    """Each record's line number and lines. A placeholder always begins one, so that a lost line shifts no others."""
    records: list[tuple[int, list[str]]] = []
    for number, line in enumerate(text.split("\n"), 1):  # `splitlines` would also split at symbols inside tweets
        if not line.strip():
            continue
        if not records or PLACEHOLDER in line or len(records[-1][1]) == 3:
            records.append((number, []))
        records[-1][1].append(line.strip())
    return records


def fill_placeholders(sentence: str, aspect: str) -> tuple[str, int]:
    """The text, and where in it the first placeholder was."""
    parts = [aspect.join(MANGLED_PLACEHOLDER.split(part)) for part in sentence.split(PLACEHOLDER)]
    return aspect.join(parts), len(parts[0])


def read_semeval_xml(content: bytes, split: str) -> Iterator[Item]:
    for number, sentence in enumerate(xml_sentences(content)):
        for position, fields in enumerate(sentence.aspects):
            if fields["polarity"] != "conflict" and fields.get("target") != "NULL":
                span = int(fields["from"]), int(fields["to"])
                item = make_item(f"{split}-{number}-{position}", sentence.text, *span, fields["polarity"])
                yield replace(item, slice=ISE_SLICES[fields.get("implicit_sentiment")])


def xml_sentences(content: bytes | str) -> list[XmlSentence]:
    """SemEval 2014 (aspectTerm) and 2015/16 (Opinion: a span counts once for each of its categories)."""
    sentences = []
    for sentence in ElementTree.fromstring(content).iterfind(".//{*}sentence"):
        text = "".join(part for element in sentence.iterfind("{*}text") for part in element.itertext())
        aspects = [*sentence.iterfind(".//{*}aspectTerm"), *sentence.iterfind(".//{*}Opinion")]
        sentences.append(XmlSentence(sentence.get("id"), text, [aspect.attrib for aspect in aspects]))
    return sentences


def read_arts_json(content: bytes, split: str) -> Iterator[Item]:
    records = json.loads(content)
    for key, record in records.items():
        text, start, end, unit = record["sentence"], record["from"], record["to"], record["id"]
        if text[start:end] != record["term"]:
            start, end = widen_to_words(text, start, end)
        yield replace(
            make_item(key, text, start, end, record["polarity"]),
            cluster=digest(records[unit]["sentence"]),
            unit=unit,
            slice=ARTS_SLICES[key.removeprefix(unit)],
        )


def make_item(item_id: str, text: str, start: int, end: int, label: str, *, tokenised: bool = False) -> Item:
    words, aspect_words = split_words(text, start, end, tokenised=tokenised)
    return Item(item_id, text, start, end, label, words, aspect_words, digest(text))


READERS: dict[str, Callable[[bytes, str], Iterator[Item]]] = {
    "parsed-json": read_parsed_json,
    "three-line": read_three_line,
    "semeval-xml": read_semeval_xml,
    "arts-json": read_arts_json,
}
