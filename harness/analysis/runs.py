"""Finds the stored runs that a command is about."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from absa_bench import registry, store
from absa_bench.analysis.naming import facts_of, is_model, is_named, plain_name, qualifiers
from absa_bench.encoders import ENCODERS, encoder_name
from absa_bench.errors import BenchError, Problems, unknown
from absa_bench.folders import DEFAULT
from absa_bench.own_model import is_current
from absa_bench.spec import OWN, Dataset, Source, Suite, TestSet, own_suite
from absa_bench.store import Experiment, Failure, Record, Run
from absa_bench.suites import SUITES
from absa_bench.wording import counted

log = logging.getLogger(__name__)


class NoRuns(BenchError):
    """The options are sound, but nothing is stored for them."""


@dataclass(frozen=True)
class Filter:
    """An empty field lets everything through."""

    suites: tuple[str, ...] = ()
    datasets: tuple[str, ...] = ()
    models: tuple[str, ...] = ()  # or rows, such as 'ghi top_k=2'
    encoders: tuple[str, ...] = ()
    recipe: str | None = None
    presets_too: bool = False  # a model's name also stands for its ablations
    all_versions: bool = False  # of a user's model
    every_suite: bool = False  # those too that are otherwise shown only when named

    def with_model(self, name: str | None) -> "Filter":
        """Lets every row of one more model through, such as a baseline."""
        return replace(self, models=(*self.models, plain_name(name))) if self.models and name else self

    def narrow_suites(self, known: list[Suite]) -> list[Suite]:
        """In the order in which they were named, each with only the data sets that are wanted."""
        named = [suite for name in dict.fromkeys(self.suites) for suite in known if suite.name == name]
        suites = named or [suite for suite in known if self.every_suite or not suite.only_when_named]
        return [replace(suite, datasets=self._datasets_of(suite)) for suite in suites]

    def keeps(self, experiment: Experiment, suites: list[Suite]) -> bool:
        return (
            any(in_suite(experiment, suite) for suite in suites)
            and self._keeps_model(experiment)
            and self.keeps_encoder(experiment.encoder)
            and (self.recipe in (None, experiment.recipe) or experiment.imported)
        )

    def keeps_encoder(self, encoder: str | None) -> bool:
        """`glove` also stands for any file of vectors."""
        if not self.encoders or encoder is None:
            return True
        return any(encoder_name(given) in (encoder, encoder.partition(":")[0]) for given in self.encoders)

    def _datasets_of(self, suite: Suite) -> tuple[Dataset, ...]:
        if not self.datasets:
            return suite.datasets
        return tuple(each for each in suite.datasets if {each.name, suite.name_of(each)} & set(self.datasets))

    def _keeps_model(self, experiment: Experiment) -> bool:
        if not self.models or (self.presets_too and experiment.model in self.models):
            return True
        return any(is_named(experiment, name) for name in self.models)


@dataclass(frozen=True)
class Stored:
    suites: list[Suite]
    runs: list[Run]
    failures: list[Failure]
    notes: dict[str, str] = field(default_factory=dict)  # by model, on the versions that were left out


def in_suite(experiment: Experiment, suite: Suite) -> bool:
    """An import belongs only to the suites of the test set that it was made for."""
    if experiment.imported and suite.test_set not in experiment.data_hashes:
        return False
    return suite.trained_on(experiment.dataset, experiment.variant) is not None


def find_runs(folders: Sequence[Path], wanted: Filter, *, strict: bool = False, other_models: bool = False) -> Stored:
    """With `other_models`, the filter's models must be there, but do not narrow the result."""
    folders = folders or [DEFAULT]
    places = ", ".join(map(str, folders))
    if len(folders) > 1 and (absent := [folder for folder in folders if not folder.is_dir()]):
        raise BenchError(f"There is no results folder {absent[0]}.")
    runs, failures = store.load((path for folder in folders for path in store.Store(folder).paths()), strict=strict)
    experiments = _oldest_first(runs, failures)
    if not experiments:
        raise NoRuns(
            f"There are no runs in {places}. Name their folder with --results, see the shipped runs with "
            "--results reference, or train some with: absa-bench run --suite demo"
        )
    suites = check_filter(wanted, experiments, places)
    for name in wanted.models:
        if not any(is_named(each, name) and wanted.keeps(each, suites) for each in experiments):
            log.warning("No stored run of %s matches these options.", name)
    if other_models:
        wanted = replace(wanted, models=())
    stored = Stored(
        suites,
        [run for run in runs if wanted.keeps(run.record, suites)],
        [failure for failure in failures if wanted.keeps(failure, suites)],
    )
    return stored if wanted.all_versions else _current_versions(stored)


