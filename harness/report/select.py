"""Which stored runs a command is about."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from absa_bench import registry, store
from absa_bench.encoders import ENCODERS, encoder_name
from absa_bench.errors import BenchError, Problems, unknown
from absa_bench.report.rows import group_runs
from absa_bench.spec import Suite
from absa_bench.store import Failure, Run, Setup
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


@dataclass(frozen=True)
class Stored:
    suites: list[Suite]
    runs: list[Run]
    failures: list[Failure]


def in_suite(setup: Setup, suite: Suite) -> bool:
    return any((dataset.name, dataset.variant) == (setup.dataset, setup.variant) for dataset in suite.datasets)


def select(folders: Sequence[Path] | None, wanted: Filter) -> Stored:
    folders = folders or [Path("results")]
    places = ", ".join(map(str, folders))
    if len(folders) > 1 and (absent := [folder for folder in folders if not folder.is_dir()]):
        raise BenchError(f"There is no results folder {absent[0]}.")
    runs, failures = store.load(path for folder in folders for path in store.Store(folder).paths())
    setups: list[Setup] = [*(run.record for run in runs), *failures]
    _check_names(wanted, setups)
    if not setups:
        raise BenchError(
            f"There are no runs in {places}. Name their folder with --results, "
            "or train some with: absa-bench run --suite demo"
        )

    suites = [SUITES[name] for name in dict.fromkeys(wanted.suites) or SUITES]
    encoders = {encoder_name(given) for given in wanted.encoders}

    def keep(setup: Setup) -> bool:
        return (
            any(in_suite(setup, suite) for suite in suites)
            and (not wanted.datasets or setup.dataset in wanted.datasets)
            and (
                not wanted.models
                or any(_is_model(setup, name) for name in wanted.models)
                or (wanted.presets_too and setup.model in wanted.models)
            )
            and (
                not encoders
                or not setup.encoder
                or not encoders.isdisjoint({setup.encoder, setup.encoder.partition(":")[0]})
            )
            and wanted.recipe in (None, setup.recipe)
        )

    kept = list(filter(keep, setups))
    if not kept:
        held = sorted({f"{s.preset or s.model} on {s.dataset} ({s.variant}, {s.encoder}, {s.recipe})" for s in setups})
        raise BenchError(f"No run in {places} matches these options. It holds: {'; '.join(held)}.")
    for name in wanted.models:
        if not any(_is_model(setup, name) for setup in kept):
            log.warning("No stored run of %s matches these options.", name)
    return Stored(suites, [run for run in runs if keep(run.record)], list(filter(keep, failures)))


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
    return Stored([], *store.load(folders))


def find_run(given: str, folders: Sequence[Path] | None, wanted: Filter, seed: int | None) -> Run:
    """A run's folder, or a model's name."""
    if "/" in given or (Path(given) / "run.json").exists():
        return one_with_weights(in_folders([Path(given)]))
    return one_with_weights(select(folders, replace(wanted, models=(given,))), seed)


def _is_model(setup: Setup, name: str) -> bool:
    card, preset = registry.models().get(name, (None, None))
    if card and preset and preset.encoder and not preset.settings:
        return (setup.model, setup.preset, setup.encoder) == (card.name, None, preset.encoder)
    return (setup.preset or setup.model) == name


def _check_names(wanted: Filter, setups: list[Setup]) -> None:
    datasets = [dataset.name for suite in SUITES.values() for dataset in suite.datasets]
    checks = {
        "suite": (wanted.suites, [*SUITES]),
        "data set": (wanted.datasets, [*datasets, *(setup.dataset for setup in setups)]),
        "model": (wanted.models, [*registry.models(), *(setup.preset or setup.model for setup in setups)]),
        "encoder": (map(encoder_name, wanted.encoders), [*ENCODERS, *(s.encoder for s in setups if s.encoder)]),
        "recipe": ([wanted.recipe] if wanted.recipe else [], [*registry.RECIPES]),
    }
    problems = Problems()
    for kind, (names, known) in checks.items():
        for name in names:
            if name not in known:
                problems.add(unknown(kind, name, dict.fromkeys(known)))
    problems.raise_any()
