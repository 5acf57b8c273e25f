"""`data fetch`, `data show` and `data audit`, and the splits as a `datasets.DatasetDict`."""

import logging
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from absa_bench import registry
from absa_bench.api.options import ColumnNames, File, Names, as_labels, as_list, as_names, read_options
from absa_bench.api.output import say
from absa_bench.data import audit as auditing
from absa_bench.data.item import SHOWN, Item, Splits
from absa_bench.data.own import read_own
from absa_bench.data.splits import hold_out_dev, load_splits
from absa_bench.download import cache_folder
from absa_bench.encoders import find_encoder
from absa_bench.errors import BenchError, unknown
from absa_bench.render.audit import NO_ENCODER
from absa_bench.runner.request import Request
from absa_bench.spec import DEV_FRACTION, Config, Dataset, Suite
from absa_bench.spec.reading import AS_USUAL, ReadOptions
from absa_bench.suites import SUITES

if TYPE_CHECKING:
    from datasets import DatasetDict

SPLITS = ("train", "dev", "test")
Labels = Mapping[object, str] | str | None
log = logging.getLogger(__name__)


def load(suite: str, dataset: str | None = None, *, dev_fraction: float = 0) -> "DatasetDict":
    """The splits of SUITE/DATASET, with the ids that `import` expects.

    `dev_fraction=0.1` moves to `dev` the very sentences that runs hold out.
    """
    import datasets

    if not 0 <= dev_fraction < 1:
        raise BenchError(f"dev_fraction must be at least 0 and below 1, not {dev_fraction}.")
    found_suite, found = registry.find_one(f"{suite}/{dataset}" if dataset else suite)
    splits = hold_out_dev(_splits(found_suite, found), dev_fraction)
    splits["test"] = splits.pop(found_suite.test_set)
    return datasets.DatasetDict(
        {
            split: datasets.Dataset.from_list([_shown(item) for item in splits[split]])
            for split in SPLITS
            if split in splits
        }
    )


def fetch(
    target: str, models: Names = (), *, encoders: Names = (), recipe: str | None = None, parser: str | None = None
) -> Path:
    """Gets the data, and the encoders and parses that these models need. Returns the cache folder."""
    from absa_bench.runner.execute import download  # these load torch
    from absa_bench.runner.experiments import parsed_splits
    from absa_bench.runner.plan import make_plan

    suite, _, dataset = target.partition("/")
    request = Request(
        suite=suite,
        datasets=as_names(dataset),
        models=as_names(models),
        encoders=as_names(encoders),
        recipe=recipe,
        parser=parser or "stanza",
    )
    plan = make_plan(request, fetch_only=True, fetch_parser=parser is not None)
    if plan.downloads:
        download(plan, say)
        plan = make_plan(request, fetch_only=True, fetch_parser=parser is not None)
    for each in plan.datasets:
        if plan.parser and not each.has_parses:
            parsed_splits(each, None, plan.parser)
    log.info("%s is ready, in %s.", target, cache_folder())
    if not plan.grid.points:
        log.info("Encoders and parses depend on the models: add the --models and --recipe of your run to get them too.")
    return cache_folder()


def show(
    target: File,
    split: str = "test",
    *,
    labels: Labels = None,
    columns: ColumnNames = None,
    skip_bad_rows: bool = False,
    encoding: str | None = None,
) -> pd.DataFrame:
    """The items of SUITE, SUITE/DATASET or a file. A file's items get the ids that they would have as that split."""
    options = read_options(columns, skip_bad_rows, encoding)
    return pd.DataFrame(shown_items(str(target), split, as_labels(labels), options))


def audit(
    targets: File | list[File] | None = None,
    *,
    train: File | None = None,
    dev: File | None = None,
    test: File | None = None,
    labels: Labels = None,
    columns: ColumnNames = None,
    skip_bad_rows: bool = False,
    encoding: str | None = None,
    encoders: Names = (),
    max_length: int = 100,
) -> dict[str, Any]:
    """Classes, lengths, duplicates, clashing labels and overlap, as in `data audit --format json`."""
    paths = {split: Path(path) for split, path in zip(SPLITS, (train, dev, test), strict=True) if path}
    options = read_options(columns, skip_bad_rows, encoding)
    found = audit_data([*map(str, as_list(targets))], paths, as_labels(labels), options, as_names(encoders), max_length)
    return {"max_length": max_length} | asdict(found)


