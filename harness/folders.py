"""What a user's name for a results folder means. The bare word `reference` stands for the shipped runs."""

from importlib.resources import files
from os import PathLike
from pathlib import Path

from absa_bench.errors import BenchError

DEFAULT = Path("results")
REFERENCE = "reference"


def shipped_runs() -> Path:
    return Path(str(files("absa_bench.reference")))


def to_read(given: str | PathLike[str]) -> Path:
    if given != REFERENCE:
        return Path(given)
    if Path(REFERENCE).is_dir():
        raise BenchError(
            f"'{REFERENCE}' means the shipped runs, but is also a folder here. "
            f"Write ./{REFERENCE} for the folder, or {shipped_runs()} for the shipped runs."
        )
    return shipped_runs()


def to_write(given: str | PathLike[str]) -> Path:
    if given == REFERENCE:
        raise BenchError(
            f"'{REFERENCE}' means the shipped runs, which are read-only. Write ./{REFERENCE} for a folder."
        )
    return Path(given)
