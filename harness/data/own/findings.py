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
        self.examples: dict[str, dict[str, str]] = defaultdict(dict)

    def add(self, cause: str, place: str = "", value: str = "") -> None:
        """Without a place, the cause concerns the whole file. Examples differ in their value, if they have one."""
        self.counts[cause] += 1
        if place and len(self.examples[cause]) < EXAMPLES:
            self.examples[cause].setdefault(value or place, f"{place} {reprlib.repr(value)}" if value else place)

    def lines(self) -> list[str]:
        return [f"{self._where(cause)}: {cause}." for cause in self.counts]

    def _where(self, cause: str) -> str:
        count, examples = self.counts[cause], list(self.examples.get(cause, {}).values())
        if count == 1 or not examples:
            return ", ".join([self.origin, *examples])
        if count > len(examples):
            examples.append("...")
        return f"{self.origin}, {count:,} rows ({', '.join(examples)})"


class Findings:
    """Notes, which are said aloud, and faults, for which the input is refused."""

    def __init__(self, origin: str, skip_bad_rows: bool | None) -> None:
        """`skip_bad_rows` is None where that option is not on offer."""
        self.origin, self.skip_bad_rows = origin, skip_bad_rows
        self.notes, self.faults = Tally(origin), Tally(origin)

    @contextmanager
    def row(self, place: str) -> Iterator[None]:
        """Counts a RowFault, so that reading goes on with the next row."""
        try:
            yield
        except RowFault as fault:
            cause, *value = fault.args
            if self.skip_bad_rows:
                self.notes.add(f"skipped, because {cause}", place, *value)
            else:
                self.faults.add(cause, place, *value)

    def refusals(self, good_rows: int) -> list[str]:
        lines = self.faults.lines()
        if not lines and not good_rows:
            return ["\n".join([f"{self.origin} holds no item to use.", *self.notes.lines()])]
        if good_rows and self.faults.examples and self.skip_bad_rows is not None:
            lines[-1] += f"\n--skip-bad-rows leaves such rows out, and reads the other {good_rows:,}."
        return lines

    def report(self, good_rows: int) -> None:
        """Raises the refusals, if there are any, and otherwise warns of the notes."""
        problems = Problems()
        for refusal in self.refusals(good_rows):
            problems.add(refusal)
        problems.raise_any()
        for line in self.notes.lines():
            log.warning("%s", line)
