"""Predictions that were made elsewhere -> stored runs."""

import logging
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from absa_bench import registry, store
from absa_bench.checkpoints import ON_DEV
from absa_bench.data.own.labels import label_names
from absa_bench.data.own.records import read_records
from absa_bench.data.splits import read_test_set
from absa_bench.errors import BenchError, Problems, StorageError
from absa_bench.hashing import digest
from absa_bench.spec import OWN, TEST
from absa_bench.store import IMPORTED, Experiment, Record, Run, Store
from absa_bench.suites import SUITES

COLUMNS = {"id": ("id",), "prediction": ("prediction", "predicted", "pred", "predicted label"), "seed": ("seed",)}
ITEM_COLUMNS = ["id", "cluster", "unit", "slice", "gold"]
# Models that were built in later reserve no name, since users' imports may have had it first.
RESERVED_MODELS = ("majority", "vanilla", "dagcn", "mlfm", "textgt", "ghi", "mambaforgcn")
EXAMPLES = 3
Seeds = dict[int, dict[str, str]]  # seed -> id -> class
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Target:
    """The test set that the predictions are for."""

    suite: str
    test_set: str
    dataset: str
    variant: str
    classes: tuple[str, ...]
    items: pd.DataFrame  # with ITEM_COLUMNS


def import_predictions(
    target_name: str, path: Path, name: str, results: Store, *, labels: str | None, deterministic: bool, replace: bool
) -> tuple[str, list[Run]]:
    """Stores every seed of the file or none. Returns the suite, and all the runs that now have this name."""
    _check_name(name)
    results.check_writable()
    target = _own_target(target_name, results) or _built_in_target(target_name)
    experiment = _experiment(target, name, deterministic)
    seeds = _read(path, labels, target, target_name)
    runs = {seed: _run(experiment, seed, target, predicted) for seed, predicted in seeds.items()}
    try:
        with results.lock(experiment, 0):
            stored = [] if replace else results.folder(experiment, 0).parent.glob("seed-*")
            earlier, _ = store.load(stored, whole=True)
            together = _joined(earlier, runs, experiment)
            if deterministic and any(_answers(run) != _answers(together[0]) for run in together):
                raise BenchError(f"The seeds of {name} differ, so it is not --deterministic.")
            results.save_together(together)
    except OSError as error:
        raise StorageError(f"Cannot write to {results.root}: {error.strerror}. Nothing was imported.") from error
    return target.suite, together


def _check_name(name: str) -> None:
    card, _ = registry.models().get(name, (None, None))
    is_reserved = card is not None and card.name in RESERVED_MODELS
    if is_reserved or not name or name != name.strip() or re.search(r"[,:]|\s\w+=", name):
        raise BenchError(f"--name '{name}' must be no built-in model's, and hold no comma, colon or word like k=2.")
    if card:
        log.warning("A built-in model is called %s too. Name the import's row as '%s recipe=imported'.", name, name)


def _built_in_target(name: str) -> Target:
    suite, dataset = registry.find_one(name)
    items = read_test_set(dataset.test_set(suite.test_set))
    rows = [(item.id, item.cluster, item.unit, item.slice, dataset.classes.index(item.label)) for item in items]
    frame = pd.DataFrame(rows, columns=ITEM_COLUMNS)
    return Target(suite.name, suite.test_set, dataset.name, dataset.variant, dataset.classes, frame)


def _own_target(target_name: str, results: Store) -> Target | None:
    """A user's data set is known by its runs, of which the latest gives the test items."""
    name, _, dataset = target_name.partition("/")
    if name in SUITES and (dataset or len(SUITES[name].datasets) == 1):
        return None
    stored, _ = store.load(results.paths())
    runs = [run for run in stored if run.record.variant.startswith(OWN) and run.record.dataset == name]
    runs = [run for run in runs if not (run.record.limit or run.record.imported)]
    if not runs and name in SUITES:
        return None
    if not runs:
        raise BenchError(
            f"'{name}' is no suite ({', '.join(SUITES)}), and {results.root} holds no run on data of that name. For "
            f"your own data, first run: absa-bench run --train FILE --test FILE --name {name} --models majority"
        )
    latest = max(runs, key=lambda run: run.record.finished)
    items = latest.rows(TEST, ON_DEV.name)[ITEM_COLUMNS].reset_index(drop=True)
    return Target(name, TEST, name, latest.record.variant, latest.record.classes, items)


