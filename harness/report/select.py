"""Which stored runs a command is about."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from absa_bench import registry, store
from absa_bench.encoders import ENCODERS, encoder_name
from absa_bench.errors import BenchError, Problems, unknown
from absa_bench.folders import DEFAULT
from absa_bench.own_model import current_digest
from absa_bench.report.naming import is_model, plain_name
from absa_bench.report.rows import group_runs
from absa_bench.spec import OWN, Dataset, Source, Suite, own_suite
from absa_bench.store import Failure, Record, Run, Setup
from absa_bench.suites import SUITES

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Filter:
    """An empty field lets everything through."""

    suites: tuple[str, ...] = ()
    datasets: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    encoders: tuple[str, ...] = ()
    recipe: str | None = None
    presets_too: bool = False  # a model's name also selects its ablations
    all_versions: bool = False  # of a user's model


@dataclass(frozen=True)
class Stored:
    suites: list[Suite]
    runs: list[Run]
    failures: list[Failure]
    notes: dict[str, str] = field(default_factory=dict)  # by model, on the versions that were left out


def in_suite(setup: Setup, suite: Suite) -> bool:
    trained = any((dataset.name, dataset.variant) == (setup.dataset, setup.variant) for dataset in suite.datasets)
    return trained and (not setup.imported or suite.split in setup.data_hashes)


class NoRuns(BenchError):
    """The options are sound, but nothing is stored for them."""


def select(folders: Sequence[Path] | None, wanted: Filter, *, strict: bool = False) -> Stored:
    folders = folders or [DEFAULT]
    places = ", ".join(map(str, folders))
    if len(folders) > 1 and (absent := [folder for folder in folders if not folder.is_dir()]):
        raise BenchError(f"There is no results folder {absent[0]}.")
    runs, failures = store.load((path for folder in folders for path in store.Store(folder).paths()), strict=strict)
    setups: list[Setup] = [*(run.record for run in runs), *failures]
    known = known_suites(runs, failures)
    wanted = replace(wanted, models=tuple(map(plain_name, wanted.models)))
    if setups:
        _check_names(wanted, setups, known)
    else:
        raise NoRuns(
            f"There are no runs in {places}. Name their folder with --results, "
            "or train some with: absa-bench run --suite demo"
        )

    suites = [suite for name in dict.fromkeys(wanted.suites) for suite in known if suite.name == name] or known
    encoders = {encoder_name(given) for given in wanted.encoders}

    def keep(setup: Setup) -> bool:
        return (
            any(in_suite(setup, suite) for suite in suites)
            and (not wanted.datasets or setup.dataset in wanted.datasets)
            and (
                not wanted.models
                or any(is_model(setup, name) for name in wanted.models)
                or (wanted.presets_too and setup.model in wanted.models)
            )
            and (
                not encoders
                or not setup.encoder
                or not encoders.isdisjoint({setup.encoder, setup.encoder.partition(":")[0]})
            )
            and (wanted.recipe in (None, setup.recipe) or setup.imported)
        )

    kept = list(filter(keep, setups))
    if not kept:
        held = sorted({f"{s.name} on {s.dataset} ({s.variant}, {s.encoder}, {s.recipe})" for s in setups})
        raise NoRuns(f"No run in {places} matches these options. It holds: {'; '.join(held)}.")
    for name in wanted.models:
        if not any(is_model(setup, name) for setup in kept):
            log.warning("No stored run of %s matches these options.", name)
    stored = Stored(suites, [run for run in runs if keep(run.record)], list(filter(keep, failures)))
    return stored if wanted.all_versions else _current_versions(stored)


def known_suites(runs: list[Run], failures: list[Failure]) -> list[Suite]:
    """Each version of a user's files is a suite of its own, so that runs on different items never share a table."""
    unread, setups = Source("", "own", n_items=0), _oldest_first(runs, failures)
    found = dict.fromkeys((s.dataset, s.variant, s.classes) for s in setups if s.variant.startswith(OWN))
    own = [Dataset(name, variant, unread, unread, classes=classes) for name, variant, classes in found]
    return [*SUITES.values(), *map(own_suite, own)]


