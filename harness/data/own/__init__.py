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
from absa_bench.spec import in_class_order
from absa_bench.spec.reading import AS_USUAL, ReadOptions


@dataclass(frozen=True)
class OwnData:
    splits: Splits
    classes: tuple[str, ...]
    notes: list[str]
    source_hashes: dict[str, str]


def read_own(paths: dict[str, Path], labels: str | None, options: ReadOptions = AS_USUAL) -> OwnData:
    """`paths` has a file for each split, and `labels` is the text of --labels. All faults are raised together."""
    files = {split: UserFile(path, options) for split, path in paths.items()}
    problems = Problems()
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
        for refusal in files[split].refusals(len(items)):
            problems.add(refusal)
    problems.raise_any()
    if "train" in splits:
        _check_classes(splits, paths)

    classes = in_class_order(item.label for items in splits.values() for item in items)
    notes = [note for file in files.values() for note in file.notes.lines()]
    hashes = {split: hashlib.sha256(file.content).hexdigest() for split, file in files.items()}
    return OwnData(splits, classes, list(dict.fromkeys(notes)), hashes)


def _check_classes(splits: Splits, paths: dict[str, Path]) -> None:
    trained = {item.label for item in splits["train"]}
    if len(trained) == 1:
        raise BenchError(f"Every item of {paths['train']} is {min(trained)}. Training needs at least two classes.")
    for split, items in splits.items():
        if untaught := [item for item in items if item.label not in trained]:
            raise BenchError(
                f"{paths['train']} has no {untaught[0].label} item to learn from, but {paths[split]} has "
                f"{len(untaught):,}. Add some to the first, or remove them from the second."
            )
