"""The sentences behind stored runs, which hold no text themselves. Nothing is downloaded for them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from absa_bench.analysis.cells import Cell
from absa_bench.data.fetch import is_at_hand
from absa_bench.data.item import Item
from absa_bench.data.own import read_own
from absa_bench.data.own.extra import column_values
from absa_bench.data.splits import read, read_test_set
from absa_bench.errors import BenchError
from absa_bench.spec import OWN, TEST, Dataset
from absa_bench.spec.reading import AS_USUAL, ReadOptions
from absa_bench.store import Experiment
from absa_bench.store.identity import own_variant
from absa_bench.wording import listed


@dataclass(frozen=True)
class Corpus:
    items: dict[str, Item]  # of the test set, by id
    train: list[Item] | None  # the whole training split
    columns: dict[str, dict[str, str]] = field(default_factory=dict)  # of a user's test file: by name, then by id


@dataclass(frozen=True)
class OwnFiles:
    """Without labels or options of their own, they are read as they were for the runs."""

    paths: dict[str, Path]
    labels: str | None = None
    options: ReadOptions = AS_USUAL
    more_columns: tuple[str, ...] = ()


class Corpora:
    def __init__(self, experiments: Sequence[Experiment] = (), files: OwnFiles | None = None) -> None:
        """Raises unless the files are those of some of the experiments."""
        self._own = _read_as_run(files, experiments) if files else {}
        self._built_in = cache(_built_in)

    def of(self, cell: Cell) -> Corpus | None:
        """None if its data is not at hand."""
        experiment = cell.experiment
        if experiment.variant.startswith(OWN):
            return self._own.get(experiment.variant)
        dataset = cell.suite.trained_on(experiment.dataset, experiment.variant)
        assert dataset
        return self._built_in(dataset, cell.suite.test_set)


def how_to_get(cell: Cell) -> str:
    """The data that is not at hand."""
    if cell.experiment.variant.startswith(OWN):
        return "Give the same --train, --dev and --test as to `run`"
    return f"Get it with `absa-bench data fetch {cell.suite.name}`"


def _built_in(dataset: Dataset, test_set_name: str) -> Corpus | None:
    test_set = dataset.test_set(test_set_name)
    if not all(map(is_at_hand, test_set.sources)):
        return None
    train = read(dataset.train, "train") if is_at_hand(dataset.train) else None
    return Corpus({item.id: item for item in read_test_set(test_set)}, train)


def _read_as_run(files: OwnFiles, experiments: Sequence[Experiment]) -> dict[str, Corpus]:
    """By variant, which is a hash of all the items."""
    of_users = [each for each in experiments if each.variant.startswith(OWN)]
    if not of_users:
        raise BenchError("--train and --test are for your own data, and these runs are on built-in data.")
    variants = dict.fromkeys(each.variant for each in of_users)
    refusals = []
    readings = _readings(files, of_users)
    for labels, options in readings:
        try:
            splits = read_own(files.paths, labels, options).splits
        except BenchError as refusal:  # the files may be of a version that was read in another way
            refusals.append(refusal)
            continue
        if (variant := own_variant(splits)) in variants:
            columns = {name: column_values(files.paths[TEST], options, name) for name in files.more_columns}
            return {variant: Corpus({item.id: item for item in splits[TEST]}, splits["train"], columns)}
    if len(refusals) == len(readings):
        raise refusals[0]
    raise BenchError(
        f"These files do not hold the items that the runs were made with ({listed(variants)}). "
        "Give the same --train, --dev and --test as to `run`."
    )


def _readings(files: OwnFiles, experiments: list[Experiment]) -> list[tuple[str | None, ReadOptions]]:
    """The labels and options to try."""
    if files.labels or files.options != AS_USUAL:
        return [(files.labels, files.options)]
    readings: list[tuple[str | None, ReadOptions]] = []
    for experiment in experiments:
        options = {} if experiment.imported else dict(experiment.read_options)
        reading = options.pop("labels", None), ReadOptions(**options)
        if reading not in readings:
            readings.append(reading)
    return readings
