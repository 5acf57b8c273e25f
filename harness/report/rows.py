"""Groups runs into experiments and table rows. Runs that differ in anything but the seed never share a cell."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from absa_bench import registry
from absa_bench.spec import Settings
from absa_bench.store import Failure, Run, Setup

T = TypeVar("T")
# Shown in a row's label when two rows would otherwise look alike; the first that tells them apart wins.
TIE_BREAKERS: dict[str, Callable[[Setup], object]] = {
    "version": lambda setup: setup.model_version,
    "source": lambda setup: (setup.model_source or "")[:7],
    "revision": lambda setup: (setup.encoder_revision or "")[:7],
    "parser": lambda setup: setup.parser,
    "parser_revision": lambda setup: (setup.parser_revision or "")[:7],
    "fingerprint": lambda setup: setup.fingerprint[:7],
}


@dataclass
class Group:
    """The seeds of one fingerprint."""

    setup: Setup
    runs: list[Run] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    shown: dict[str, Any] = field(default_factory=dict)  # what its label says beside the name

    @property
    def name(self) -> str:
        return self.setup.name

    @property
    def label(self) -> str:
        return " ".join([self.name, *(f"{key}={value}" for key, value in self.shown.items())])

    @property
    def row(self) -> tuple[str, str | None, str]:
        return self.label, self.setup.encoder, self.setup.recipe

    @property
    def described(self) -> str:
        return self.label + (f" on {self.setup.encoder}" if self.setup.encoder else "")

    @property
    def seeds(self) -> list[int]:
        return [run.record.seed for run in self.runs]

    @property
    def is_testable(self) -> bool:
        return len(self.runs) > 1 or (bool(self.runs) and self.setup.deterministic)


def group_runs(runs: Iterable[Run], failures: Iterable[Failure]) -> list[Group]:
    """In the order of a table's rows."""
    found: dict[str, Group] = {}
    for run in sorted(runs, key=lambda run: run.record.seed):
        found.setdefault(run.record.fingerprint, Group(run.record)).runs.append(run)
    for failure in sorted(failures, key=lambda failure: failure.seed):
        found.setdefault(failure.fingerprint, Group(failure)).failures.append(failure)
    groups = list(found.values())

    for alike in grouped(groups, lambda group: (group.name, group.setup.encoder, group.setup.recipe)):
        changed = sorted({key for group in alike for key in group.setup.changes})
        for group in alike:
            group.shown = {key: group.setup.settings[key] for key in changed if key in group.setup.settings}
            group.shown |= {"limit": group.setup.limit} if group.setup.limit else {}
    for key, read in TIE_BREAKERS.items():
        for alike in grouped(groups, lambda group: group.row):
            # The model and its encoder must agree along a whole row; data and parses only within a cell.
            rivals = (
                [alike]
                if key in ("version", "source", "revision")
                else grouped(alike, lambda group: (group.setup.dataset, group.setup.variant))
            )
            if any(len({read(group.setup) for group in each}) > 1 for each in rivals):
                for group in alike:
                    group.shown[key] = read(group.setup)
    return sorted(groups, key=_order)


def unlike_settings(ours: Setup, theirs: Setup) -> list[str]:
    """The settings of all models that were changed in one of them, and now differ."""
    changed = (key for key in Settings.model_fields if key in ours.changes or key in theirs.changes)
    return [key for key in changed if ours.settings.get(key) != theirs.settings.get(key)]


def grouped(items: Iterable[T], key: Callable[[T], object]) -> list[list[T]]:
    buckets = defaultdict(list)
    for item in items:
        buckets[key(item)].append(item)
    return list(buckets.values())


def _order(group: Group) -> tuple[Any, ...]:
    names = ["majority", "vanilla", *registry.models()]  # the plainest first, as in the papers
    rank = names.index(group.name) if group.name in names else len(names)
    values = [
        (key, *((value, "") if isinstance(value, int | float) else (0, str(value))))
        for key, value in group.shown.items()
    ]
    setup = group.setup
    return setup.imported, setup.encoder or "", setup.recipe, rank, group.name, values, group.setup.dataset
