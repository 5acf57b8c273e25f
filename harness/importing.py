"""Predictions that were made elsewhere -> stored runs."""

import re
from collections import Counter, defaultdict
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from absa_bench import registry, store
from absa_bench.data.own.labels import label_names
from absa_bench.data.own.records import read_records
from absa_bench.data.splits import load_splits
from absa_bench.errors import BenchError, Problems, StorageError
from absa_bench.hashing import digest
from absa_bench.spec import OWN
from absa_bench.store import IMPORTED, Record, Run, Setup, Store
from absa_bench.suites import SUITES

COLUMNS = {"id": ("id",), "prediction": ("prediction", "predicted", "pred", "predicted label"), "seed": ("seed",)}
ITEM_COLUMNS = ["id", "cluster", "unit", "slice", "gold"]
EXAMPLES = 3
Seeds = dict[int, dict[str, str]]  # seed -> id -> class


def import_predictions(
    target: str, path: Path, name: str, results: Store, *, labels: str | None, deterministic: bool, replace: bool
) -> tuple[str, list[Run]]:
    """Stores every seed of the file or none. Returns the suite, and all the runs that now have this name."""
    if name in registry.models() or not name or name != name.strip() or re.search(r"[,:]|\s\w+=", name):
        raise BenchError(f"--name '{name}' must be no built-in model's, and hold no comma, colon or word like k=2.")
    results.check_writable()
    suite, split, data, items = _own_target(target, results) or _built_in_target(target)
    identity = data | {"model": name, "data_hashes": {split: digest(sorted(items.to_csv(index=False).splitlines()))}}
    unknown = dict.fromkeys(["preset", "encoder", "encoder_revision", "parser", "parser_revision", "limit"])
    setup = Setup.model_validate(
        identity
        | unknown
        | {"fingerprint": digest(identity), "recipe": IMPORTED, "deterministic": deterministic, "model_version": 1}
        | {"settings": {}, "changes": {}, "source_hashes": {}}
    )
    seeds = _read(path, labels, list(items["id"]), setup.classes, target)
    runs = {seed: _run(setup, seed, split, items, predicted) for seed, predicted in seeds.items()}
    try:
        with results.lock(setup, 0):
            earlier, _ = ([], []) if replace else store.load(results.folder(setup, 0).parent.glob("seed-*"), whole=True)
            together = _joined(earlier, runs, name)
            if deterministic and any(_answers(run) != _answers(together[0]) for run in together):
                raise BenchError(f"The seeds of {name} differ, so it is not --deterministic.")
            results.save_together(together)
    except OSError as error:
        raise StorageError(f"Cannot write to {results.root}: {error.strerror}. Nothing was imported.") from error
    return suite, together


def _built_in_target(target: str) -> tuple[str, str, dict[str, object], pd.DataFrame]:
    suite, dataset = registry.find_one(target)
    examples = load_splits(dataset)[suite.split]
    items = pd.DataFrame([(e.id, e.cluster, e.unit, e.slice, dataset.classes.index(e.label)) for e in examples])
    data: dict[str, object] = {"dataset": dataset.name, "variant": dataset.variant, "classes": dataset.classes}
    return suite.name, suite.split, data, items.set_axis(ITEM_COLUMNS, axis=1)


def _own_target(target: str, results: Store) -> tuple[str, str, dict[str, object], pd.DataFrame] | None:
    """A user's data set is known by its runs, of which the latest gives the test items."""
    if (name := target.partition("/")[0]) in SUITES:
        return None
    runs = [run for run in store.load(results.paths())[0] if run.record.variant.startswith(OWN)]
    runs = [run for run in runs if run.record.dataset == name and not (run.record.limit or run.record.imported)]
    if not runs:
        raise BenchError(
            f"'{name}' is no suite ({', '.join(SUITES)}), and {results.root} holds no run on data of that name. For "
            f"your own data, first run: absa-bench run --train FILE --test FILE --name {name} --models majority"
        )
    latest = max(runs, key=lambda run: run.record.finished)
    data = latest.record.model_dump(include={"dataset", "variant", "classes"})
    return name, "test", data, latest.rows("test", "dev")[ITEM_COLUMNS].reset_index(drop=True)


