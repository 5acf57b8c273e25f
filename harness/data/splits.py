"""A data set's splits: loaded, cut down for a trial, and with a dev split held out."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from absa_bench.data.fetch import read_source
from absa_bench.data.item import Item, Splits
from absa_bench.data.readers import READERS
from absa_bench.errors import BenchError
from absa_bench.hashing import digest
from absa_bench.spec import Dataset, Source


@dataclass(frozen=True)
class OwnDataset(Dataset):
    """A user's files, read already. Its variant identifies their items."""

    splits: Splits = field(default_factory=dict, compare=False, repr=False)


def read(source: Source, split: str) -> list[Item]:
    return list(READERS[source.format](read_source(source), split))


def sources_by_split(dataset: Dataset) -> dict[str, Source]:
    sources = {"train": dataset.train, "dev": dataset.dev, "test": dataset.test, "arts": dataset.arts}
    return {split: source for split, source in sources.items() if source}


def load_splits(dataset: Dataset, limit: int | None = None) -> Splits:
    """The splits as published; `train` is whole."""
    if isinstance(dataset, OwnDataset):
        splits = dict(dataset.splits)
    else:
        splits = {split: read(source, split) for split, source in sources_by_split(dataset).items()}
    if dataset.ise:
        slices = {item.id: item.slice for item in read(dataset.ise, "test")}
        splits["test"] = [replace(item, slice=slices[item.id]) for item in splits["test"]]
    return splits if limit is None else {split: _sample(items, limit) for split, items in splits.items()}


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
    labels = defaultdict(set)
    for item in splits["train"]:
        labels[item.cluster].add(item.label)
    sentences = sorted(labels, key=lambda cluster: (sorted(labels[cluster]), cluster))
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


def split_digest(items: list[Item]) -> str:
    """Covers all that training and scoring read, a file's own parse included."""
    return digest(
        [
            (e.id, e.words, e.aspect_words.start, e.aspect_words.stop, e.label, e.cluster, e.unit, e.slice)
            + ((e.parse.tags, e.parse.heads, e.parse.relations) if e.parse else ())
            for e in items
        ]
    )
