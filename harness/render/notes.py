"""What stands under a table. A note could change how its numbers are read; a fact is only for the record."""

from absa_bench.analysis.cells import FEWEST_SENTENCES, OUTLIER, Cell, with_baselines
from absa_bench.analysis.doubts import faults, seeds_named
from absa_bench.analysis.rows import grouped, unlike_settings
from absa_bench.analysis.tuning import unequal_trials
from absa_bench.metrics import METRICS
from absa_bench.render.names import Names
from absa_bench.spec import ALL
from absa_bench.wording import listed


def notes_on(cells: list[Cell], names: Names) -> list[str]:
    notes = []
    single = [cell for cell in cells if not cell.parts]
    for of_experiment in grouped(single, lambda cell: cell.group):
        if found := dict.fromkeys(fault for cell in of_experiment for fault in faults(cell)):
            notes.append(f"! {_where(of_experiment[0], names)}: {'; '.join(found)}.")
    for cell in cells:
        if cell.why_no_score:
            notes.append(f"{names.described(cell.group)} has no overall score, since {cell.why_no_score}.")
        elif cell.why_not_compared:
            notes.append(f"{_where(cell, names)}: no difference is given, since {cell.why_not_compared}.")
    notes += filter(None, (_unlike_its_baseline(cell, names) for cell in single))
    notes += _encoders_of_one_name(single)
    notes += [_absent_classes(cell, names) for cell in single if cell.counts_absent_class]
    notes += _unreadable(single, names)
    notes += _ready_made(single, names)
    if warning := unequal_trials(single):
        notes.append(warning)
    if imports := [f"{names.row(cell.group)} ({len(cell.group.runs)})" for cell in single if cell.experiment.imported]:
        notes.append(
            f"Imported, so their training and selection are not known (seeds in parentheses): {listed(imports)}."
        )
    return list(dict.fromkeys(notes))


def facts_on(cells: list[Cell], names: Names, intervals: bool = False) -> list[str]:
    single = [cell for cell in cells if not cell.parts]
    parsers = [cell.experiment.parser for cell in single if cell.experiment.parser]
    mixed = [names.dataset(cell.place.dataset) for cell in single if cell.mixes_precisions]
    facts = {
        "data variant": [cell.experiment.variant for cell in single],
        "parses": ["the data's own" if parser == "file" else parser for parser in parsers],
        "items cut to max_length": [cut for cell in single for cut in _cuts(cell, names)],
        "seeds differ in precision on": mixed,
        f"over {OUTLIER} points below the median": _low_seeds(single, names),
        "tests corrected together": [_family(cell) for cell in cells if cell.comparison and cell.comparison.family],
    }
    with_intervals = single if intervals else with_baselines([cell for cell in single if cell.comparison])
    facts |= _limits([cell for cell in with_intervals if cell.scores], names)
    return [f"{fact}: {listed(values)}" for fact, values in facts.items() if values]


def _where(cell: Cell, names: Names) -> str:
    return f"{names.described(cell.group)}, {names.dataset(cell.place.dataset)}"


def _unlike_its_baseline(cell: Cell, names: Names) -> str | None:
    if not cell.comparison:
        return None
    ours, theirs = cell.experiment, cell.comparison.baseline.experiment
    if not (ours.encoder and theirs.encoder) or ours.name == theirs.name:
        return None
    unlike = [what for what in ("encoder", "recipe") if getattr(ours, what) != getattr(theirs, what)]
    if ours.encoder == theirs.encoder and ours.encoder_revision != theirs.encoder_revision:
        unlike.append("the encoder's weights")
    if not cell.trials:  # tuned models are meant to differ in their settings
        unlike += unlike_settings(ours, theirs)
    if not unlike:
        return None
    return (
        f"{names.described(cell.group)} and its baseline differ in {listed(unlike)}, which may be the cause of a gap."
    )


