"""CSV, TSV and their kin -> rows of cells."""

import csv
import io
import re

from absa_bench.data.own.columns import Columns
from absa_bench.data.own.file import TOO_LONG, UserFile
from absa_bench.errors import BenchError

DELIMITERS = "\t,;|"
OFTEN_UNQUOTED = "\t|"  # text seldom holds these, so many programs write such files with no quoting at all
TOP = 100  # rows among which the header is looked for
UNCLOSED = 'a quotation mark is not closed at the end of its cell. Inside a quoted cell, write it twice ("")'
Line = tuple[str, list[str]]  # a place, and the cells there


def delimited_lines(file: UserFile, columns: Columns) -> list[Line]:
    filled = [line for line in file.text.split("\n") if line.strip()]
    header = max(filled[:TOP], key=lambda line: names_in(line, columns))
    delimiter = max(DELIMITERS, key=lambda each: (names_in(header, columns, each), header.count(each)))
    width = header.count(delimiter)
    is_grid = all(line.count(delimiter) == width for line in filled[filled.index(header) :])
    try:
        return _quoted_lines(file, delimiter, width if is_grid or delimiter in OFTEN_UNQUOTED else 0)
    except BenchError:
        # A file that lacks the columns is refused for that, whatever its quotation marks.
        if delimiter not in OFTEN_UNQUOTED and not columns.lacking(header.split(delimiter)):
            raise
    file.notes.add("its quotation marks do not enclose cells, so they are read as text")
    return [(f"line {number}", line.split(delimiter)) for number, line in enumerate(file.text.split("\n"), 1)]


def names_in(line: str, columns: Columns, delimiters: str = DELIMITERS) -> int:
    """How many of the wanted columns it would name as a header."""
    return len(columns.candidates(re.split(f"[{delimiters}]", line)))


def _quoted_lines(file: UserFile, delimiter: str, width: int) -> list[Line]:
    """Lines with `width` delimiters each are rows, so a cell that spans them began with a stray quote. 0 if unsure."""
    # Only a strict reader notices other stray quotes, and it allows no spaces around a quoted cell.
    inside = rf"[^{re.escape(delimiter)}\n]"
    text = re.sub(rf'(?<!{inside}) *+((?:"[^"]*+")++) *(?!{inside})', r"\1", file.text)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True)
    lines, number = [], 1
    try:
        for cells in reader:
            if reader.line_num > number:
                spanned = filter(str.strip, delimiter.join(cells).split("\n"))
                if width and len(cells) > 1 and all(line.count(delimiter) >= width for line in spanned):
                    raise csv.Error("rows are fused")
                file.notes.add("a quoted cell runs over several lines, which are read as one row", f"line {number}")
            lines.append((f"line {number}", cells))
            number = reader.line_num + 1
    except csv.Error as error:
        too_long = "field limit" in str(error) and reader.line_num == number
        raise BenchError(f"{file.path}, line {number}: {TOO_LONG if too_long else UNCLOSED}.") from error
    return lines
