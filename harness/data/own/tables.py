"""Delimited text and workbooks -> the rows below the header."""

import csv
import io
import re
import reprlib
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice

from absa_bench.data.own.columns import Cells, Columns, pick
from absa_bench.data.own.file import TOO_LONG, UserFile
from absa_bench.errors import BenchError

DELIMITERS = ",\t;|"
TOP = 100  # rows among which the header is looked for
Line = tuple[str, list[str]]  # a place, and the cells there


def is_workbook(file: UserFile) -> bool:
    return file.content.startswith(b"PK\x03\x04")


def table_records(file: UserFile, columns: Columns) -> list[tuple[str, Cells]]:
    lines = _filled(_sheet(file, columns) if is_workbook(file) else _delimited(file, columns))
    if lacking := columns.lacking(header := _header(lines, columns)):
        found = ", ".join(reprlib.repr(name) for name in header[:12]) or "nothing"
        raise BenchError(f"{file.path} has no column for {columns.describe(lacking)}. Its header reads: {found}.")
    chosen, records, begun = columns.choose(header, file), [], False
    for place, cells in lines:
        if cells is header:
            begun = True
        elif not begun:
            file.notes.add("skipped as a title above the header", place)
        elif cells == header:
            file.notes.add("skipped as a repeat of the header", place)
        elif any(cell.strip() for cell in cells[len(header) :]):
            file.faults.add("more fields than columns. Put the text in quotes, or name every column", place)
        else:
            records.append((place, pick(cells, chosen)))
    return records


def _filled(lines: Iterable[Line]) -> list[Line]:
    return [(place, cells) for place, cells in lines if any(map(str.strip, cells))]


def _header(lines: list[Line], columns: Columns) -> list[str]:
    """The first row that has every required column, or else the one that comes closest."""
    return min((cells for _, cells in lines[:TOP]), key=lambda cells: len(columns.lacking(cells)), default=[])


def _delimited(file: UserFile, columns: Columns) -> list[Line]:
    top = list(islice(filter(str.strip, io.StringIO(file.text)), TOP))

    def fit(delimiter: str) -> tuple[int, int]:
        header = _header([("", line.strip().split(delimiter)) for line in top], columns)
        return len(columns.candidates(header)), len(header)

    delimiter = max(DELIMITERS, key=fit)
    try:
        return list(_quoted(file, delimiter))
    except BenchError:
        if delimiter != "\t":
            raise
    file.notes.add("its quotation marks do not enclose cells, so they are read as text")  # as in plain TSV
    return [(f"line {number}", line.split("\t")) for number, line in enumerate(file.text.split("\n"), 1)]


def _quoted(file: UserFile, delimiter: str) -> Iterator[Line]:
    # Only a strict reader notices a stray quote, which would swallow rows. It allows no space after a closing one.
    edge = rf"[^{re.escape(delimiter)}\n]"
    text = re.sub(rf'(?<!{edge}) *+((?:"[^"]*+")++) *(?!{edge})', r"\1", file.text)
    reader, number = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True), 1
    try:
        for cells in reader:
            if reader.line_num > number:
                file.notes.add("a quoted cell runs over several lines, which are read as one row", f"line {number}")
            yield f"line {number}", cells
            number = reader.line_num + 1
    except csv.Error as error:
        too_long = "field limit" in str(error) and reader.line_num == number
        cause = 'a quotation mark is not closed at the end of its cell. Inside a quoted cell, write it twice ("")'
        raise BenchError(f"{file.path}, line {number}: {TOO_LONG if too_long else cause}.") from error


def _sheet(file: UserFile, columns: Columns) -> list[Line]:
    try:
        sheets = dict(_sheets(file))
    except (zipfile.BadZipFile, zlib.error, OSError, KeyError, ValueError, SyntaxError) as error:
        raise BenchError(f"{file.path} is a zip archive, but not a readable xlsx workbook ({error}).") from error
    fitting = [name for name, lines in sheets.items() if not columns.lacking(_header(lines, columns))]
    if len(fitting) > 1:
        raise BenchError(f"{file.path} has data on the sheets {', '.join(fitting)}. Save each as a file of its own.")
    name = next(iter(fitting or sheets), "")
    if len(sheets) > 1:
        file.notes.add(f"only the sheet '{name}' is read, as the others lack the columns")
    return sheets.get(name, [])


def _sheets(file: UserFile) -> Iterator[tuple[str, list[Line]]]:
    from openpyxl import load_workbook  # slow to import
    from openpyxl.utils.escape import unescape

    def as_text(value: object) -> str:
        return "" if value is None else unescape(str(value)).replace("\r\n", "\n")

    content = io.BytesIO(file.content)
    file.check_size(sum(member.file_size for member in zipfile.ZipFile(content).infolist()))
    # Its warnings are about styles and extensions, which would be lost on saving.
    with warnings.catch_warnings(action="ignore"), closing(load_workbook(content, True, data_only=True)) as workbook:
        for sheet in workbook.worksheets:
            sheet.reset_dimensions()  # some programs state too few rows
            rows = enumerate(sheet.iter_rows(values_only=True), 1)
            if lines := _filled((f"row {number}", [*map(as_text, row)]) for number, row in rows):
                yield sheet.title, lines
