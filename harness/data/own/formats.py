"""A file of labelled items, in whichever format its content shows -> rows of one shape."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from defusedxml import DefusedXmlException, ElementTree

from absa_bench.data.item import Parse
from absa_bench.data.own.columns import Cells, Columns, plain
from absa_bench.data.own.file import UserFile
from absa_bench.data.own.findings import RowFault
from absa_bench.data.own.objects import Object, ObjectReader, is_json, json_objects
from absa_bench.data.own.parsed import own_tokens
from absa_bench.data.own.tables import is_workbook, table_records
from absa_bench.data.readers import PLACEHOLDER, fill_placeholders, three_line_records, xml_sentences
from absa_bench.errors import BenchError

SPELLINGS = {
    "text": ("text", "sentence", "review", "review text", "tweet", "comment"),
    "aspect": ("aspect term", "term", "aspect", "target", "span"),
    "label": ("label", "polarity", "sentiment"),
    "start": ("start", "from", "begin"),
    "end": ("end", "to"),
}
COLUMNS = Columns(SPELLINGS, required=("text", "aspect", "label"))
ASPECT_LISTS = ("aspects", "aspectterms", "opinions")
NO_ASPECT = "skipped as a sentence with no aspect term"


@dataclass(frozen=True, slots=True)
class Row:
    place: str
    record: int
    position: int
    cells: Cells
    tokenised: bool = False
    words: tuple[str, ...] = ()  # the file's own, which its offsets then count
    parse: Parse | None = None


def read_rows(file: UserFile) -> Iterator[Row]:
    if not is_workbook(file):
        if is_json(file):
            return _json(file)
        if re.match(r"\s*<([?!]|[\w:]+[^<>]*>\s*<)", file.text):
            return _xml(file)
        if PLACEHOLDER in file.text.lstrip().partition("\n")[0]:
            return _three_line(file)
    return (Row(place, number, 0, cells) for number, (place, cells) in enumerate(table_records(file, COLUMNS)))


def _json(file: UserFile) -> Iterator[Row]:
    reader = ObjectReader(file, COLUMNS)
    for number, (place, record) in enumerate(json_objects(file, COLUMNS)):
        with file.row(place):
            words, parse = own_tokens(record)
            if not (items := _items(record, words)):
                file.notes.add(NO_ASPECT, place)
            for position, fields in enumerate(items):
                yield Row(place, number, position, reader.cells(fields), words=words, parse=parse)


def _items(record: Object, words: tuple[str, ...]) -> list[Object]:
    """A record is one item, or a sentence with a list of aspects."""
    aspects = next((value for key, value in record.items() if plain(key) in ASPECT_LISTS), [record])
    if not isinstance(aspects, list) or not all(isinstance(aspect, dict) for aspect in aspects):
        raise RowFault("the aspects must be a list of objects, each with a term and a polarity")
    if not words and aspects == [record]:
        return aspects
    texts = [plain(name) for name in SPELLINGS["text"]]
    sentence = {"text": " ".join(words)} if words else {key: record[key] for key in record if plain(key) in texts}
    return [{k: _joined(v) for k, v in aspect.items() if plain(k) not in texts} | sentence for aspect in aspects]


def _joined(value: object) -> object:
    """A term may be a list of tokens."""
    return " ".join(map(str, value)) if isinstance(value, list) else value


def _xml(file: UserFile) -> Iterator[Row]:
    try:
        sentences = xml_sentences(file.text.lstrip())
    except DefusedXmlException as error:
        raise BenchError(f"{file.path} declares XML entities, which are not expanded. Write them out.") from error
    except ElementTree.ParseError as error:
        raise BenchError(f"{file.path} is not well-formed XML ({error}).") from error
    if not sentences:
        raise BenchError(f"{file.path} is XML, but not SemEval's: it has no <sentence> element.")
    reader = ObjectReader(file, COLUMNS)
    for number, sentence in enumerate(sentences):
        place = f"sentence {number + 1}" if sentence.id is None else f"sentence id {sentence.id}"
        if not sentence.aspects:
            file.notes.add(NO_ASPECT, place)
        for position, aspect in enumerate(sentence.aspects):
            with file.row(place):
                yield Row(place, number, position, reader.cells(aspect | {"text": sentence.text}))


def _three_line(file: UserFile) -> Iterator[Row]:
    for number, (line, lines) in enumerate(three_line_records(file.text)):
        place = f"line {line}"
        if PLACEHOLDER not in lines[0] or len(lines) != 3:
            file.faults.add("a sentence with $T$ must be followed by its aspect, its label and the next such", place)
            continue
        sentence, aspect, label = lines
        if sentence.count(PLACEHOLDER) > 1:
            file.notes.add("$T$ occurs more than once, so all are filled in and the first is the aspect", place)
        text, start = fill_placeholders(sentence, aspect)
        yield Row(place, number, 0, {"text": text, "aspect": aspect, "label": label, "start": str(start)}, True)