def _experiment(target: Target, name: str, deterministic: bool) -> Experiment:
    """An import is identified by its name and its test items, in both formats alike."""
    items_hash = digest(sorted(target.items.to_csv(index=False).splitlines()))
    identity = {
        "model": name,
        "dataset": target.dataset,
        "variant": target.variant,
        "classes": target.classes,
        "data_hashes": {target.test_set: items_hash},
    }
    unknown = {"model_version": 1, "recipe": IMPORTED, "settings": {}, "changes": {}, "source_hashes": {}}
    return Experiment.model_validate(
        identity | unknown | {"fingerprint": digest(identity), "deterministic": deterministic}
    )


def _read(path: Path, labels: str | None, target: Target, target_name: str) -> Seeds:
    records = read_records(path, COLUMNS, ("id", "prediction"))
    names = label_names((cells.get("prediction", "") for _, cells in records), labels)
    ids = dict.fromkeys(target.items["id"])
    has_seeds = any(cells.get("seed") for _, cells in records)
    seeds: Seeds = defaultdict(dict)
    faults = defaultdict(list)
    for place, cells in records:
        item_id, label = cells.get("id", ""), cells.get("prediction", "")
        seed = cells.get("seed", "").removesuffix(".0") if has_seeds else "1"
        if not seed.isdecimal():
            faults["seeds that are not whole numbers"].append(f"'{seed}' ({place})")
        elif item_id not in ids:
            faults["unknown ids"].append(f"'{item_id}' ({place})")
        elif item_id in seeds[int(seed)]:
            faults["repeated ids"].append(f"'{item_id}' ({place})")
        else:
            seeds[int(seed)][item_id] = names.get(label, "")
        if names.get(label) not in target.classes:
            faults[f"labels that are none of {', '.join(target.classes)}"].append(f"'{label}' ({place})")
    for number, predicted in (seeds or {1: {}}).items():
        of_seed = f" (seed {number})" if has_seeds else ""
        faults["missing ids"] += [f"'{item_id}'{of_seed}" for item_id in ids if item_id not in predicted]

    problems = Problems()
    for fault, found in faults.items():
        if found:
            problems.add(f"{path}: {fault}: {len(found):,}, such as {', '.join(found[:EXAMPLES])}.")
    try:
        problems.raise_any()
    except BenchError as error:
        advice = f"Nothing was imported. `absa-bench data show` lists the ids of {target_name}."
        raise BenchError(f"{error}\n{advice}") from None
    return seeds


def _run(experiment: Experiment, seed: int, target: Target, predicted: dict[str, str]) -> Run:
    prediction = [target.classes.index(predicted[item_id]) for item_id in target.items["id"]]
    frame = target.items.assign(split=target.test_set, selection=ON_DEV.name, prediction=prediction, logits=None)
    types = dict.fromkeys(ITEM_COLUMNS, "string") | {"gold": "int8"}
    versions = {"absa-bench": version("absa-bench")}
    record = Record(**experiment.model_dump(), seed=seed, n_predictions=len(frame), versions=versions)
    return Run.of(record, frame.astype(types))


def _joined(earlier: list[Run], new: dict[int, Run], experiment: Experiment) -> list[Run]:
    """New seeds join the stored ones, and overwrite none."""
    kept = {run.record.seed: run for run in earlier}
    differing = [seed for seed in kept.keys() & new.keys() if _answers(kept[seed]) != _answers(new[seed])]
    if differing or any(run.record.deterministic != experiment.deterministic for run in earlier):
        what = f"other predictions for seed {min(differing)}" if differing else "another --deterministic"
        raise BenchError(
            f"{experiment.model} is stored already, with {what}. Give these another seed column or --name, "
            "or add --replace to discard the stored ones."
        )
    return [run for _, run in sorted((new | kept).items())]


def _answers(run: Run) -> Counter[tuple[str, int]]:
    return Counter(zip(run.predictions["id"], run.labels(run.splits[0], ON_DEV.name).predicted.tolist(), strict=True))
