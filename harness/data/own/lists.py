"""A record that lists several aspects -> an entry for each."""

import ast
import json
import warnings
from contextlib import suppress
from typing import Any

from absa_bench.data.own.columns import Columns, Record, plain
from absa_bench.data.own.findings import RowFault

USUAL_KEYS = ("aspects", "aspectterms", "opinions")


def with_lists(record: Record, columns: Columns) -> Record:
    """A table holds lists as text. They are looked for only in a row that has no single label."""
    if not columns.lacking(record) and not str(columns.value(record, "label")).startswith("["):
        return record
    texts = columns.candidates(record).get("text", [])
    return {key: value if key in texts else as_list(value) for key, value in record.items()}


def as_list(cell: Any) -> Any:
    """The list that a cell spells in JSON or in Python. Any other cell stays as it is."""
    if isinstance(cell, str) and cell.lstrip().startswith("["):
        for parse in (json.loads, ast.literal_eval):
            unreadable = suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError)
            with unreadable, warnings.catch_warnings(action="ignore"):
                return parse(cell.strip())
    return cell


def aspect_entries(record: Record, columns: Columns) -> list[Record]:
    """From lists side by side, or a list of objects under any key. Otherwise the record is its only entry."""
    aspect, label = columns.value(record, "aspect"), columns.value(record, "label")
    has_aspect = aspect is not None and not _is_objects(aspect)
    lists = {key: value for key, value in record.items() if _is_objects(value)}

    def lacking(key: str) -> int:
        return len(set(columns.lacking(lists[key][0])) - {"text"}) if lists[key] else 0

    if has_aspect and label is not None:  # complete in itself, so its other lists are beside the point
        lists = {key: lists[key] for key in lists if plain(key) in USUAL_KEYS and lists[key] and not lacking(key)}
    elif has_aspect:
        lists = {key: lists[key] for key in lists if plain(key) in USUAL_KEYS or lists[key]}
    usual = [key for key in lists if plain(key) in USUAL_KEYS]
    others = [key for key in lists if key not in usual and lists[key]]
    if lists:
        key = min([*usual, *others] or lists, key=lacking)
        is_triples = key in others and all("opinion" in map(plain, entry) for entry in lists[key])
        return _distinct(lists[key], columns) if is_triples else lists[key]
    if has_aspect and isinstance(label, list):
        return _side_by_side(record, columns)
    if isinstance(aspect, list) and label is None:
        raise RowFault("the aspects must be a list of objects, each with a term and a polarity")
    return [record]


def triple_entries(listed: str, words: list[str]) -> list[Record]:
    """Each triple has the aspect first, as words or as their numbers, and the label third."""
    triples = as_list(listed)
    if not isinstance(triples, list) or not all(isinstance(each, list | tuple) and len(each) > 2 for each in triples):
        raise RowFault("#### must be followed by a list of triples, such as [([1], [0], 'POS')]")
    entries = []
    for aspect, _, label, *_ in triples:
        entry = {"aspect": aspect, "label": label}
        if span := _token_span(aspect):
            if span.start < 0 or span.stop > len(words):
                raise RowFault("a triple names a word that the sentence lacks. They count from 0", str(aspect))
            entry |= {"aspect": " ".join(words[span.start : span.stop]), "start": span.start, "end": span.stop}
        if entry not in entries:  # an aspect comes again for each of its opinion words
            entries.append(entry)
    return entries


def _side_by_side(record: Record, columns: Columns) -> list[Record]:
    found = columns.candidates(record)
    names = [found[column][0] for column in found if column != "text"]
    names += [key for key in record if plain(key) == "position"]
    lists = {name: record[name] for name in names if isinstance(record[name], list)}
    if found["aspect"][0] not in lists or len({len(values) for values in lists.values()}) > 1:
        raise RowFault("the lists of aspects and labels differ in length")
    entries = [dict(zip(lists, values, strict=True)) for values in zip(*lists.values(), strict=True)]
    for entry in entries:
        if "start" not in found and (span := _token_span(entry.get("position"))):  # as PyABSA gives it
            entry |= {"start": span.start, "end": span.stop}
    return entries


def _token_span(numbers: Any) -> range | None:
    """From the first of these tokens to the last, if they are a list of numbers."""
    with suppress(ValueError, TypeError, IndexError):
        if isinstance(numbers, list | tuple):
            return range(int(numbers[0]), int(numbers[-1]) + 1)
    return None


def _distinct(entries: list[Record], columns: Columns) -> list[Record]:
    kept: dict[str, Record] = {}
    for entry in entries:
        kept.setdefault(repr([columns.value(entry, column) for column in columns.spellings]), entry)
    return list(kept.values())


def _is_objects(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, dict) for each in value)