def _current_versions(stored: Stored) -> Stored:
    """Of each user's model: the version that its files hold now if that has been run, else the last one run."""
    versions: dict[str, list[str | None]] = {}
    for setup in _oldest_first(stored.runs, stored.failures):
        if setup.model_source:
            versions.setdefault(setup.model, []).append(setup.model_source)
    shown: dict[str, str | None] = {}
    notes: dict[str, str] = {}
    for model, sources in versions.items():
        now = current_digest(model)
        shown[model] = now if now in sources else sources[-1]
        said = ["has been edited since these runs"] * (now is not None and now not in sources)
        if others := len(set(sources)) - 1:
            said.append(f"has {others} older version{'s' * (others > 1)} stored, which `table --all-versions` shows")
        notes |= {model: f"{model} {', and '.join(said)}."} if said else {}
    return Stored(
        stored.suites,
        [run for run in stored.runs if run.record.model_source == shown.get(run.record.model)],
        [failure for failure in stored.failures if failure.model_source == shown.get(failure.model)],
        notes,
    )


def _oldest_first(runs: list[Run], failures: list[Failure]) -> list[Record | Failure]:
    ended: list[Record | Failure] = [*(run.record for run in runs), *failures]
    return sorted(ended, key=lambda each: each.finished)


def with_weights(stored: Stored) -> list[Run]:
    if not (runs := [run for run in stored.runs if run.weights_folder]):
        raise BenchError("None of these runs has kept its weights. Repeat the `run` command with --keep-weights.")
    return runs


def one_with_weights(stored: Stored, seed: int | None = None) -> Run:
    """The given seed, or the lowest, of the only experiment that has kept its weights."""
    runs = sorted(with_weights(stored), key=lambda run: run.record.seed)
    runs = [run for run in runs if seed in (None, run.record.seed)]
    firsts = list({run.record.fingerprint: run for run in reversed(runs)}.values())
    if not firsts:
        raise BenchError(f"No run of seed {seed} has kept its weights.")
    if len(firsts) > 1:
        listed = "".join(
            f"\n  {group.runs[0].folder} ({', '.join(filter(None, group.row))})" for group in group_runs(firsts, [])
        )
        raise BenchError(f"Several runs match. Narrow the options, or name one of these folders:{listed}")
    return firsts[0]


def in_folders(folders: Sequence[Path]) -> Stored:
    for folder in folders:
        if not (folder / "run.json").exists():
            raise BenchError(f"{folder} is not a run's folder, which ends in seed-N and holds a run.json.")
    runs, failures = store.load(folders)
    return Stored(known_suites(runs, failures), runs, failures)


def find_run(given: str, folders: Sequence[Path] | None, wanted: Filter, seed: int | None) -> Run:
    """A run's folder, or a model's name."""
    if ("/" in given and ".py:" not in given) or (Path(given) / "run.json").exists():
        return one_with_weights(in_folders([Path(given)]))
    return one_with_weights(select(folders, replace(wanted, models=(given,))), seed)


def _check_names(wanted: Filter, setups: list[Setup], suites: list[Suite]) -> None:
    datasets = [dataset.name for suite in suites for dataset in suite.datasets]
    checks = {
        "suite": (wanted.suites, [suite.name for suite in suites]),
        "data set": (wanted.datasets, [*datasets, *(setup.dataset for setup in setups)]),
        "model": (wanted.models, [*registry.models(), *(setup.name for setup in setups)]),
        "encoder": (map(encoder_name, wanted.encoders), [*ENCODERS, *(s.encoder for s in setups if s.encoder)]),
        "recipe": ([wanted.recipe] if wanted.recipe else [], [*registry.RECIPES]),
    }
    problems = Problems()
    for kind, (names, known) in checks.items():
        for name in names:
            if name not in known:
                problems.add(unknown(kind, name, dict.fromkeys(known)))
    problems.raise_any()
