"""Checks a whole study before anything runs, and says where this set-up differs from the one that it records."""

import os
from dataclasses import replace
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import TYPE_CHECKING

from absa_bench import store
from absa_bench.analysis.naming import is_named
from absa_bench.analysis.runs import check_filter, in_suite
from absa_bench.api.figures import PlotRequest
from absa_bench.api.prediction import PredictRequest
from absa_bench.api.studies.file import Expected, Output, Study, StudyGrid
from absa_bench.api.studies.seeking import find_by_hash
from absa_bench.api.training import plan_request
from absa_bench.download import recall
from absa_bench.errors import BenchError, Problems
from absa_bench.own_model import is_version
from absa_bench.runner.request import Request
from absa_bench.store import Experiment, Store, identity
from absa_bench.suites import SUITES
from absa_bench.wording import listed

if TYPE_CHECKING:
    from absa_bench.runner.grid import GridPoint
    from absa_bench.runner.plan import Plan


def plan_study(study: Study) -> tuple[list["Plan"], list[str]]:
    problems, plans, differences = Problems(), [], _library_differences(study.made_with)
    for number, grid in enumerate(study.grids, 1):
        with problems.caught(f"run {number}"):
            plan = plan_request(_located(grid))
            plans.append(plan)
            for point, experiment in zip(plan.grid.points, plan.experiments, strict=True):
                differences += _differences(grid.expected, _hashed_as_then(grid.expected, point, experiment))
    every_grid_is_sound = not problems.messages
    for output in study.outputs:
        with problems.caught(output.where):
            _check_writable(output.path)
            if every_grid_is_sound:  # else the runs that it is to show are not known
                _check_output(output, plans)
    problems.raise_any()
    return plans, list(dict.fromkeys(differences))


def _located(grid: StudyGrid) -> Request:
    """With its files and its parser where this machine has them."""
    request = grid.request
    moved = {}
    for split, sha256 in grid.expected.files.items():
        named = getattr(request, split, None)
        if named and not named.exists() and (found := find_by_hash(sha256)):
            moved[split] = found
    # A spaCy pipeline is recorded by its name, but may lie in a folder.
    known_as = recall(grid.expected.parser_revision)
    is_a_name = request.parser.removeprefix("spacy:").isidentifier()
    if known_as and known_as.startswith("spacy:") and request.parser.startswith("spacy:") and is_a_name:
        request = replace(request, parser=known_as)
    return replace(request, **moved)  # type: ignore[arg-type]


def _check_writable(path: Path) -> None:
    nearest = next(each for each in (path.absolute(), *path.absolute().parents) if each.exists())
    if nearest.is_dir() == (nearest == path.absolute()) or not os.access(nearest, os.W_OK):
        raise BenchError(f"Cannot write {path}: {nearest} is in the way, or is read-only.")


def _check_output(output: Output, plans: list["Plan"]) -> None:
    """Its options must match some run that is planned or stored."""
    request = output.request
    if isinstance(request, PlotRequest) and request.run:
        request.find()
        return
    places = [folder.resolve() for folder in request.folders]
    here = [plan for plan in plans if plan.request.results.resolve() in places]
    stored, _ = store.load(path for folder in request.folders for path in Store(folder).paths())
    needs_weights = isinstance(request, PredictRequest) or (
        isinstance(request, PlotRequest) and bool(request.models_with_this_figure)
    )
    if needs_weights:
        here = [plan for plan in here if plan.request.keep_weights]
        stored = [run for run in stored if run.weights_folder]
    experiments = [*(each for plan in here for each in plan.experiments), *(run.record for run in stored)]
    if not experiments:
        kind = "run that keeps its weights" if needs_weights else "run"
        raise BenchError(f"No {kind} is planned or stored in {listed(request.folders)}.")

    wanted = request.filter
    if isinstance(request, PredictRequest):
        request.check()
        if not request.item:  # built-in data is not downloaded for a plan
            request.items(name for each in experiments for name in each.classes)
        wanted = replace(wanted, models=tuple(name for name in request.runs if not Path(name).is_dir()))
    suites = check_filter(wanted, experiments, "this study")
    kept = [each for each in experiments if wanted.keeps(each, suites)]
    named = [*wanted.models] if not request.ablations else [*request.models]
    if baseline := getattr(request, "baseline", None):
        named.append(baseline)
    if absent := [name for name in named if not any(is_named(each, name) for each in kept)]:
        raise BenchError(f"No run of this study gives {listed(absent)} under these options.")
    if isinstance(request, PlotRequest):
        seeds = {*(seed for plan in here for seed in plan.seeds), *(run.record.seed for run in stored)}
        _check_figure(request, kept, seeds)


def _check_figure(request: PlotRequest, experiments: list[Experiment], seeds: set[int]) -> None:
    if request.seed is not None and request.seed not in seeds:
        raise BenchError(f"No run of this study has seed {request.seed}.")
    has_ablation = any(each.preset for each in experiments) or request.ablations
    if request.kind == "differences" and not (request.baseline or has_ablation):
        raise BenchError("A figure of differences needs a baseline, or ablations.")
    if request.kind in SUITES and not any(in_suite(each, SUITES[request.kind]) for each in experiments):
        raise BenchError(f"No run of this study is in the suite {request.kind}.")
    if request.kind == "sweep":
        changed = dict.fromkeys(key for each in experiments for key in each.changes)
        swept = [key for key in changed if len({str(each.all_settings.get(key)) for each in experiments}) > 1]
        if request.setting not in swept and (request.setting or len(swept) != 1):
            raise BenchError(f"Name the swept setting with `setting`. These runs vary: {listed(swept) or 'nothing'}.")


def _hashed_as_then(expected: Expected, point: "GridPoint", planned: Experiment) -> Experiment:
    """Version 0.1 gave the same code of a user's model another hash, which is no difference."""
    code, source = point.system.code, expected.model_source
    if not (code and source and is_version(code, source)):
        return planned
    then = planned.model_copy(update={"model_source": source})
    if not planned.fingerprint:
        return then
    return then.model_copy(update={"fingerprint": identity.fingerprint(then, point.config.later_defaults())})


def _differences(expected: Expected, planned: Experiment) -> list[str]:
    compared = {
        f"The version of {planned.model}": (expected.model_version, planned.model_version),
        f"The hash of the code of {planned.model}": (expected.model_source, planned.model_source),
        f"The revision of the encoder {planned.encoder}": (expected.encoder_revision, planned.encoder_revision),
        f"The revision of the parser {planned.parser}": (expected.parser_revision, planned.parser_revision),
    }
    for split, sha256 in expected.files.items():
        compared[f"The SHA-256 of the {split} file of {planned.dataset}"] = sha256, planned.source_hashes.get(split)
    said = [
        f"{what} is {here} here, and was {then}."
        for what, (then, here) in compared.items()
        if then is not None and here is not None and then != here
    ]
    # The fingerprint is known only once the data and the parser are at hand.
    if not said and expected.fingerprints and planned.fingerprint not in ("", *expected.fingerprints):
        said.append(f"{planned.name} on {planned.dataset} has other settings or items here than it had.")
    return said


def _library_differences(made_with: dict[str, str]) -> list[str]:
    said = []
    for library, then in made_with.items():
        try:
            here = version(library)
        except PackageNotFoundError:
            here = "not installed"
        if here != then:
            said.append(f"{library} is {here} here, and was {then}.")
    return said
