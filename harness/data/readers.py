"""A function for each format of the pinned files. Ids are split-record-aspect, counted from 0."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from xml.etree import ElementTree

from absa_bench.data.item import Item, Parse
from absa_bench.data.words import split_words, widen_to_words
from absa_bench.hashing import digest

SIGNED_LABELS = {"1": "positive", "0": "neutral", "-1": "negative"}
PLACEHOLDER = "$T$"
MANGLED_PLACEHOLDER = re.compile(r"\$ ?t\$")  # Rest15 and Rest16 have it for the aspect's other mentions
ISE_SLICES = {"True": "implicit", "False": "explicit", None: None}
ARTS_SLICES = {"": "source", "_adv1": "revtgt", "_adv2": "revnon", "_adv3": "adddiff"}


def read_parsed_json(content: bytes, split: str) -> Iterator[Item]:
    for number, record in enumerate(json.loads(content)):
        words = tuple(record["token"])  # some hold spaces, so they are never split again
        parse = Parse(tuple(record["pos"]), tuple(record["head"]), tuple(record["deprel"]))
        for position, aspect in enumerate(record["aspects"]):
            span = _find_term(words, tuple(aspect["term"]), range(aspect["from"], aspect["to"]))
            yield example_of_tokens(f"{split}-{number}-{position}", words, span, aspect["polarity"], parse)


def example_of_tokens(item_id: str, words: tuple[str, ...], span: range, label: str, parse: Parse | None) -> Item:
    text = " ".join(words)
    start, end = sum(len(word) + 1 for word in words[: span.start]), len(" ".join(words[: span.stop]))
    return Item(item_id, text, start, end, label, words, span, digest(text), parse=parse)


def _find_term(words: tuple[str, ...], term: tuple[str, ...], stated: range) -> range:
    """Twitter's tokens were split further after its spans were set: take the nearest run that spells the term."""
    if words[stated.start : stated.stop] == term:
        return stated
    return min(term_runs(words, term), key=lambda run: abs(run.start - stated.start))


def term_runs(words: Sequence[str], term: Sequence[str]) -> list[range]:
    """The runs of words that spell the term, whatever their case and wherever they break."""
    spelling = "".join(term).lower()
    return [
        range(first, stop)
        for first in range(len(words))
        for stop in range(first + 1, min(len(words), first + len(spelling)) + 1)
        if "".join(words[first:stop]).lower() == spelling
    ]


def read_three_line(content: bytes, split: str) -> Iterator[Item]:
    # Bytes split on line ends only; str.splitlines would also split on symbols inside tweets.
    lines = [line.decode("utf-8-sig").strip() for line in content.strip().splitlines()]
    for number, (sentence, aspect, label) in enumerate(zip(lines[::3], lines[1::3], lines[2::3], strict=True)):
        text, start = fill_placeholders(sentence, aspect)
        span = start, start + len(aspect)
        yield make_item(f"{split}-{number}-0", text, *span, SIGNED_LABELS[label], tokenised=True)


def fill_placeholders(sentence: str, aspect: str) -> tuple[str, int]:
    """The text, and where in it the first placeholder was."""
    parts = [aspect.join(MANGLED_PLACEHOLDER.split(part)) for part in sentence.split(PLACEHOLDER)]
    return aspect.join(parts), len(parts[0])


def read_semeval_xml(content: bytes, split: str) -> Iterator[Item]:
    """SemEval 2014 (aspectTerm) and 2015/16 (Opinion: a span counts once for each of its categories)."""
    for number, sentence in enumerate(ElementTree.fromstring(content).iter("sentence")):
        text = sentence.findtext("text", "")  # offsets count its outer spaces too
        for position, aspect in enumerate([*sentence.iter("aspectTerm"), *sentence.iter("Opinion")]):
            fields = aspect.attrib
            if fields["polarity"] != "conflict" and fields.get("target") != "NULL":
                span = int(fields["from"]), int(fields["to"])
                item = make_item(f"{split}-{number}-{position}", text, *span, fields["polarity"])
                yield replace(item, slice=ISE_SLICES[fields.get("implicit_sentiment")])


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
