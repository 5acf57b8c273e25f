"""Which of a file's column names are the wanted ones."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from absa_bench.data.own.file import UserFile
from absa_bench.data.own.findings import RowFault

Cells = dict[str, str]


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    """`Aspect Term`, `aspect_term` and `aspectTerm` are one name."""
    return re.sub(r"[\W_]", "", name).lower()


@dataclass(frozen=True)
class Columns:
    spellings: dict[str, tuple[str, ...]]  # for each column, the best first
    required: tuple[str, ...] = ()

    def candidates(self, names: Sequence[str]) -> dict[str, list[int]]:
        """For each column that is there, the places of the names that could be it."""
        given = [plain(name) for name in names]
        found = {
            column: [i for wanted in dict.fromkeys(map(plain, spellings)) for i, n in enumerate(given) if n == wanted]
            for column, spellings in self.spellings.items()
        }
        return {column: places for column, places in found.items() if places}

    def lacking(self, names: Sequence[str]) -> list[str]:
        found = self.candidates(names)
        return [column for column in self.required if column not in found]

    def choose(self, names: Sequence[str], file: UserFile) -> dict[str, int]:
        found = self.candidates(names)
        for column, (best, *others) in found.items():
            if others and plain(names[others[0]]) == plain(names[best]):
                file.faults.add(f"two columns are called '{names[best].strip()}'. Rename one")
            elif others:
                unused = " or ".join(f"'{names[other].strip()}'" for other in others)
                file.notes.add(f"the {column} is taken from '{names[best].strip()}', not from {unused}")
        return {column: places[0] for column, places in found.items()}

    def describe(self, columns: Iterable[str]) -> str:
        others = {column: [name for name in self.spellings[column] if name != column] for column in columns}
        return "; ".join(f"{column} (or {', '.join(names)})" if names else column for column, names in others.items())


def pick(values: Sequence[object], chosen: dict[str, int]) -> Cells:
    """Outer spaces stay only in the text, where offsets may count them."""
    cells = {}
    for column, index in chosen.items():
        value = values[index] if index < len(values) else None
        if isinstance(value, list | dict):
            raise RowFault(f"the {column} must be a single value", str(value))
        cell = "" if value is None else str(value)
        cells[column] = cell if column == "text" else cell.strip()
    return cells
