"""What a data set holds, and what would flatter or cap a score on it: repeats, clashes and overlap."""

import statistics
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import permutations

import regex

from absa_bench.data.item import Item, Splits
from absa_bench.spec import CLASSES, in_class_order

# Penn Treebank codes for brackets, such as -LRB-, and all but letters and digits.
IGNORED = regex.compile(r"- ?[lr][rsc]b ?-|[^\p{L}\p{M}\p{N}]")
CountCut = Callable[[list[Item]], int]


@dataclass(frozen=True)
class Profile:
    """One split."""

    dataset: str
    split: str
    items: int
    classes: dict[str, int]
    sentences: int
    median_words: float
    most_words: int
    cut: dict[str, int]  # by encoder
    duplicates: list[tuple[str, str]]  # each surplus copy, and the item that it repeats
    clashes: list[list[str]]  # the items of each span that has several labels


@dataclass(frozen=True)
class Overlap:
    """The items of one split that another has too. Each list is part of the one before."""

    dataset: str
    split: str
    other_dataset: str
    other_split: str
    items: int
    same_sentence: list[str]
    same_aspect: list[str]
    other_label: list[str]


@dataclass(frozen=True)
class Audit:
    splits: list[Profile]
    within: list[Overlap]
    between: list[Overlap]  # only the pairs that share something


class Lookup:
    """A split, searchable whatever the case, spacing and punctuation, in which releases of one text differ."""

    def __init__(self, dataset: str, split: str, items: list[Item]) -> None:
        self.dataset, self.split = dataset, split
        self.keyed = [(item, _key(item.text), _key(item.aspect)) for item in items]
        self.labels: dict[str, dict[str, set[str]]] = {}
        for item, sentence, aspect in self.keyed:
            self.labels.setdefault(sentence, {}).setdefault(aspect, set()).add(item.label)

    def overlap(self, other: "Lookup") -> Overlap:
        found = [(e, other.labels[text].get(aspect)) for e, text, aspect in self.keyed if text in other.labels]
        return Overlap(
            self.dataset,
            self.split,
            other.dataset,
            other.split,
            items=len(self.keyed),
            same_sentence=[item.id for item, _ in found],
            same_aspect=[item.id for item, labels in found if labels],
            other_label=[item.id for item, labels in found if labels and item.label not in labels],
        )


def audit(datasets: dict[str, Splits], cutters: dict[str, CountCut]) -> Audit:
    parts = [(name, split, items) for name, splits in datasets.items() for split, items in splits.items()]
    pairs = list(permutations([Lookup(*part) for part in parts], 2))
    within = [a.overlap(b) for a, b in pairs if a.dataset == b.dataset and _can_leak(b.split, a.split)]
    between = [a.overlap(b) for a, b in pairs if a.dataset != b.dataset]
    return Audit([_profile(*part, cutters) for part in parts], within, [each for each in between if each.same_sentence])


def overlap_warnings(splits: Splits) -> list[str]:
    lookups = {split: Lookup("", split, items) for split, items in splits.items()}
    pairs = [(earlier, later) for earlier in splits for later in splits if _can_leak(earlier, later)]
    overlaps = [lookups[later].overlap(lookups[earlier]) for earlier, later in pairs]
    return [
        f"The sentence of {len(ids):,} of the {each.items:,} {each.split} items is also in {each.other_split}, "
        f"{len(each.same_aspect):,} with the same aspect: {', '.join(ids[:5])}{', ...' if len(ids) > 5 else '.'}"
        for each in overlaps
        if (ids := each.same_sentence)
    ]


def _can_leak(earlier: str, later: str) -> bool:
    """Whether a model has learnt from the earlier split, or was chosen on it, when it meets the later one."""
    return earlier in ("train", "dev") and later not in ("train", earlier)


def _profile(dataset: str, split: str, items: list[Item], cutters: dict[str, CountCut]) -> Profile:
    spans, firsts, duplicates = defaultdict(list), dict[object, str](), []
    for item in items:
        span = item.text, item.start, item.end
        spans[span].append(item)
        if (first := firsts.setdefault((span, item.label), item.id)) != item.id:
            duplicates.append((item.id, first))
    counts, lengths = Counter(item.label for item in items), [len(item.words) for item in items]
    return Profile(
        dataset,
        split,
        items=len(items),
        classes={name: counts[name] for name in in_class_order([*CLASSES, *counts])},
        sentences=len({item.text for item in items}),
        median_words=statistics.median(lengths),
        most_words=max(lengths),
        cut={name: count_cut(items) for name, count_cut in cutters.items()},
        duplicates=duplicates,
        clashes=[[e.id for e in same] for same in spans.values() if len({e.label for e in same}) > 1],
    )


def _key(text: str) -> str:
    """A text of nothing but symbols or emoji is its own key."""
    return IGNORED.sub("", unicodedata.normalize("NFC", text).replace("İ", "i").casefold()) or text
