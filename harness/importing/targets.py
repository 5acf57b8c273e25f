"""The test set that a file of predictions is for."""

import logging
from dataclasses import dataclass

import pandas as pd

from absa_bench import registry, store
from absa_bench.data.item import Item, Splits
from absa_bench.data.own import read_own
from absa_bench.data.splits import read_test_set
from absa_bench.errors import BenchError
from absa_bench.importing.request import ImportRequest
from absa_bench.spec import OWN, TEST
from absa_bench.spec.reading import ReadOptions
from absa_bench.store import Run, Store
from absa_bench.store.identity import own_variant
from absa_bench.suites import SUITES

ITEM_COLUMNS = ["id", "cluster", "unit", "slice", "gold"]
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Target:
    suite: str
    test_set: str
    dataset: str
    variant: str
    classes: tuple[str, ...]
    items: pd.DataFrame  # with ITEM_COLUMNS
    with_text: list[Item] | None  # the same items. Runs hold no text, so for a user's data this takes their file


def find_target(request: ImportRequest) -> Target:
    name, _, dataset = request.target.partition("/")
    is_built_in = name in SUITES and bool(dataset or len(SUITES[name].datasets) == 1)
    versions = [] if is_built_in else _versions(name, Store(request.results))
    if versions:
        return _own_target(request, versions)
    if name not in SUITES:
        raise BenchError(
            f"'{name}' is no suite ({', '.join(SUITES)}), and {request.results} holds no run on data of that name. "
            f"For your own data, first run: absa-bench run --train FILE --test FILE --name {name} --models majority"
        )
    if request.data_files:
        raise BenchError(f"--train and --test are for your own data, and {request.target} is built in.")
    return _built_in_target(request.target)


def _built_in_target(name: str) -> Target:
    suite, dataset = registry.find_one(name)
    items = read_test_set(dataset.test_set(suite.test_set))
    rows = [(item.id, item.cluster, item.unit, item.slice, dataset.classes.index(item.label)) for item in items]
    frame = pd.DataFrame(rows, columns=ITEM_COLUMNS)
    return Target(suite.name, suite.test_set, dataset.name, dataset.variant, dataset.classes, frame, items)


def _versions(name: str, results: Store) -> list[Run]:
    """A user's data is known by its runs: one for each version of their files, the one last trained on first."""
    stored, _ = store.load(results.paths())
    by_variant: dict[str, Run] = {}
    for run in sorted(stored, key=lambda run: run.record.finished, reverse=True):
        record = run.record
        if record.variant.startswith(OWN) and record.dataset == name and not (record.limit or record.imported):
            by_variant.setdefault(record.variant, run)
    return list(by_variant.values())


def _own_target(request: ImportRequest, versions: list[Run]) -> Target:
    with_text = None
    if request.data_files:
        run, with_text = _version_of_files(request, versions)
    elif any(_test_items(run) != _test_items(versions[0]) for run in versions):
        raise BenchError(
            f"{request.target} has been run on several versions of its test items:{_listed(versions)}\n"
            "Name the files that these predictions are for, with --train and --test."
        )
    else:
        run = versions[0]
    record = run.record
    if len(versions) > 1:
        log.info("Of the versions of %s, these predictions join %s.", record.dataset, record.variant)
    items = run.rows(TEST, record.checkpoint)[ITEM_COLUMNS].reset_index(drop=True)
    return Target(record.dataset, TEST, record.dataset, record.variant, record.classes, items, with_text)


def _version_of_files(request: ImportRequest, versions: list[Run]) -> tuple[Run, list[Item]]:
    if not request.test:
        raise BenchError("--train and --dev need --test.")
    readings, refusals = [], []
    for run in versions:
        try:
            readings.append((run, _read_as_for(run, request)))
        except BenchError as refusal:  # the files may be of a version that was read with other options
            refusals.append(refusal)
    if not readings:
        raise refusals[0]
    for run, splits in readings:
        same_test = _test_items(run) == [(item.id, item.cluster, item.label) for item in splits[TEST]]
        if same_test and (not request.train or own_variant(splits) == run.record.variant):
            return run, splits[TEST]
    raise BenchError(
        f"No run of {request.target} was made with these files. Its versions are:{_listed(versions)}\n"
        "Give the same --train, --dev and --test as to `run`."
    )


def _read_as_for(run: Run, request: ImportRequest) -> Splits:
    """The command's own options are for the predictions. Only format 1 did not record those of its files."""
    options = dict(run.record.read_options)
    labels = options.pop("labels", request.labels if run.record.format == 1 else None)
    return read_own(request.data_files, labels, ReadOptions(**options)).splits


def _test_items(run: Run) -> list[tuple[str, str, str]]:
    rows = run.rows(TEST, run.record.checkpoint)
    labels = [run.record.classes[gold] for gold in rows["gold"]]
    return list(zip(rows["id"], rows["cluster"], labels, strict=True))


def _listed(versions: list[Run]) -> str:
    lines = []
    for run in versions:
        when = f"{run.record.finished:%Y-%m-%d %H:%M} UTC"
        lines.append(f"\n  {run.record.variant}: {len(_test_items(run)):,} test items, run on {when}")
    return "".join(lines)
