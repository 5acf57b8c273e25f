"""A user's files as a data set."""

import logging

from absa_bench.data.audit import overlap_warnings
from absa_bench.data.own import read_own
from absa_bench.data.splits import OwnDataset
from absa_bench.errors import BenchError
from absa_bench.runner.request import Request
from absa_bench.spec import TEST, Source, TestSet
from absa_bench.spec.reading import ReadOptions
from absa_bench.store.identity import own_variant

# Suites that were added later reserve no name, since users' data may have had it first.
RESERVED_NAMES = ("main", "full", "ise", "arts", "demo", "rest14", "laptop14", "twitter", "rest15", "rest16", "mams")
log = logging.getLogger(__name__)


def own_dataset(request: Request) -> OwnDataset:
    """Says aloud what was dropped or mended, and where the splits overlap."""
    name = request.name or "own"
    if not (request.train and request.test):
        raise BenchError("Your own data needs both --train and --test.")
    if name in RESERVED_NAMES:
        raise BenchError(f"--name {name} is taken by built-in data. Choose another.")
    if name != name.strip() or any(character in name for character in ",/"):
        raise BenchError("--name cannot hold a comma or a slash, nor start or end with a space.")
    paths = {"train": request.train, "dev": request.dev, TEST: request.test}
    options = ReadOptions(request.columns, request.skip_bad_rows, request.encoding)
    data = read_own({split: path for split, path in paths.items() if path}, request.labels, options)
    for note in [*data.notes, *overlap_warnings(data.splits)]:
        log.warning("%s", note)

    sources = {}
    for split, items in data.splits.items():
        form = "parsed-json" if all(item.parse for item in items) else "own"
        sources[split] = Source(split, form, len(items), data.source_hashes[split])
    return OwnDataset(
        name=name,
        variant=own_variant(data.splits),
        train=sources["train"],
        test_sets=(TestSet(sources[TEST]),),
        dev=sources.get("dev"),
        classes=data.classes,
        splits=data.splits,
    )
