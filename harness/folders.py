"""What a user's name for a results folder means. `reference` and `reference:SET` stand for the shipped runs."""

from importlib.resources import files
from os import PathLike
from pathlib import Path

from absa_bench.errors import BenchError, unknown

DEFAULT = Path("results")
REFERENCE = "reference"
SHIPPED_SETS = ("fair", "paper")  # each holds the runs of the study of its name


def shipped_runs(name: str | None = None) -> Path:
    package = Path(str(files("absa_bench.reference")))
    return package / "sets" / name if name else package


def to_read(given: str | PathLike[str]) -> Path:
    if not (shipped := _shipped(given)):
        return Path(given)
    if Path(given).is_dir():
        raise BenchError(
            f"'{given}' means the shipped runs, but is also a folder here. "
            f"Write ./{given} for the folder, or {shipped} for the shipped runs."
        )
    if not shipped.is_dir():
        raise BenchError(f"No run of {given} is shipped yet.")
    return shipped


def to_write(given: str | PathLike[str]) -> Path:
    if _shipped(given):
        raise BenchError(f"'{given}' means the shipped runs, which are read-only. Write ./{given} for a folder.")
    return Path(given)


def _shipped(given: str | PathLike[str]) -> Path | None:
    """Only text can name them: a Path is always a folder."""
    if given == REFERENCE:
        return shipped_runs()
    if not (isinstance(given, str) and given.startswith(f"{REFERENCE}:")):
        return None
    name = given.removeprefix(f"{REFERENCE}:")
    if name not in SHIPPED_SETS:
        raise unknown("shipped set", name, SHIPPED_SETS)
    return shipped_runs(name)
