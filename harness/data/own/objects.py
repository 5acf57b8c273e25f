"""JSON, JSON Lines and Parquet -> one value for each record."""

import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from absa_bench.data.own.columns import Columns, Record, plain
from absa_bench.data.own.file import UserFile
from absa_bench.data.own.findings import RowFault
from absa_bench.errors import BenchError

JSON_START = re.compile(r"""\s*(\[\s*)*(\{\s*["'}]|\[\s*\]|\[\s*"[^"]*"\s*[],])""")
VISIBLE = re.compile(r"\S")
MAX_PARQUET_ROWS = 2_000_000  # its size does not bound them, since a repeated value is stored once
Placed = tuple[str, Any]  # a place, such as `line 7`, and the record there, or the RowFault that it has


def json_records(file: UserFile, columns: Columns) -> list[Placed]:
    values = list(_values(file))
    if len(values) > 1:
        return values
    place, value = values[0]
    return _unwrapped(file, place, value, columns)


def parquet_records(file: UserFile) -> list[Placed]:
    from pyarrow import ArrowException, parquet  # slow to import

    try:
        table = parquet.ParquetFile(io.BytesIO(file.content))
        file.check_size(sum(table.metadata.row_group(index).total_byte_size for index in range(table.num_row_groups)))
        if table.metadata.num_rows > MAX_PARQUET_ROWS:
            raise BenchError(f"{file.path} holds more than {MAX_PARQUET_ROWS:,} rows. Use a sample of them.")
        return [(f"row {number}", record) for number, record in enumerate(table.read().to_pylist(), 1)]
    except (ArrowException, OSError, ValueError) as error:
        raise BenchError(f"{file.path} is not a readable Parquet file ({error}).") from error


def _values(file: UserFile) -> Iterator[Placed]:
    """One value after another. Numbers stay as they are written, since an aspect may be `1.50` or `NaN`."""
    decoder = json.JSONDecoder(
        parse_int=str, parse_float=str, parse_constant=str, object_pairs_hook=_without_repeats, strict=False
    )
    text, line, start, end = file.text, 1, 0, 0
    is_json_lines = not re.search(r"(?m)^[ \t]*[^{\s]", text)
    while visible := VISIBLE.search(text, end):
        line += text.count("\n", start, visible.start())
        start = visible.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except (json.JSONDecodeError, RowFault, RecursionError) as error:
            if not is_json_lines:
                raise BenchError(f"{file.path}, line {line}: the JSON that begins here is broken ({error}).") from error
            value = RowFault(f"the JSON that begins here is broken ({getattr(error, 'msg', error)})")
            end = text.find("\n", start) + 1 or len(text)
        yield f"line {line}", value


def _without_repeats(pairs: list[tuple[str, Any]]) -> Record:
    if len(fields := dict(pairs)) < len(pairs):
        repeated, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise RowFault(f"the key {repeated!r} is repeated")
    return fields


def _unwrapped(file: UserFile, place: str, value: Any, columns: Columns) -> list[Placed]:
    """The records in a file's only value: a list or an object of them, perhaps under a key; or an object of columns."""
    if isinstance(value, list):
        return [(f"record {number}", record) for number, record in enumerate(value, 1)]
    if not isinstance(value, dict):
        return [(place, value)]
    all_objects = all(isinstance(part, dict) for part in value.values())
    if all_objects and columns.candidates(value):  # as pandas writes a table
        keys = dict.fromkeys(key for part in value.values() for key in part)
        return [(f"record {key!r}", {name: part.get(key) for name, part in value.items()}) for key in keys]
    if _is_column_lists(value, columns):
        rows = zip(*value.values(), strict=True)
        return _unwrapped(file, place, [dict(zip(value, row, strict=True)) for row in rows], columns)
    if _is_record(value, columns):
        return [(place, value)]
    holders = [key for key, part in value.items() if any(_is_record(each, columns) for each in _members(part))]
    if all_objects and (not holders or any(_is_record(part, columns) for part in value.values())):
        return [(f"record {key!r}", record) for key, record in value.items()]
    if len(holders) > 1:
        raise BenchError(f"{file.path} has data under the keys {', '.join(holders)}. Save each as a file of its own.")
    # With no record in sight, those that there may be are shown in the refusal.
    holders = holders or [key for key, part in value.items() if _members(part)]
    return _unwrapped(file, place, value[holders[0]], columns) if holders else [(place, value)]


def _is_record(value: Record, columns: Columns) -> bool:
    has_tokens = any(plain(key) in ("token", "tokens", "words") and isinstance(value[key], list) for key in value)
    return has_tokens or columns.required[0] in columns.candidates(value)


def _is_column_lists(value: Record, columns: Columns) -> bool:
    if columns.lacking(value) or not all(isinstance(part, list) for part in value.values()):
        return False
    return len({len(part) for part in value.values()}) == 1


def _members(value: Any) -> list[Record]:
    """The objects directly inside a list or an object."""
    if not isinstance(value, list | dict):
        return []
    return [each for each in (value.values() if isinstance(value, dict) else value) if isinstance(each, dict)]