def check_filter(wanted: Filter, experiments: Sequence[Experiment], places: str) -> list[Suite]:
    """Raises unless its names are known and it keeps some of these experiments. Returns the suites that it keeps."""
    known = known_suites(experiments)
    _check_names(wanted, experiments, known)
    suites = wanted.narrow_suites(known)
    if not any(wanted.keeps(experiment, suites) for experiment in experiments):
        held = {
            f"{each.name} on {each.dataset} ({each.variant}, {each.encoder}, {each.recipe})" for each in experiments
        }
        raise NoRuns(f"No run in {places} matches these options. It holds: {'; '.join(sorted(held))}.")
    return suites


def known_suites(experiments: Sequence[Experiment]) -> list[Suite]:
    """Each version of a user's files is a suite of its own, so that runs on different items never share a table."""
    unread = Source("", "own", n_items=0)
    of_users = [
        own_suite(Dataset(each.dataset, each.variant, unread, (TestSet(unread),), classes=each.classes))
        for each in experiments
        if each.variant.startswith(OWN)
    ]
    return [*SUITES.values(), *dict.fromkeys(of_users)]


def in_folders(folders: Sequence[Path]) -> Stored:
    """Runs that the user names by their own folders."""
    for folder in folders:
        if not (folder / "run.json").exists():
            raise BenchError(f"{folder} is not a run's folder, which ends in seed-N and holds a run.json.")
    runs, failures = store.load(folders)
    return Stored(Filter().narrow_suites(known_suites(_oldest_first(runs, failures))), runs, failures)


def _current_versions(stored: Stored) -> Stored:
    """Of each user's model: the version that its files hold now if that has been run, else the last one run."""
    versions: dict[str, list[tuple[str, str | None]]] = {}
    for experiment in _oldest_first(stored.runs, stored.failures):
        if experiment.model_source:
            versions.setdefault(experiment.model, []).append((experiment.model_source, experiment.model_folder))
    shown: set[tuple[str, str]] = set()
    notes = {}
    for model, oldest_first in versions.items():
        found = {(source, folder): is_current(model, source, folder) for source, folder in set(oldest_first)}
        latest, _ = oldest_first[-1]
        current = {source for (source, _), is_now in found.items() if is_now}
        kept = current or {latest}
        shown |= {(model, source) for source in kept}
        remarks = []
        if not current and False in found.values():
            remarks.append("has been edited since these runs")
        if others := len({source for source, _ in found} - kept):
            kind = "older version" if latest in kept else "other version"
            remarks.append(f"has {counted(others, kind)} stored, which `table --all-versions` shows")
        if remarks:
            notes[model] = f"{model} {', and '.join(remarks)}."

    def is_shown(experiment: Experiment) -> bool:
        return not experiment.model_source or (experiment.model, experiment.model_source) in shown

    runs = [run for run in stored.runs if is_shown(run.record)]
    return Stored(stored.suites, runs, list(filter(is_shown, stored.failures)), notes)


def _oldest_first(runs: list[Run], failures: list[Failure]) -> list[Record | Failure]:
    ended: list[Record | Failure] = [*(run.record for run in runs), *failures]
    return sorted(ended, key=lambda each: each.finished)


def _check_names(wanted: Filter, experiments: Sequence[Experiment], suites: list[Suite]) -> None:
    problems = Problems()

    def check(kind: str, names: Sequence[str], known: list[str]) -> None:
        for name in names:
            if name not in known:
                problems.add(unknown(kind, name, dict.fromkeys(known)))

    datasets = [name for suite in suites for name in registry.dataset_names(suite)]
    encoders = [each.encoder for each in experiments if each.encoder]
    check("suite", wanted.suites, [suite.name for suite in suites])
    check("data set", wanted.datasets, [*datasets, *(each.dataset for each in experiments)])
    check("model", [*map(plain_name, wanted.models)], [*registry.models(), *(each.name for each in experiments)])
    check("encoder", [*map(encoder_name, wanted.encoders)], [*ENCODERS, *encoders])
    check("recipe", [wanted.recipe] if wanted.recipe else [], list(registry.RECIPES))
    for name in filter(qualifiers, wanted.models):
        if keys := [key for each in experiments if is_model(each, plain_name(name)) for key in facts_of(each)]:
            check("setting", list(qualifiers(name)), keys)
    problems.raise_any()
