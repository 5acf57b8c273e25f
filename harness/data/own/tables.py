"""Delimited text and workbooks -> the rows below the header."""

import io
import reprlib
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing

from absa_bench.data.own.columns import Cells, Columns, pick
from absa_bench.data.own.delimited import TOP, Line, delimited_lines
from absa_bench.data.own.file import UserFile
from absa_bench.errors import BenchError


def is_workbook(file: UserFile) -> bool:
    return file.content.startswith(b"PK\x03\x04")


def table_records(file: UserFile, columns: Columns) -> list[tuple[str, Cells]]:
    lines = _filled(_sheet(file, columns) if is_workbook(file) else delimited_lines(file, columns))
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
