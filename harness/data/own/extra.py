"""A column of a user's test file that is no part of its items, such as a topic."""

from pathlib import Path

from absa_bench.data.own.columns import plain
from absa_bench.data.own.file import UserFile
from absa_bench.data.own.formats import read_rows
from absa_bench.errors import BenchError, unknown
from absa_bench.spec import TEST
from absa_bench.spec.reading import ReadOptions


def column_values(path: Path, options: ReadOptions, name: str) -> dict[str, str]:
    """By item id. An item whose cell is empty is left out."""
    values: dict[str, str] = {}
    known: dict[str, str] = {}
    for row in read_rows(UserFile(path, options)):
        known |= {plain(key): key for key in row.fields}
        for key, value in row.fields.items():
            if plain(key) != plain(name) or value is None:
                continue
            if isinstance(value, list | dict):
                raise BenchError(f"{path}, {row.place}: '{name}' must be a single value, not a list or an object.")
            if text := str(value).strip():
                values[row.item_id(TEST)] = text
    if plain(name) not in known:
        raise BenchError(f"{path}: {unknown('column', name, known.values())}")
    return values
