"""Which of a file's column names are the wanted ones."""

import re
import reprlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from absa_bench.data.own.findings import Findings, RowFault
from absa_bench.errors import BenchError, unknown

Record = dict[str, Any]  # a row or an object, under the file's own names
Cells = dict[str, str]  # the wanted values of a record, under our names
Spellings = Mapping[str, tuple[str, ...]]  # for each column, the best name first
ITEM_SPELLINGS = {
    "text": ("text", "sentence", "review", "review text", "tweet", "comment", "raw text"),
    "aspect": ("aspect term", "term", "target entity", "aspect", "target", "span", "entity", "aspects", "terms"),
    "label": ("label", "polarity", "sentiment", "label text", "labels", "polarities", "sentiments"),
    "start": ("start", "from", "begin"),
    "end": ("end", "to"),
    "ordinal": ("ordinal",),
}


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    """`Aspect Term`, `aspect_term` and `aspectTerm` are one name."""
    return re.sub(r"[\W_]", "", name).lower()


class Columns:
    """The columns that are wanted from one file. Those `stated` by --columns go by that name alone."""

    def __init__(self, spellings: Spellings, required: Sequence[str], stated: Mapping[str, str]) -> None:
        for column in stated:
            if column not in spellings:
                raise BenchError(f"--columns: {unknown('column', column, spellings)}")
            if column in required and not stated[column]:
                raise BenchError(f"--columns: the {column} is needed, so give its name.")
        self.stated = {column: name for column, name in stated.items() if name}
        taken = {plain(name) for name in self.stated.values()}
        self.spellings = {
            column: [name for name in names if plain(name) not in taken]
            for column, names in spellings.items()
            if column not in stated
        }
        self.spellings |= {column: [name] for column, name in self.stated.items()}
        self.required = list(dict.fromkeys([*required, *self.stated]))
        self._found: dict[tuple[str, ...], dict[str, list[str]]] = {}

    def candidates(self, names: Iterable[str]) -> dict[str, list[str]]:
        """For each column that is there, the names that could be it, the best first."""
        if (names := tuple(names)) not in self._found:
            by_spelling = defaultdict(list)
            for name in names:
                by_spelling[plain(name)].append(name)
            self._found[names] = {}
            for column, spellings in self.spellings.items():
                if matching := [name for spelling in spellings for name in by_spelling[plain(spelling)]]:
                    self._found[names][column] = matching
        return self._found[names]

    def lacking(self, names: Iterable[str]) -> list[str]:
        found = self.candidates(names)
        return [column for column in self.required if column not in found]

    def value(self, record: Record, column: str) -> Any:
        names = self.candidates(record).get(column)
        return record[names[0]] if names else None

    def choose(self, names: Iterable[str], findings: Findings) -> dict[str, str]:
        """Each column's name in the file. A choice among several is noted."""
        found = self.candidates(names)
        for column, (best, *others) in found.items():
            if others and plain(others[0]) == plain(best):
                findings.faults.add(f"two columns are called '{best.strip()}'. Rename one")
            elif others:
                unused = " or ".join(f"'{other.strip()}'" for other in others)
                findings.notes.add(f"the {column} is taken from '{best.strip()}', not from {unused}")
        return {column: matching[0] for column, matching in found.items()}

    def cells(self, record: Record, findings: Findings) -> Cells:
        """Outer spaces stay only in the text, where offsets may count them."""
        if self.lacking(record):
            raise RowFault(f"there is no field for {self.explain_lacking(list(record))}")
        cells = {}
        for column, name in self.choose(record, findings).items():
            if isinstance(record[name], list | dict):
                raise RowFault(f"the {column} must be a single value", str(record[name]))
            cell = "" if record[name] is None else str(record[name])
            cells[column] = cell if column == "text" else cell.strip()
        return cells

    def explain_lacking(self, names: Sequence[str]) -> str:
        """The columns that are not among these names, and what to do about it."""
        lacking = self.lacking(names)
        wanted = "; ".join(map(self._describe, lacking))
        present = ", ".join(reprlib.repr(name) for name in names[:12]) or "nothing"
        if lacking == ["aspect"] and any("category" in plain(name) for name in names):
            return f"aspect among {present}. A category cannot be used: the aspect must be words of the text"
        example = ",".join(f"{column}=NAME" for column in lacking)
        return f"{wanted} among {present}. Give other names with --columns {example}"

    def _describe(self, column: str) -> str:
        if column in self.stated:
            return f"{column} ('{self.stated[column]}')"
        others = [name for name in self.spellings[column] if name != column][:2]
        return f"{column} (or {', '.join(others)})" if others else column
