"""The `check` job: new runs against reference runs, whatever the model's version."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from absa_bench import registry
from absa_bench.encoders import encoder_name
from absa_bench.errors import BenchError, Problems, unknown
from absa_bench.own_model import current_digest
from absa_bench.report import captions, formats
from absa_bench.report.layout import headline
from absa_bench.report.naming import ambiguous, is_model, plain_name
from absa_bench.report.rows import grouped
from absa_bench.report.scores import Cell, score_suites
from absa_bench.report.select import Filter, NoRuns, Stored, select
from absa_bench.report.sheet import ABSENT, METRICS, Entry, Row, Table, listed, with_spread
from absa_bench.stats import rules
from absa_bench.store import Setup


@dataclass(frozen=True)
class Outcome:
    reference: Cell
    new: Cell | None
    gate: rules.Gate | None  # None if the new runs are missing
    outdated: str | None = None  # why the stored ones do not count as new

    @property
    def result(self) -> str:
        return "FAIL" if self.new and self.new.group.failures else self.gate.result if self.gate else "MISSING"

    @property
    def passed(self) -> bool:
        return self.result in ("PASS", "WARN")


def check(folders: list[Path], against: Path, wanted: Filter, metrics: tuple[str, ...]) -> list[Outcome]:
    if against.resolve() in [folder.resolve() for folder in folders]:
        raise BenchError(f"{against} is among the new results too, so it would be checked against itself.")
    if wrong := [metric for metric in metrics if metric not in METRICS]:
        raise unknown("metric", wrong[0], METRICS)
    references = _latest(_gated(select([against], wanted, strict=True), metrics))
    if absent := _not_covered(references, wanted, metrics):
        raise BenchError(f"{against} has no reference for {listed(absent)} under these options.")
    try:
        stored = select(folders, Filter(), strict=True)
    except NoRuns:
        stored = Stored([], [], [])
    candidates = {_key(own[0]): own for own in grouped(_latest(_gated(stored, metrics)), _key)}

    problems, outcomes = Problems(), []
    for reference in references:
        with problems.caught():
            new = _counterpart(reference, candidates.get(_key(reference), []))
            if new and (outdated := _outdated(new.group.setup, reference.group.setup)):
                outcomes.append(Outcome(reference, None, None, outdated))
            else:
                gate = rules.gate(reference.scores, new.scores, len(references)) if new and new.scores else None
                outcomes.append(Outcome(reference, new, gate))
    problems.raise_any()
    return outcomes


def _gated(stored: Stored, metrics: tuple[str, ...]) -> list[Cell]:
    shown = (cell for suite, cells in score_suites(stored).items() for _, cell in headline(suite, cells))
    return [cell for cell in shown if cell.n_items != 0 and (not metrics or cell.metric in metrics)]


def _not_covered(references: list[Cell], wanted: Filter, metrics: tuple[str, ...]) -> list[str]:
    """A gate must not pass on less than it was asked to check."""
    setups = [cell.group.setup for cell in references]
    present = {name for cell in references for name in (cell.suite.name, cell.place[0], cell.metric)}
    present |= {name for setup in setups if setup.encoder for name in (setup.encoder, setup.encoder.partition(":")[0])}
    asked = [*wanted.suites, *wanted.datasets, *map(encoder_name, wanted.encoders), *metrics]
    models = [name for name in wanted.models if not any(is_model(setup, plain_name(name)) for setup in setups)]
    return [*(name for name in asked if name not in present), *models]


def _outdated(new: Setup, reference: Setup) -> str | None:
    card = registry.cards().get(new.model)
    if new.model_version < (due := max(reference.model_version, card.version if card else 0)):
        return f"the stored runs are of version {new.model_version}, and version {due} is due"
    if new.model_source and current_digest(new.model) not in (None, new.model_source):
        return "its file has been edited since the stored runs"
    return None


def _key(cell: Cell) -> tuple[object, ...]:
    """The experiment, apart from what may change between releases and machines."""
    setup = cell.group.setup
    changes = sorted((key, str(value)) for key, value in setup.changes.items() if key != "precision")
    return cell.suite.name, cell.place, setup.name, setup.encoder, setup.recipe, setup.limit, *changes


def _latest(cells: list[Cell]) -> list[Cell]:
    """Runs of an earlier version that still lie in a folder must not answer for the present one."""
    latest = {_key(own[0]): max(cell.group.setup.model_version for cell in own) for own in grouped(cells, _key)}
    return [cell for cell in cells if cell.group.setup.model_version == latest[_key(cell)]]


def _counterpart(reference: Cell, candidates: list[Cell]) -> Cell | None:
    where, setup = f"{reference.group.described} on {reference.place[0]}", reference.group.setup
    if len(reference.scores) < (1 if setup.deterministic else rules.FEWEST_SEEDS):
        raise BenchError(
            f"A reference needs {rules.FEWEST_SEEDS} seeds or more, but {where} has {len(reference.scores)}."
        )
    comparable = [
        cell
        for cell in candidates
        if cell.group.setup.variant == setup.variant and (not cell.scores or cell.answers.key == reference.answers.key)
    ]
    if candidates and not comparable:
        raise BenchError(f"Cannot check {where}: its data or test items differ from the reference's.")
    for field in ("parser", "changes"):
        comparable = [c for c in comparable if getattr(c.group.setup, field) == getattr(setup, field)] or comparable
    if len(comparable) > 1:
        raise ambiguous(where, (cell.group for cell in comparable))
    return comparable[0] if comparable else None


def render(outcomes: list[Outcome], form: str, width: int) -> str:
    if form in formats.DATA_FORMATS:
        return formats.as_data([_record(outcome) for outcome in outcomes], form)
    counts = listed(f"{count} {result}" for result, count in Counter(each.result for each in outcomes).items())
    table = Table(
        f"The check {'passed' if all(each.passed for each in outcomes) else 'FAILED'}: {counts}",
        f"A cell fails if its mean drops by more than the limit; or by more than {rules.TOLERATED_DROP} with Welch's "
        f"one-sided p below {rules.gate_level(len(outcomes)):.2g}; or if a new seed failed. Other drops above "
        f"{rules.TOLERATED_DROP} only warn. So a pass does not rule out a drop below the limit.",
        ["Model and score"],
        [("", heading) for heading in ("Reference", "New", "Drop", "Limit", "Result")],
        [_row(outcome) for outcome in outcomes],
        list(dict.fromkeys(note for outcome in outcomes for note in _notes(outcome))),
    )
    return formats.as_text([table], form, width)


def _row(outcome: Outcome) -> Row:
    def scores(cell: Cell | None) -> Entry:
        if not cell or cell.mean is None:
            return Entry(ABSENT)
        mean, spread, *_ = with_spread(cell.mean, cell.std)
        return Entry(mean, below=(spread.strip(), f"n = {len(cell.scores)}"))

    cell, gate = outcome.reference, outcome.gate
    measure = f"{cell.slice} " * (cell.slice != "all") + METRICS[cell.metric]
    numbers = [f"{gate.drop:z.2f}", f"{gate.threshold:.2f}"] if gate else [ABSENT] * 2
    label = f"{cell.group.described}, {cell.suite.name}/{cell.place[0]} {measure}"
    return Row([label], [scores(cell), scores(outcome.new), *map(Entry, [*numbers, outcome.result])])


def _notes(outcome: Outcome) -> list[str]:
    group = outcome.reference.group
    where = f"{group.described}, {group.setup.dataset}"
    if outcome.new is None:
        absent = f"there is no new run with this encoder, recipe ({group.setup.recipe}) and settings"
        return [f"{where}: {outcome.outdated or absent}."]
    notes = [f"{where}: {warning}." for warning in captions.warnings(replace(outcome.new, missing_seeds=[]))]
    identity = {"model_version", "model_source", "encoder_revision", "parser", "parser_revision"}
    before, after = (each.setup.model_dump(include=identity) for each in (group, outcome.new.group))
    return notes + [
        f"{where}: {key} was {before[key]}, and is {after[key]}." for key in before if before[key] != after[key]
    ]


def _record(outcome: Outcome) -> dict[str, Any]:
    cell, new = outcome.reference, outcome.new
    return {
        "suite": cell.suite.name,
        "dataset": cell.place[0],
        "model": cell.group.name,
        "encoder": cell.group.setup.encoder,
        "recipe": cell.group.setup.recipe,
        "label": cell.group.label,
        "slice": cell.slice,
        "metric": cell.metric,
        "reference_scores": cell.scores,
        "scores": new.scores if new else [],
        **(outcome.gate._asdict() if outcome.gate else dict.fromkeys(rules.Gate._fields)),
        "result": outcome.result,
    }