def _encoders_of_one_name(cells: list[Cell]) -> list[str]:
    notes = []
    for named_alike in grouped(cells, lambda cell: cell.experiment.encoder):
        by_revision = grouped(named_alike, lambda cell: cell.experiment.encoder_revision)
        if len(by_revision) > 1:
            users = [
                f"{str(alike[0].experiment.encoder_revision)[:7]} for {listed(cell.experiment.name for cell in alike)}"
                for alike in by_revision
            ]
            encoder = named_alike[0].experiment.encoder
            notes.append(f"{encoder} is not one encoder here: its revision is {'; '.join(users)}.")
    return notes


def _cuts(cell: Cell, names: Names) -> list[str]:
    return [f"{count} of {names.dataset(cell.place.dataset)} {split}" for split, count in cell.n_cut.items() if count]


def _absent_classes(cell: Cell, names: Names) -> str:
    absent, classes = cell.answers.absent_classes, cell.experiment.classes
    best = 100 * (1 - len(absent) / len(classes))
    return (
        f"{listed(absent)} {'is' if len(absent) == 1 else 'are'} not in the test set of {_items_of(cell, names)}. "
        f"Macro-F1 counts such a class as 0, so it cannot exceed {best:.2f}."
    )


def _unreadable(cells: list[Cell], names: Names) -> list[str]:
    counts = [
        f"{cell.answers.n_unreadable:,} of {sum(len(labels.gold) for labels in cell.answers.by_seed):,} "
        f"by {names.row(cell.group)} on {_items_of(cell, names)}"
        for cell in cells
        if cell.answers.n_unreadable
    ]
    return [f"Unreadable answers count as wrong: {listed(counts)}."] if counts else []


def _ready_made(cells: list[Cell], names: Names) -> list[str]:
    groups = [cell.group for cell in cells if cell.group.is_ready_made]
    with_seeds = {group.experiment.name for group in groups if not group.experiment.deterministic}
    models = [names.without_settings(group) for group in groups]
    once = [  # a row's label is long, so its model's name stands for it where that is true
        names.row(group) if group.experiment.name in with_seeds else model
        for group, model in zip(groups, models, strict=True)
        if group.experiment.deterministic
    ]
    notes = {
        "Not trained here, so the training data is unknown and may include the test set": models,
        "Deterministic, so run once": once,
    }
    return [f"{note}: {listed(rows)}." for note, rows in notes.items() if rows]


def _low_seeds(cells: list[Cell], names: Names) -> list[str]:
    said = []
    for alike in grouped([cell for cell in cells if cell.outlying_seeds], lambda cell: cell.group):
        seeds = sorted({seed for cell in alike for seed in cell.outlying_seeds})
        said.append(f"{seeds_named(seeds)} of {names.row(alike[0].group)} on {names.dataset(alike[0].place.dataset)}")
    return said


def _family(cell: Cell) -> str:
    assert cell.comparison
    overall = "overall " if cell.parts else ""
    return f"{cell.comparison.family} in {overall}{METRICS[cell.place.metric].name}"


def _limits(cells: list[Cell], names: Names) -> dict[str, list[str]]:
    """Of the intervals and tests."""
    noisy = [cell for cell in cells if not cell.experiment.deterministic]
    return {
        "one seed, so intervals leave out the spread between seeds": [
            names.row(cell.group) for cell in noisy if len(cell.scores) == 1
        ],
        "two seeds, so intervals and tests are rough": [
            names.row(cell.group) for cell in noisy if len(cell.scores) == 2
        ],
        f"a class in fewer than {FEWEST_SENTENCES} test sentences, so intervals are unreliable": [
            f"{name} in {_items_of(cell, names)}" for cell in cells for name in cell.answers.rare_classes
        ],
        "no variance at all, so an interval is a point": [
            names.row(cell.group) for cell in cells if cell.has_no_variance
        ],
    }


def _items_of(cell: Cell, names: Names) -> str:
    dataset = names.dataset(cell.place.dataset)
    return dataset if cell.place.slice == ALL.name else f"{dataset} ({cell.place.slice})"
