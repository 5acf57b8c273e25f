"""Which of a grid's runs are not stored.

A fingerprint takes the data and the encoder, which a check need not have. So runs are matched by what the study says
of them, and by the hashes of whichever of the user's files are at hand.
"""

from itertools import product
from pathlib import Path
from typing import Any

from absa_bench import registry
from absa_bench.analysis.naming import is_written_as
from absa_bench.api.studies.file import StudyGrid
from absa_bench.encoders import encoder_name
from absa_bench.errors import BenchError, unknown
from absa_bench.hashing import file_sha256
from absa_bench.own_model import is_current, is_own, target_name
from absa_bench.runner.request import Request, seed_numbers
from absa_bench.spec import HIDDEN, LOCAL, OWN, Suite, SystemConfig
from absa_bench.store import Record, Run
from absa_bench.wording import listed


def missing_runs(grid: StudyGrid, runs: list[Run]) -> list[str]:
    request = grid.request
    suite = Suite("own", "", ()) if request.has_files else registry.find_suite(request.suite or "main")
    models = registry.with_ablations(request.models) if request.ablations else request.models or suite.models
    if not models:
        raise BenchError("It names no models.")
    if empty := [key for key, values in request.settings.items() if not values]:
        raise BenchError(f"The setting {empty[0]} is given no value.")
    recipe = request.recipe or suite.recipe
    seeds = seed_numbers(suite.seeds if request.seeds is None else request.seeds)
    combinations = [dict(zip(request.settings, each, strict=True)) for each in product(*request.settings.values())]
    usable = [run.record for run in runs if _is_usable(run, request, suite, recipe)]

    missing, matched = [], []
    for dataset, records in _by_dataset(grid, suite, usable).items():
        for model, encoder, settings in product(models, request.encoders or [None], combinations):
            found = [record for record in records if _is_run_of(record, model, encoder, recipe, settings)]
            matched += found
            if any(record.deterministic and _is_ready_made(record) for record in found):  # it runs once
                continue
            if absent := [seed for seed in seeds if seed not in {record.seed for record in found}]:
                row = " ".join([model, *(f"{key}={value}" for key, value in settings.items())])
                where = listed(filter(None, [row, encoder, dataset]))
                missing.append(f"{where}: no stored run of seeds {listed(absent)}")
    known = dict.fromkeys(key for record in matched for key in record.all_settings)
    if not missing and (wrong := [key for key in request.settings if key not in known]):
        raise unknown("setting", wrong[0], known)
    return missing


def _is_usable(run: Run, request: Request, suite: Suite, recipe: str) -> bool:
    """`quick` and `fair` differ only in two settings, so a run of either may answer for the other."""
    record = run.record
    return (
        suite.test_set in run.splits
        and not record.imported
        and (record.recipe == "paper") == (recipe == "paper")
        and record.limit == request.limit
        and (run.weights_folder is not None or not request.keep_weights)
    )


def _by_dataset(grid: StudyGrid, suite: Suite, records: list[Record]) -> dict[str, list[Record]]:
    request = grid.request
    if not request.has_files:
        datasets = [registry.find_dataset(suite, name) for name in request.datasets] or suite.datasets
        return {
            each.name: [record for record in records if (record.dataset, record.variant) == (each.name, each.variant)]
            for each in datasets
        }
    files = {"train": request.train, "dev": request.dev, "test": request.test}
    hashes = grid.expected.files | {
        split: file_sha256(path) for split, path in files.items() if path and path.is_file()
    }
    name = request.name or "own"
    named = [record for record in records if record.dataset == name and record.variant.startswith(OWN)]
    # The same items saved anew have another SHA-256, so one run with these hashes vouches for its whole variant.
    variants = {record.variant for record in named if hashes.items() <= record.source_hashes.items()}
    return {name: [record for record in named if record.variant in variants]}


def _is_run_of(record: Record, model: str, encoder: str | None, recipe: str, settings: dict[str, Any]) -> bool:
    if is_own(model):
        if record.model != target_name(model) or not record.model_source:
            return False
        if is_current(record.model, record.model_source, record.model_folder) is False:
            return False
    else:
        card, preset = registry.find_model(model)
        if (record.model, record.model_version) != (card.name, card.version):
            return False
        settings = settings | preset.settings
        encoder = preset.encoder or encoder or (card.encoder if recipe == "paper" else registry.QUICK_ENCODER)
    return _is_on(record, encoder) and _has_settings(record, recipe, settings)


def _has_settings(record: Record, recipe: str, settings: dict[str, Any]) -> bool:
    if recipe != "paper":
        usual = {key: SystemConfig.model_fields[key].default for key in registry.FAIR}
        settings = (registry.FAIR if recipe == "fair" else usual) | settings
    wanted = {key: value for key, value in settings.items() if key in record.all_settings}
    of_its_preset = registry.find_model(record.preset)[1].settings if record.preset else {}
    changes_no_other = {*record.changes, *of_its_preset} <= wanted.keys()
    return changes_no_other and all(_has_value(record, key, str(value)) for key, value in wanted.items())


def _has_value(record: Record, key: str, text: str) -> bool:
    stored = record.all_settings[key]
    return is_written_as(stored, text) or (_is_ready_made(record) and stored in (HIDDEN, LOCAL + Path(text).name))


def _is_ready_made(record: Record) -> bool:
    return not is_own(record.model) and registry.find_model(record.model)[0].ready_made


def _is_on(record: Record, encoder: str | None) -> bool:
    """A local encoder need not be at hand."""
    if record.encoder is None or encoder is None:
        return True
    return record.encoder in (encoder_name(encoder), f"local:{Path(encoder).name}", f"glove:{Path(encoder).name}")
