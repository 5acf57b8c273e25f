"""A file of labelled items, in whichever format its content shows -> rows of one shape."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from defusedxml import DefusedXmlException, ElementTree

from absa_bench.data.item import Parse
from absa_bench.data.own.columns import ITEM_SPELLINGS, Cells, Columns, Record
from absa_bench.data.own.delimited import names_in
from absa_bench.data.own.file import UserFile
from absa_bench.data.own.findings import RowFault
from absa_bench.data.own.labels import WORDS
from absa_bench.data.own.lists import aspect_entries, triple_entries, with_lists
from absa_bench.data.own.objects import JSON_START, Placed
from absa_bench.data.own.parsed import own_tokens
from absa_bench.data.own.records import as_record, is_text, placed_records
from absa_bench.data.readers import PLACEHOLDER, SIGNED_LABELS, fill_placeholders, three_line_records, xml_sentences
from absa_bench.errors import BenchError

REQUIRED = ("text", "aspect", "label")
XML_START = re.compile(r"\s*<([?!]|[\w:]+[^<>]*>\s*<)")
TRIPLES_START = re.compile(r"\s*[^\n]+#### *\[")
FIRST_LINES = re.compile(r"\s*(.*)\s*(.*)\s*(.*)")


@dataclass(frozen=True, slots=True)
class Row:
    place: str
    record: int
    position: int
    cells: Cells
    tokenised: bool = False
    words: tuple[str, ...] = ()  # the file's own, which its offsets then count
    parse: Parse | None = None
    fields: Record = field(default_factory=dict)  # all that the file says of it, under the file's names

    def item_id(self, split: str) -> str:
        return f"{split}-{self.record}-{self.position}"


def read_rows(file: UserFile) -> Iterator[Row]:
    columns = Columns(ITEM_SPELLINGS, REQUIRED, file.options.columns)
    if is_text(file) and not JSON_START.match(file.text):
        if XML_START.match(file.text):
            return _rows(file, _xml_records(file, columns), columns)
        if TRIPLES_START.match(file.text):
            return _rows(file, _triple_records(file), Columns(ITEM_SPELLINGS, REQUIRED, {}))
        if _is_three_line(file.text, columns):
            return _three_line_rows(file)
    return _rows(file, placed_records(file, columns), columns)


def is_corpus_format(file: UserFile) -> bool:
    """XML, triples or three lines, which only `read_rows` reads."""
    start = "" if not is_text(file) or JSON_START.match(file.text) else file.text.lstrip().partition("\n")[0]
    return bool(start and (XML_START.match(file.text) or TRIPLES_START.match(start) or PLACEHOLDER in start))


def _rows(file: UserFile, records: list[Placed], columns: Columns) -> Iterator[Row]:
    for number, (place, value) in enumerate(records):
        with file.row(place):
            record = with_lists(as_record(value), columns)
            if not any(isinstance(each, list) for each in record.values()):
                yield Row(place, number, 0, columns.cells(record, file), fields=record)
                continue
            words, parse = own_tokens(record, columns)
            entries = aspect_entries(record, columns)
            if not entries:
                file.notes.add("skipped as a sentence with no aspect term", place)
            for position, entry in enumerate(entries):
                if words or entry is not record:
                    entry = _with_sentence(entry, record, words, columns)
                with file.row(place):
                    cells = columns.cells(entry, file)
                    yield Row(place, number, position, cells, words=words, parse=parse, fields=record | entry)


def _with_sentence(entry: Record, record: Record, words: tuple[str, ...], columns: Columns) -> Record:
    """The entry with its record's text, and with a term that is a list of tokens joined."""
    entry_texts, record_texts = (columns.candidates(each).get("text", []) for each in (entry, record))
    fields = {}
    for key, value in entry.items():
        if key not in entry_texts:
            fields[key] = " ".join(map(str, value)) if isinstance(value, list) else value
    if words:
        return fields | {columns.stated.get("text", "text"): " ".join(words)}
    return fields | {key: record[key] for key in record_texts}


def _xml_records(file: UserFile, columns: Columns) -> list[Placed]:
    try:
        sentences = xml_sentences(file.text.lstrip())
    except DefusedXmlException as error:
        raise BenchError(f"{file.path} declares XML entities, which are not expanded. Write them out.") from error
    except ElementTree.ParseError as error:
        raise BenchError(f"{file.path} is not well-formed XML ({error}).") from error
    if not sentences:
        raise BenchError(f"{file.path} is XML, but not SemEval's: it has no <sentence> element.")
    records = []
    for number, sentence in enumerate(sentences, 1):
        place = f"sentence {number}" if sentence.id is None else f"sentence id {sentence.id}"
        records.append((place, {columns.stated.get("text", "text"): sentence.text, "opinions": sentence.aspects}))
    return records


def _triple_records(file: UserFile) -> list[Placed]:
    records: list[Placed] = []
    for number, line in enumerate(file.text.split("\n"), 1):
        if line.strip():
            sentence, _, listed = line.rpartition("####")
            words = sentence.split()
            try:
                records.append((f"line {number}", {"tokens": words, "opinions": triple_entries(listed, words)}))
            except RowFault as fault:
                records.append((f"line {number}", fault))
    return records


def _is_three_line(text: str, columns: Columns) -> bool:
    """A third line that is only a label shows the format too, so that a missing placeholder can be named."""
    lines = FIRST_LINES.match(text)
    assert lines
    has_label = lines[3].strip().lower() in (*WORDS, *SIGNED_LABELS)
    has_header = any(names_in(line, columns) > 1 for line in lines.groups())
    return PLACEHOLDER in lines[1] or (has_label and not has_header)


def _three_line_rows(file: UserFile) -> Iterator[Row]:
    for number, (line, lines) in enumerate(three_line_records(file.text)):
        place = f"line {line}"
        with file.row(place):
            if PLACEHOLDER not in lines[0]:
                raise RowFault("an item of three lines must begin with a sentence that has $T$ for its aspect")
            if len(lines) != 3:
                raise RowFault("a sentence with $T$ must be followed by its aspect and its label")
            sentence, aspect, label = lines
            if sentence.count(PLACEHOLDER) > 1:
                file.notes.add("$T$ occurs more than once, so all are filled in and the first is the aspect", place)
            text, start = fill_placeholders(sentence, aspect)
            cells = {"text": text, "aspect": aspect, "label": label, "start": str(start)}
            yield Row(place, number, 0, cells, tokenised=True)
