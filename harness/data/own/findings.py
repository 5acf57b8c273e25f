"""What reading found, counted by cause, so that a large file gives a few lines and not thousands."""

import logging
import reprlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from absa_bench.errors import Problems

EXAMPLES = 3
log = logging.getLogger(__name__)


class RowFault(Exception):
    """One row cannot be read. Takes the cause and, optionally, the value at fault."""


class Tally:
    def __init__(self, origin: str) -> None:
        self.origin = origin
        self.counts: Counter[str] = Counter()
        self.examples: defaultdict[str, dict[str, str]] = defaultdict(dict)

    def add(self, cause: str, place: str = "", value: str = "") -> None:
        """Without a place, the cause concerns the whole file. Examples differ in their value, if they have one."""
        self.counts[cause] += 1
        if place and len(self.examples[cause]) < EXAMPLES:
            self.examples[cause].setdefault(value or place, f"{place} {reprlib.repr(value)}" if value else place)

    def lines(self) -> list[str]:
        return [f"{self.origin}{self._rows(cause)}: {cause}." for cause in self.counts]

    def _rows(self, cause: str) -> str:
        count, examples = self.counts[cause], ", ".join(self.examples[cause].values())
        if count == 1 or not examples:
            return examples and f", {examples}"
        return f", {count:,} rows ({examples}{', ...' * (count > len(self.examples[cause]))})"


class Findings:
    def __init__(self, origin: str) -> None:
        self.notes, self.faults = Tally(origin), Tally(origin)

    @contextmanager
    def row(self, place: str) -> Iterator[None]:
        """Counts a RowFault, so that reading goes on with the next row."""
        try:
            yield
        except RowFault as fault:
            cause, *value = fault.args
            self.faults.add(cause, place, *value)

    def report(self) -> None:
        """Raises the faults, if there are any, and otherwise warns of the notes."""
        problems = Problems()
        for line in self.faults.lines():
            problems.add(line)
        problems.raise_any()
        for line in self.notes.lines():
            log.warning("%s", line)
