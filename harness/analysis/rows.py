"""Groups runs by experiment, and names their table rows. Runs that differ in more than the seed never share a cell."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from absa_bench import registry
from absa_bench.spec import Config, SystemConfig
from absa_bench.store import Experiment, Failure, Run
from absa_bench.store.identity import comparable_settings, current_fingerprint

T = TypeVar("T")
# Shown in a row's label when two rows would otherwise look alike; the first that tells them apart wins.
# These must agree along a whole row.
ROW_TIE_BREAKERS: dict[str, Callable[[Experiment], object]] = {
    "version": lambda experiment: experiment.model_version,
    "source": lambda experiment: (experiment.model_source or "")[:7],
    "revision": lambda experiment: (experiment.encoder_revision or _identity(experiment, "revision"))[:7],
    "template": lambda experiment: _identity(experiment, "template")[:7],
}
# These differ between data sets anyway, and must agree only within a cell.
CELL_TIE_BREAKERS: dict[str, Callable[[Experiment], object]] = {
    "parser": lambda experiment: experiment.parser,
    "parser_revision": lambda experiment: (experiment.parser_revision or "")[:7],
    "fingerprint": lambda experiment: experiment.fingerprint[:7],
}


class RowKey(NamedTuple):
    label: str
    encoder: str | None
    recipe: str


@dataclass(frozen=True, eq=False)
class ExperimentRuns:
    """An experiment, and what is stored of it."""

    experiment: Experiment
    copies: list[Run]  # by seed. A run of format 1 that was trained again is here twice, the older first
    failures: list[Failure]
    shown: dict[str, Any]  # what its label says beside the name

    @cached_property
    def runs(self) -> list[Run]:
        """One for each seed. The older copy answers where it can, so that tables written from it still hold."""
        return [copies[0] for copies in grouped(self.copies, lambda run: run.record.seed)]

    @property
    def seeds(self) -> list[int]:
        return [run.record.seed for run in self.runs]

    @property
    def label(self) -> str:
        return " ".join([self.experiment.name, *(f"{key}={value}" for key, value in self.shown.items())])

    @cached_property
    def row(self) -> RowKey:
        return RowKey(self.label, self.experiment.encoder, self.experiment.recipe)

    @property
    def described(self) -> str:
        return f"{self.label} on {self.experiment.encoder}" if self.experiment.encoder else self.label

    @property
    def is_ready_made(self) -> bool:
        """Whether it was trained elsewhere, and only asked here."""
        card = registry.cards().get(self.experiment.model)
        return bool(card and card.ready_made) and not self.experiment.imported

    @property
    def is_testable(self) -> bool:
        """Whether its runs show how much seeds differ."""
        return len(self.runs) > 1 or (bool(self.runs) and self.experiment.deterministic)

    def holding(self, test_set: str, rule: str) -> "ExperimentRuns":
        """Only the runs that have these predictions, all on the same version of the test set."""
        copies = [run for run in self.copies if run.has(test_set, rule)]
        # Format 1 and imports have their test items in the fingerprint, so theirs cannot differ.
        versions = {run.record.seed: run.record.data_hashes.get(test_set) for run in copies if run.record.format > 1}
        if len(set(versions.values())) > 1:
            latest = max((run.record for run in copies if run.record.format > 1), key=lambda record: record.finished)
            copies = [run for run in copies if run.record.data_hashes.get(test_set) == latest.data_hashes[test_set]]
        return replace(self, copies=copies)


def group_runs(runs: Iterable[Run], failures: Iterable[Failure] = ()) -> list[ExperimentRuns]:
    """In the order of a table's rows."""
    groups = _by_experiment(list(runs), list(failures))
    labels = _labels([group.experiment for group in groups])
    return sorted((replace(group, shown=shown) for group, shown in zip(groups, labels, strict=True)), key=_order)


def unlike_settings(ours: Experiment, theirs: Experiment) -> list[str]:
    """The shared settings that were changed in one of them, and now differ."""
    changed = [key for key in Config.setting_names() if key in ours.changes or key in theirs.changes]
    return [key for key in changed if ours.all_settings.get(key) != theirs.all_settings.get(key)]