def _read(path: Path, labels: str | None, ids: list[str], classes: tuple[str, ...], target: str) -> Seeds:
    records = read_records(path, COLUMNS, ("id", "prediction"))
    names, known = label_names((cells.get("prediction", "") for _, cells in records), labels), set(ids)
    has_seeds = any(cells.get("seed") for _, cells in records)
    seeds: Seeds = defaultdict(dict)
    faults = defaultdict(list)
    for place, cells in records:
        item, label, seed = (
            cells.get("id", ""),
            cells.get("prediction", ""),
            cells.get("seed", "") if has_seeds else "1",
        )
        if not (seed := seed.removesuffix(".0")).isdecimal():
            faults["seeds that are not whole numbers"].append(f"'{seed}' ({place})")
        elif item not in known:
            faults["unknown ids"].append(f"'{item}' ({place})")
        elif item in seeds[int(seed)]:
            faults["repeated ids"].append(f"'{item}' ({place})")
        else:
            seeds[int(seed)][item] = names.get(label, "")
        if names.get(label) not in classes:
            faults[f"labels that are none of {', '.join(classes)}"].append(f"'{label}' ({place})")
    for number, predicted in (seeds or {1: {}}).items():
        faults["missing ids"] += [
            f"'{item}'" + f" (seed {number})" * has_seeds for item in ids if item not in predicted
        ]

    problems = Problems()
    for fault, found in faults.items():
        if found:
            problems.add(f"{path}: {fault}: {len(found):,}, such as {', '.join(found[:EXAMPLES])}.")
    try:
        problems.raise_any()
    except BenchError as error:
        raise BenchError(f"{error}\nNothing was imported. `absa-bench data show` lists the ids of {target}.") from None
    return seeds


def _run(setup: Setup, seed: int, split: str, items: pd.DataFrame, predicted: dict[str, str]) -> Run:
    prediction = [setup.classes.index(predicted[item]) for item in items["id"]]
    frame = items.assign(split=split, selection="dev", prediction=prediction, logits=None)
    types = dict.fromkeys(ITEM_COLUMNS, "string") | {"gold": "int8", "prediction": "int8"}
    untrained = dict.fromkeys(
        ["n_train", "n_dev", "n_parameters", "train_steps", "train_seconds", "total_seconds", "threads"], 0
    )
    record = Record.model_validate(
        setup.model_dump()
        | untrained
        | {"seed": seed, "n_predictions": len(frame), "n_cut": {}, "arcs": None, "curve": [], "selected_steps": {}}
        | {"precision": "unknown", "device": "unknown", "versions": {"absa-bench": version("absa-bench")}}
    )
    return Run.of(record, frame.astype(types))


def _joined(earlier: list[Run], new: dict[int, Run], name: str) -> list[Run]:
    """New seeds join the stored ones, and overwrite none."""
    deterministic = next(iter(new.values())).record.deterministic
    kept = {run.record.seed: run for run in earlier}
    differing = [seed for seed in kept.keys() & new.keys() if _answers(kept[seed]) != _answers(new[seed])]
    if differing or any(run.record.deterministic != deterministic for run in earlier):
        what = f"other predictions for seed {min(differing)}" if differing else "another --deterministic"
        raise BenchError(
            f"{name} is stored already, with {what}. Give these another seed column or --name, "
            "or add --replace to discard the stored ones."
        )
    return [run for _, run in sorted((new | kept).items())]


def _answers(run: Run) -> Counter[tuple[str, int]]:
    return Counter(zip(run.predictions["id"], run.predictions["prediction"], strict=True))
