"""JSON and JSON Lines -> one object for each record."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from absa_bench.data.own.columns import Cells, Columns, pick
from absa_bench.data.own.file import UserFile
from absa_bench.data.own.findings import RowFault
from absa_bench.errors import BenchError

JSON_START = re.compile(r"""\s*(\[\s*)*(\{\s*["'}]|\[\s*\])""")
VISIBLE = re.compile(r"\S")
Object = dict[str, Any]


def is_json(file: UserFile) -> bool:
    return bool(JSON_START.match(file.text))


def json_objects(file: UserFile, columns: Columns) -> Iterator[tuple[str, Object]]:
    values = list(_values(file))
    for place, value in _unwrapped(*values[0], columns) if len(values) == 1 else values:
        if isinstance(value, dict):
            yield place, value
        else:
            file.faults.add("a record must be a JSON object", place, str(value))


class ObjectReader:
    """Takes the wanted fields from objects, which may each have other keys."""

    def __init__(self, file: UserFile, columns: Columns) -> None:
        self.file, self.columns = file, columns
        self.chosen: dict[tuple[str, ...], dict[str, int]] = {}

    def cells(self, fields: Object) -> Cells:
        if (keys := tuple(fields)) not in self.chosen:
            self.chosen[keys] = self.columns.choose(keys, self.file)
        if lacking := [column for column in self.columns.required if column not in self.chosen[keys]]:
            raise RowFault(f"there is no field for {self.columns.describe(lacking)}")
        return pick(list(fields.values()), self.chosen[keys])


def _values(file: UserFile) -> Iterator[tuple[str, Any]]:
    """One value after another. Numbers stay as they are written, since an aspect may be `1.50` or `NaN`."""
    decoder = json.JSONDecoder(
        parse_int=str, parse_float=str, parse_constant=str, object_pairs_hook=_without_repeats, strict=False
    )
    text, line, start, end = file.text, 1, 0, 0
    while visible := VISIBLE.search(text, end):
        line, start = line + text.count("\n", start, visible.start()), visible.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise BenchError(f"{file.path}, line {line}: the JSON that begins here is broken ({error}).") from error
        except (RowFault, RecursionError) as error:
            raise BenchError(f"{file.path}, line {line}: in the JSON that begins here, {error}.") from error
        yield f"line {line}", value


def _without_repeats(pairs: list[tuple[str, Any]]) -> Object:
    if len(fields := dict(pairs)) < len(pairs):
        raise RowFault(f"the key {Counter(key for key, _ in pairs).most_common(1)[0][0]!r} is repeated")
    return fields


def _unwrapped(place: str, value: Any, columns: Columns) -> list[tuple[str, Any]]:
    """The records in a file's only value: a list, perhaps under a key; or an object of records, or of columns."""
    if isinstance(value, list):
        return [(f"record {number}", record) for number, record in enumerate(value, 1)]
    found, parts = columns.candidates(list(value)), list(value.values())
    if all(isinstance(part, dict) for part in parts):
        if not found:
            return [(f"record {key!r}", record) for key, record in value.items()]
        keys = dict.fromkeys(key for part in parts for key in part)  # as pandas writes a table
        return [(f"record {key!r}", {name: part.get(key) for name, part in value.items()}) for key in keys]
    lists = [part for part in parts if isinstance(part, list) and any(isinstance(each, dict) for each in part)]
    if len(lists) == 1 and columns.required[0] not in found:
        return _unwrapped(place, lists[0], columns)
    return [(place, value)]
