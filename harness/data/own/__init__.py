"""A user's own files -> splits, with an account of every row that was dropped or mended."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from absa_bench.data.item import Splits
from absa_bench.data.own.file import UserFile
from absa_bench.data.own.formats import Row, read_rows
from absa_bench.data.own.items import make_items
from absa_bench.data.own.labels import meanings
from absa_bench.errors import BenchError, Problems
from absa_bench.spec import CLASSES


@dataclass(frozen=True)
class OwnData:
    splits: Splits
    classes: tuple[str, ...]
    notes: list[str]
    source_hashes: dict[str, str]


def read_own(paths: dict[str, Path], labels: str | None) -> OwnData:
    """`paths` has a file for each split, and `labels` is the text of --labels. All faults are raised together."""
    files, problems = {split: UserFile(path) for split, path in paths.items()}, Problems()
    rows: dict[str, list[Row]] = {}
    for split, file in files.items():
        with problems.caught():
            rows[split] = list(read_rows(file))
    given = {row.cells["label"] for each in rows.values() for row in each}
    names = dict.fromkeys(given, "")  # if their meaning is unclear, the rows' other faults are still found
    with problems.caught():
        names = meanings(given, labels)
    splits = {split: make_items(files[split], each, split, names) for split, each in rows.items()}

    for split, items in splits.items():
        file = files[split]
        for fault in file.faults.lines():
            problems.add(fault)
        if not items and not file.faults.counts:
            problems.add("\n".join([f"{file.path} holds no item to use.", *file.notes.lines()]))
    problems.raise_any()
    notes = [note for file in files.values() for note in file.notes.lines()]
    hashes = {split: hashlib.sha256(file.content).hexdigest() for split, file in files.items()}
    return OwnData(splits, _classes(splits, paths), list(dict.fromkeys(notes)), hashes)


def _classes(splits: Splits, paths: dict[str, Path]) -> tuple[str, ...]:
    present = {split: {item.label for item in items} for split, items in splits.items()}
    classes = tuple(name for name in CLASSES if any(name in labels for labels in present.values()))
    if trained := present.get("train"):
        if len(trained) == 1:
            raise BenchError(f"Every item of {paths['train']} is {min(trained)}. Training needs at least two classes.")
        for split, items in splits.items():
            if untaught := [item for item in items if item.label not in trained]:
                raise BenchError(
                    f"{paths['train']} has no {untaught[0].label} item to learn from, but {paths[split]} has "
                    f"{len(untaught):,}. Add some to the first, or remove them from the second."
                )
    return classes
