"""Predictions that were made elsewhere -> stored runs."""

import logging
import re
from collections import Counter
from importlib.metadata import version

from absa_bench import registry, store
from absa_bench.checkpoints import ON_DEV
from absa_bench.errors import BenchError, StorageError
from absa_bench.hashing import digest
from absa_bench.importing.predictions import read_predictions
from absa_bench.importing.request import ImportRequest
from absa_bench.importing.targets import ITEM_COLUMNS, Target, find_target
from absa_bench.store import IMPORTED, Experiment, Record, Run, Store

# Models that were built in later reserve no name, since users' imports may have had it first.
RESERVED_MODELS = ("majority", "vanilla", "dagcn", "mlfm", "textgt", "ghi", "mambaforgcn")
log = logging.getLogger(__name__)


def import_predictions(request: ImportRequest) -> tuple[str, list[Run]]:
    """Stores every seed of the file or none. Returns the suite, and all the runs that now have this name."""
    name, results = request.name, Store(request.results)
    _check_name(name)
    results.check_writable()
    target = find_target(request)
    experiment = _experiment(target, name, request.deterministic)
    seeds = read_predictions(request, target)
    runs = {seed: _run(experiment, seed, target, predicted) for seed, predicted in seeds.items()}
    try:
        with results.lock(experiment, 0):
            stored = [] if request.replace else results.folder(experiment, 0).parent.glob("seed-*")
            earlier, _ = store.load(stored, whole=True)
            together = _joined(earlier, runs, experiment)
            if request.deterministic and any(_answers(run) != _answers(together[0]) for run in together):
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


def _run(experiment: Experiment, seed: int, target: Target, predicted: list[int]) -> Run:
    frame = target.items.assign(split=target.test_set, selection=ON_DEV.name, prediction=predicted, logits=None)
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
