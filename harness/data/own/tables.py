"""Delimited text and workbooks -> the records below the header."""

import io
import re
import warnings
import zipfile
import zlib
from bisect import bisect_left, bisect_right
from itertools import zip_longest
from typing import Any

from absa_bench.data.own.columns import Columns
from absa_bench.data.own.delimited import TOP, Line, delimited_lines
from absa_bench.data.own.file import UserFile
from absa_bench.data.own.findings import RowFault
from absa_bench.data.own.objects import Placed
from absa_bench.errors import BenchError

WORKBOOK = b"PK\x03\x04"
MERGED_RANGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")


def table_records(file: UserFile, columns: Columns) -> list[Placed]:
    lines = _sheet(file, columns) if file.content.startswith(WORKBOOK) else delimited_lines(file, columns)
    lines = [(place, cells) for place, cells in lines if _is_filled(cells)]
    header = _header(lines, columns)
    _check_header(file, header, lines, columns)
    records: list[Placed] = []
    begun = False
    for place, cells in lines:
        if cells is header:
            begun = True
        elif not begun:
            file.notes.add("skipped as a title above the header", place)
        elif cells == header:
            file.notes.add("skipped as a repeat of the header", place)
        elif _is_filled(cells[len(header) :]):
            records.append((place, RowFault("more fields than columns. Put the text in quotes, or name every column")))
        else:
            records.append((place, dict(zip_longest(header, cells[: len(header)], fillvalue=""))))
    return records


def _is_filled(cells: list[str]) -> bool:
    return any(map(str.strip, cells))


def _header(lines: list[Line], columns: Columns) -> list[str]:
    """The first row that has every required column, or else the one that comes closest."""
    return min((cells for _, cells in lines[:TOP]), key=lambda cells: len(columns.lacking(cells)), default=[])


def _check_header(file: UserFile, header: list[str], lines: list[Line], columns: Columns) -> None:
    columns.choose(header, file)  # only here can two columns have the very same name
    lacking = columns.lacking(header)
    lists = (cell for _, cells in lines for cell in cells if cell.lstrip().startswith("[{"))
    if not lacking or (columns.required[0] not in lacking and any(lists)):
        return
    json_line = next((place for place, cells in lines[:TOP] if re.match(r'\s*[{[]\s*(["{]|$)', cells[0])), None)
    if json_line and not columns.candidates(header):
        raise BenchError(f"{file.path} seems to hold JSON from {json_line}. Remove what stands above and below it.")
    message = f"{file.path} has no column for {columns.explain_lacking(header)}."
    if not columns.candidates(header):
        message += (
            "\nIf that is no header row, the file is in a layout that is not read, such as tagged words, quadruples "
            "or marks in the text. Save it as a table with a header."
        )
    raise BenchError(message)


def _sheet(file: UserFile, columns: Columns) -> list[Line]:
    try:
        sheets = _sheets(file)
    except (zipfile.BadZipFile, zlib.error, OSError, KeyError, ValueError, SyntaxError) as error:
        raise BenchError(f"{file.path} is a zip archive, but not a readable xlsx workbook ({error}).") from error
    fitting = [name for name, lines in sheets.items() if not columns.lacking(_header(lines, columns))]
    if len(fitting) > 1:
        raise BenchError(f"{file.path} has data on the sheets {', '.join(fitting)}. Save each as a file of its own.")
    name = next(iter(fitting or sheets), "")
    if len(sheets) > 1:
        file.notes.add(f"only the sheet '{name}' is read, as the others lack the columns")
    return sheets.get(name, [])


def _sheets(file: UserFile) -> dict[str, list[Line]]:
    """Those that are not empty, by name."""
    from openpyxl.reader.excel import ExcelReader  # slow to import

    reader = ExcelReader(io.BytesIO(file.content), read_only=True, data_only=True)
    file.check_size(sum(member.file_size for member in reader.archive.infolist()))
    # Its warnings are about styles and extensions, which would be lost on saving.
    with warnings.catch_warnings(action="ignore"):
        reader.read()
        # It lists merged cells only if it holds every cell in memory, so they are taken from the sheet's XML.
        parts = {sheet.name: part.target for sheet, part in reader.parser.find_sheets()}
        sheets = {each.title: _sheet_lines(each, reader.archive.read(parts[each.title])) for each in reader.wb}
    return {name: lines for name, lines in sheets.items() if lines}


def _sheet_lines(sheet: Any, xml: bytes) -> list[Line]:
    """A merged cell counts for each of its rows."""
    from openpyxl.utils import range_boundaries
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some programs state too few rows
    rows = {}
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = ["" if value is None else unescape(str(value)).replace("\r\n", "\n") for value in values]
        if _is_filled(cells):
            rows[number] = cells
    numbers = list(rows)
    merged: list[Any] = [range_boundaries(found.decode()) for found in MERGED_RANGE.findall(xml)]
    for column, top, _, bottom in merged:
        if len(rows.get(top, [])) >= column:
            for number in numbers[bisect_left(numbers, top + 1) : bisect_right(numbers, bottom)]:
                rows[number] += [""] * (column - len(rows[number]))
                rows[number][column - 1] = rows[top][column - 1]
    return [(f"row {number}", cells) for number, cells in rows.items()]