def shown_items(target: str, split: str, labels: str | None, options: ReadOptions) -> list[dict[str, Any]]:
    if split not in SPLITS:
        raise unknown("split", split, SPLITS)
    if _is_file(target):
        return [_shown(item) for item in _read({split: Path(target)}, labels, options)[split]]
    suite, datasets = registry.find_target(target)
    _refuse_options(labels, options)
    records = []
    for dataset in datasets:
        splits = _splits(suite, dataset)
        if split == "dev":
            splits = hold_out_dev(splits, DEV_FRACTION)
        origin = {"dataset": suite.name_of(dataset)} if len(datasets) > 1 else {}  # ids repeat across data sets
        records += [_shown(item) | origin for item in splits[suite.test_set if split == "test" else split]]
    return records


def audit_data(
    targets: list[str],
    paths: dict[str, Path],
    labels: str | None,
    options: ReadOptions,
    encoders: tuple[str, ...],
    max_length: int,
) -> auditing.Audit:
    datasets = _audited(list(dict.fromkeys(targets)), paths, labels, options)
    cutters = dict(_cutter(encoder, max_length) for encoder in encoders)
    if not cutters:
        cutters[NO_ENCODER] = lambda items: sum(len(item.words) > max_length for item in items)
    return auditing.audit(datasets, cutters)


def _splits(suite: Suite, dataset: Dataset) -> Splits:
    """With the suite's test set alone, so that no other is downloaded."""
    return load_splits(dataset.with_test_sets([suite.test_set]))


def _shown(item: Item) -> dict[str, Any]:
    return {field: getattr(item, field) for field in SHOWN}


def _audited(targets: list[str], paths: dict[str, Path], labels: str | None, options: ReadOptions) -> dict[str, Splits]:
    if not targets and not paths:
        raise BenchError("Name a suite, a SUITE/DATASET or a file, or give --train and --test.")
    files = [target for target in targets if _is_file(target)]
    built_in = [registry.find_target(target) for target in targets if target not in files]
    if not files and not paths:
        _refuse_options(labels, options)
    audited = {"own": _read(paths, labels, options)} if paths else {}
    audited |= {file: _read({"file": Path(file)}, labels, options) for file in files}
    several_suites = len({suite.name for suite, _ in built_in}) > 1
    for suite, datasets in built_in:
        for dataset in datasets:
            name = suite.name_of(dataset)
            audited[f"{suite.name}/{name}" if several_suites else name] = _splits(suite, dataset)
            if dataset.caveat:
                log.info("%s", dataset.caveat)
    return audited


def _cutter(encoder_name: str, max_length: int) -> tuple[str, auditing.CountCut]:
    from absa_bench.nn.tokenised import load_tokenizer, tokenise  # loads torch

    encoder, download = find_encoder(encoder_name)
    if download and not encoder.vectors:
        log.info("Downloading %s", download)
        download.fetch()
    tokenizer, config = load_tokenizer(encoder), Config(epochs=1, lr=1, max_length=max_length)
    return encoder.name, lambda items: sum(item.cut for item in tokenise(items, tokenizer, config))


def _is_file(target: str) -> bool:
    """A missing `reviews.csv` is a missing file, while a missing `mian` is a misspelt suite."""
    return target not in SUITES and (Path(target).exists() or bool(Path(target).suffix))


def _read(paths: dict[str, Path], labels: str | None, options: ReadOptions) -> Splits:
    data = read_own(paths, labels, options)
    for note in data.notes:
        say(note)
    return data.splits


def _refuse_options(labels: str | None, options: ReadOptions) -> None:
    if labels:
        raise BenchError("--labels is for your own files. The built-in data needs none.")
    if options != AS_USUAL:
        raise BenchError("--columns, --skip-bad-rows and --encoding are for your own files, not for the built-in data.")
