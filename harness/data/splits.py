"""A data set's splits: loaded, cut down for a trial, and with a dev split held out."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from absa_bench.data.fetch import read_source
from absa_bench.data.item import Item, Splits
from absa_bench.data.readers import READERS
from absa_bench.errors import BenchError
from absa_bench.hashing import digest
from absa_bench.spec import TEST, Dataset, Source, TestSet


@dataclass(frozen=True)
class OwnDataset(Dataset):
    """A user's files, read already. Its variant identifies their items."""

    splits: Splits = field(default_factory=dict, compare=False, repr=False)


def read(source: Source, split: str) -> list[Item]:
    return list(READERS[source.format](read_source(source), split))


def load_splits(dataset: Dataset, limit: int | None = None) -> Splits:
    """The splits as published: `train` whole, `dev` if there is one, and each test set under its name."""
    if isinstance(dataset, OwnDataset):
        splits = dict(dataset.splits)
    else:
        splits = {split: read(source, split) for split, source in dataset.training_sources.items()}
        splits |= {test_set.name: read_test_set(test_set) for test_set in dataset.test_sets}
    return splits if limit is None else {split: _sample(items, limit) for split, items in splits.items()}


def read_test_set(test_set: TestSet) -> list[Item]:
    items = read(test_set.source, TEST)
    if test_set.slice_labels is None:
        return items
    slices = {item.id: item.slice for item in read(test_set.slice_labels, TEST)}
    return [replace(item, slice=slices[item.id]) for item in items]


def _sample(items: list[Item], limit: int) -> list[Item]:
    """A fixed, arbitrary choice of items. ARTS units stay whole, or their ARS would be too high."""
    units = defaultdict(list)
    for item in items:
        units[item.unit or item.id].append(item.id)
    kept: set[str] = set()
    for unit in sorted(units, key=digest):
        if not kept or len(kept) + len(units[unit]) <= limit:
            kept.update(units[unit])
    return [item for item in items if item.id in kept]


def hold_out_dev(splits: Splits, fraction: float) -> Splits:
    """Moves that share of the training sentences to dev, unless the data has a dev split of its own.

    Sentences are lined up by the labels they carry, then by their hash, and taken at even steps. So the
    split is stratified and depends on no random generator.
    """
    if "dev" in splits or fraction == 0:
        return splits
    sentences = [sentence for alike in _sentences_by_labels(splits["train"]) for sentence in alike]
    count = max(1, round(fraction * len(sentences)))
    if count >= len(sentences):
        raise BenchError(
            f"dev_fraction={fraction} leaves none of the {len(sentences)} training sentences to train on. "
            "Lower it, give --dev, or raise --limit."
        )
    held = {sentences[(2 * index + 1) * len(sentences) // (2 * count)] for index in range(count)}
    return splits | {
        "train": [item for item in splits["train"] if item.cluster not in held],
        "dev": [item for item in splits["train"] if item.cluster in held],
    }


def take_share(items: list[Item], fraction: float) -> list[Item]:
    """That share of the sentences, stratified by the labels that they carry. A smaller share lies within a larger.

    Each sentence gets a place between 0 and 1 among those with the same labels, and the lowest places are taken.
    """
    places = {}
    for alike in _sentences_by_labels(items):
        for rank, sentence in enumerate(sorted(alike, key=digest)):
            places[sentence] = (rank + 0.5) / len(alike)
    count = max(1, round(fraction * len(places)))
    taken = set(sorted(places, key=places.__getitem__)[:count])
    return [item for item in items if item.cluster in taken]


def _sentences_by_labels(items: list[Item]) -> list[list[str]]:
    """The hashes of the sentences in a fixed order, with one list for each set of labels."""
    labels = defaultdict(set)
    for item in items:
        labels[item.cluster].add(item.label)
    alike = defaultdict(list)
    for sentence in sorted(labels):
        alike[tuple(sorted(labels[sentence]))].append(sentence)
    return [alike[key] for key in sorted(alike)]
