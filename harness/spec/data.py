"""Data sets, their test sets, and the suites that score them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

CLASSES = ("positive", "neutral", "negative")
TEST = "test"  # the name of the standard test set, which every data set has
OWN = "own-"  # the variant of a user's data set is this, and a hash of its items


def in_class_order(labels: Iterable[str]) -> tuple[str, ...]:
    """The order of every data set's classes, and so of every stored run's: the usual ones, and then a user's own."""
    present = set(labels)
    usual = [name for name in CLASSES if name in present]
    return (*usual, *sorted(present.difference(CLASSES)))


@dataclass(frozen=True)
class Source:
    """One data file. `path` lies below the original host or a mirror, or in `package` if that is set."""

    path: str
    format: str
    n_items: int
    sha256: str = ""
    size: int = 0
    second_path: str | None = None  # the same bytes in another repository
    package: str | None = None


@dataclass(frozen=True)
class TestSet:
    """Items that every run of a data set predicts. Runs store them under its name."""

    source: Source
    name: str = TEST
    slice_labels: Source | None = None  # the same items again, each marked with its slice
    shown_as: str | None = None  # what tables call it, if not by its data set's name

    @property
    def sources(self) -> list[Source]:
        return [self.source, self.slice_labels] if self.slice_labels else [self.source]


@dataclass(frozen=True)
class Dataset:
    """A training split, and every test set that a model trained on it predicts."""

    name: str
    variant: str
    train: Source
    test_sets: tuple[TestSet, ...]
    dev: Source | None = None
    caveat: str | None = None
    classes: tuple[str, ...] = CLASSES

    def test_set(self, name: str = TEST) -> TestSet:
        return next(test_set for test_set in self.test_sets if test_set.name == name)

    def with_test_sets(self, names: Collection[str]) -> "Dataset":
        return replace(self, test_sets=tuple(each for each in self.test_sets if each.name in names))

    @property
    def training_sources(self) -> dict[str, Source]:
        return {"train": self.train, "dev": self.dev} if self.dev else {"train": self.train}

    @property
    def sources_by_split(self) -> dict[str, Source]:
        return self.training_sources | {test_set.name: test_set.source for test_set in self.test_sets}

    @property
    def sources(self) -> list[Source]:
        of_tests = [source for test_set in self.test_sets for source in test_set.sources]
        return [*self.training_sources.values(), *of_tests]

    @property
    def has_parses(self) -> bool:
        return all(source.format == "parsed-json" for source in self.sources)


@dataclass(frozen=True)
class Slice:
    """The test items that carry one slice label."""

    name: str
    heading: str
    rewrites: str | None = None  # the slice that its items are rewritten from, whose score is shown beside its own


ALL = Slice("all", "All")
ITEM_METRICS = ("accuracy", "macro_f1")  # which any slice can be scored by


@dataclass(frozen=True)
class Section:
    """One printed table of a suite: each data set gets a column for each slice and metric."""

    metrics: tuple[str, ...] = ITEM_METRICS
    slices: tuple[Slice, ...] = (ALL,)
    sliced_by: str | None = None  # for its title, as in "accuracy by strategy"


@dataclass(frozen=True)
class Suite:
    """Data sets, one test set of each, and the way that it is scored."""

    name: str
    summary: str
    datasets: tuple[Dataset, ...]
    title: str | None = None  # in a printed table's caption, after "on"
    test_set: str = TEST
    metrics: tuple[str, ...] = ITEM_METRICS  # over all items
    sections: tuple[Section, ...] = (Section(),)  # the first is the headline
    only_when_named: bool = False  # a command with no --suite passes it over
    # What a request that does not say gets.
    recipe: str = "paper"
    seeds: int = 5
    models: tuple[str, ...] = ()

    @property
    def slices(self) -> list[Slice]:
        """All items first, and then each slice that a section shows."""
        shown = [part for section in self.sections for part in section.slices]
        return list(dict.fromkeys([ALL, *shown]))

    def metrics_of(self, part: Slice) -> tuple[str, ...]:
        return self.metrics if part == ALL else ITEM_METRICS

    def name_of(self, dataset: Dataset) -> str:
        """What tables and --datasets call one of its data sets."""
        return dataset.test_set(self.test_set).shown_as or dataset.name

    def trained_on(self, name: str, variant: str) -> Dataset | None:
        return next((each for each in self.datasets if (each.name, each.variant) == (name, variant)), None)


def own_suite(dataset: Dataset) -> Suite:
    return Suite(dataset.name, "A user's files", (dataset,))
