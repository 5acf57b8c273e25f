"""The marked blocks of a user's Markdown or LaTeX file. No byte outside them is ever changed."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

from absa_bench.errors import BenchError

MAX_PAGE_BYTES = 20_000_000
LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
ANY_MARKER = re.compile(r"(?i)(?:<!--|%)\s*(?:absa-bench\s+table\b|end\s+absa-bench)")
CONTAINER = r"(?:[ \t>]|[-+*] |\d+[.)] )*"  # the marks of the quotes and lists that a line is in
# A block's first line, which holds its options, and its last.
MARKERS = {
    "markdown": (
        re.compile(rf"({CONTAINER})<!-- *absa-bench table\b(.*?)-->\s*"),
        re.compile(rf"{CONTAINER}<!-- *end absa-bench *-->\s*"),
    ),
    "latex": (re.compile(r"([ \t]*)% *absa-bench table\b(.*)\s*"), re.compile(r"[ \t]*% *end absa-bench\s*")),
}
ENDINGS = {"markdown": "<!-- end absa-bench -->", "latex": "% end absa-bench"}
LATEX_EXAMPLE = re.compile(r"(?ms)^[ \t]*\\begin\{([vV]erbatim\*?|lstlisting|minted)\}.*?\\end\{\1\}|^```\w*$.*?^```$")
BYTE_ORDER_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
MARKDOWN = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table")


class Block(NamedTuple):
    options: str
    line: int  # of its opening, from 1. So it is also the index of its first line of content
    end: int  # the index of its closing line
    prefix: str  # what keeps a line within the block's quote or list


@dataclass(frozen=True)
class Page:
    path: Path
    form: str
    byte_order_mark: bytes
    encoding: str
    lines: list[str]  # each with its own line end
    blocks: list[Block]

    @property
    def text(self) -> str:
        return _joined(self.lines)

    def text_of(self, block: Block) -> str:
        prefix = re.compile(rf"[ \t>]{{0,{len(block.prefix)}}}")
        return _joined([prefix.sub("", line, count=1) for line in self.lines[block.line : block.end]])

    def filled(self, contents: list[str]) -> bytes:
        """The file, with these texts in its blocks."""
        lines = list(self.lines)
        for block, content in reversed(list(zip(self.blocks, contents, strict=True))):
            opening = lines[block.line - 1]
            line_end = opening[len(opening.rstrip("\r\n")) :]
            new_lines = ["", *self._encodable(content).split("\n"), ""]
            lines[block.line : block.end] = [(block.prefix + line).rstrip() + line_end for line in new_lines]
        if len(_find_blocks(self.path, lines, self.form)) != len(self.blocks):
            raise BenchError(f"{self.path} is unchanged: a table would hide the markers after it.")
        return self.byte_order_mark + "".join(lines).encode(self.encoding, _errors(self.encoding))

    def _encodable(self, content: str) -> str:
        """A file that is not in Unicode could be in any encoding, and only ASCII reads the same in them all."""
        if self.encoding != "cp1252" or content.isascii():
            return content
        if self.form == "markdown":
            return content.encode("ascii", "xmlcharrefreplace").decode()
        raise BenchError(f"{self.path} is unchanged: it is not in UTF-8, and a table holds more than ASCII.")


def has_marker(path: Path) -> bool:
    """Anywhere, even in an example, and in any encoding. Such a file is a user's own writing."""
    if not path.is_file():
        return False
    return bool(ANY_MARKER.search(_content(path).replace(b"\0", b"").decode("latin-1")))


def read_page(path: Path, form: str) -> Page:
    content = _content(path)
    if len(content) > MAX_PAGE_BYTES:
        raise BenchError(f"{path} holds more than {MAX_PAGE_BYTES // 10**6} MB. Keep its tables in a smaller file.")
    mark = next((mark for mark in BYTE_ORDER_MARKS if content.startswith(mark)), b"")
    is_utf_8 = content.decode("utf-8", "ignore").encode() == content
    encoding = BYTE_ORDER_MARKS.get(mark) or ("utf-8" if is_utf_8 else "cp1252")
    try:
        lines = LINE.findall(content.removeprefix(mark).decode(encoding, _errors(encoding)))
    except UnicodeError as error:
        raise BenchError(f"Cannot read {path}: {error}.") from error
    return Page(path, form, mark, encoding, lines, _find_blocks(path, lines, form))


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_PAGE_BYTES + 1)
    except OSError as error:
        raise BenchError(f"Cannot read {path}: {error.strerror}.") from error


def _errors(encoding: str) -> str:
    """The handler with which bytes that mean nothing in this encoding come back as they were."""
    return "surrogatepass" if encoding.startswith("utf-16") else "surrogateescape"


def _joined(lines: list[str]) -> str:
    return "".join(line.rstrip("\r\n") + "\n" for line in lines)


def _find_blocks(path: Path, lines: list[str], form: str) -> list[Block]:
    first, last = MARKERS[form]
    blocks: list[Block] = []
    opened = None
    for index in _marker_lines(lines, form):
        opening = first.fullmatch(lines[index])
        if opening and opened:
            break
        if opening:
            prefix = re.sub(r"[^>\t]", " ", opening[1]) if form == "markdown" else ""
            opened = Block(opening[2], index + 1, 0, prefix)
        elif not last.fullmatch(lines[index]):
            raise BenchError(f"{path}, line {index + 1}: put this marker on one line of its own, in lower case.")
        elif opened:
            blocks.append(opened._replace(end=index))
            opened = None
        else:
            raise BenchError(f"{path}, line {index + 1}: this ends no block.")
    if opened:
        raise BenchError(f"{path}, line {opened.line}: this block has no end. Close it with a line: {ENDINGS[form]}")
    return blocks


def _marker_lines(lines: list[str], form: str) -> list[int]:
    """The indices of the lines that hold a marker, apart from examples in code."""
    text = _joined(lines)
    if form == "markdown":
        return sorted(_markdown_marker_lines(text))
    live = LATEX_EXAMPLE.sub(lambda example: "\n" * example[0].count("\n"), text)
    return [index for index, line in enumerate(live.split("\n")) if ANY_MARKER.match(line.lstrip())]


def _markdown_marker_lines(text: str) -> Iterator[int]:
    for token in MARKDOWN.parse(text):
        if not token.map or "absa-bench" not in token.content.lower():
            continue
        in_text = any(child.type == "html_inline" and ANY_MARKER.match(child.content) for child in token.children or [])
        if token.type == "html_block" or in_text:
            for marker in ANY_MARKER.finditer(token.content):
                if marker[0].startswith("<!--"):
                    yield token.map[0] + token.content.count("\n", 0, marker.start())
