"""A user's file: its content, and what was noticed while reading it."""

import math
import re
from functools import cached_property
from pathlib import Path

from charset_normalizer import from_bytes

from absa_bench.data.own.findings import Findings
from absa_bench.errors import BenchError
from absa_bench.spec.reading import AS_USUAL, ReadOptions

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
BYTE_ORDER_MARKS = re.compile("(?m)^\N{BYTE ORDER MARK}")  # files that were joined keep one each
MAX_BYTES = 500_000_000
MAX_CHARACTERS = 100_000
TOO_LONG = f"a text is longer than {MAX_CHARACTERS:,} characters. Split it into sentences"


class UserFile(Findings):
    def __init__(self, path: Path, options: ReadOptions = AS_USUAL) -> None:
        super().__init__(str(path), options.skip_bad_rows)
        self.path, self.options = path, options

    @cached_property
    def content(self) -> bytes:
        try:
            self.check_size(self.path.stat().st_size)
            return self.path.read_bytes()
        except OSError as error:
            raise BenchError(f"Cannot read {self.path}: {error.strerror}.") from error

    @cached_property
    def text(self) -> str:
        """With every kind of line end as a line feed."""
        encoding = self.options.encoding
        try:
            text = self.content.decode(encoding) if encoding else self._in_a_usual_encoding()
        except (LookupError, UnicodeError) as error:
            raise BenchError(f"Cannot read {self.path} with --encoding {encoding}: {error}.") from error
        if not text.strip():
            raise BenchError(f"{self.path} is empty.")
        return re.sub("\r\n?", "\n", BYTE_ORDER_MARKS.sub("", text))

    def _in_a_usual_encoding(self) -> str:
        # By order, not by the library's `best()`: that judges looks, and takes some sound UTF-8 for Windows-1252.
        readings = from_bytes(self.content, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
        decoded = min(readings, key=lambda reading: ENCODINGS.index(reading.encoding), default=None)
        if decoded is None or "\0" in str(decoded):
            raise BenchError(
                f"{self.path} is not text in UTF-8, UTF-16 or Windows-1252, or it holds NUL characters. "
                "Name its encoding with --encoding, or save it as UTF-8 or as an xlsx workbook."
            )
        if decoded.encoding == "cp1252" and not self.content.isascii():
            self.notes.add("read as Windows-1252. If that is not its encoding, name the right one with --encoding")
        return str(decoded)

    def check_size(self, size: int) -> None:
        if size > MAX_BYTES:
            raise BenchError(f"{self.path} holds more than {MAX_BYTES // 10**6} MB. Use a sample of its rows.")