def grouped(items: Iterable[T], key: Callable[[T], object]) -> list[list[T]]:
    buckets = defaultdict(list)
    for item in items:
        buckets[key(item)].append(item)
    return list(buckets.values())


def _by_experiment(runs: list[Run], failures: list[Failure]) -> list[ExperimentRuns]:
    current = {each.fingerprint for each in (*(run.record for run in runs), *failures) if each.format > 1}

    def key(experiment: Experiment) -> object:
        """Runs of format 1 join the newer seeds of their experiment, if it has any."""
        fingerprint = current_fingerprint(experiment)
        return fingerprint if fingerprint in current else (fingerprint, experiment.fingerprint)

    runs_by_key, failures_by_key = defaultdict(list), defaultdict(list)
    for run in sorted(runs, key=lambda run: (run.record.seed, run.record.format)):
        runs_by_key[key(run.record)].append(run)
    for failure in sorted(failures, key=lambda failure: failure.seed):
        failures_by_key[key(failure)].append(failure)

    groups = []
    for each in dict.fromkeys([*runs_by_key, *failures_by_key]):
        finished = {run.record.seed for run in runs_by_key[each]}
        failed = {failure.seed: failure for failure in failures_by_key[each] if failure.seed not in finished}
        experiment = runs_by_key[each][0].record if finished else failures_by_key[each][0]
        groups.append(ExperimentRuns(experiment, runs_by_key[each], list(failed.values()), shown={}))
    return groups


def _labels(experiments: list[Experiment]) -> list[dict[str, Any]]:
    """For each experiment, the settings that were changed, and whatever else it takes to tell the rows apart."""
    labels: list[dict[str, Any]] = [{} for _ in experiments]

    def look_alikes() -> list[list[int]]:
        looks = [
            (each.name, each.encoder, each.recipe, str(shown)) for each, shown in zip(experiments, labels, strict=True)
        ]
        return grouped(range(len(experiments)), looks.__getitem__)

    for row in look_alikes():
        changed = sorted({key for index in row for key in experiments[index].changes})
        for index in row:
            settings, limit = experiments[index].all_settings, experiments[index].limit
            labels[index] = {key: settings[key] for key in changed if key in settings}
            if limit:
                labels[index]["limit"] = limit

    def break_ties(key: str, read: Callable[[Experiment], object], within_cells: bool) -> None:
        for row in look_alikes():
            alike = [experiments[index] for index in row]
            rivals = grouped(alike, lambda each: (each.dataset, each.variant)) if within_cells else [alike]
            if any(len({str(read(each)) for each in group}) > 1 for group in rivals):
                for index in row:
                    labels[index][key] = read(experiments[index])

    for key, read in ROW_TIE_BREAKERS.items():
        break_ties(key, read, within_cells=False)
    # A user's config may take a default from the environment, so settings can differ that no one changed.
    of_users = [each for each in experiments if each.model_source]
    for key in dict.fromkeys(
        key for each in of_users for key in each.settings if key not in SystemConfig.later_defaults()
    ):
        break_ties(key, _setting_reader(key), within_cells=False)
    for key, read in CELL_TIE_BREAKERS.items():
        break_ties(key, read, within_cells=True)
    return labels


def _identity(experiment: Experiment, key: str) -> str:
    return experiment.system_identity.get(key, "")


def _setting_reader(key: str) -> Callable[[Experiment], object]:
    return lambda experiment: comparable_settings(experiment).get(key) if experiment.model_source else None


def _order(group: ExperimentRuns) -> tuple[Any, ...]:
    experiment = group.experiment
    names = sorted(registry.models(), key=lambda name: registry.models()[name][0].order)
    rank = names.index(experiment.name) if experiment.name in names else len(names)
    values = [
        (key, value, "") if isinstance(value, int | float) else (key, 0, str(value))
        for key, value in group.shown.items()
    ]
    return (
        experiment.imported,
        experiment.encoder or "",
        experiment.recipe,
        rank,
        experiment.name,
        values,
        experiment.dataset,
    )
