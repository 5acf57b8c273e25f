"""The notes under a table: each reason to doubt a number, and the limits of its intervals and tests."""

from absa_bench.analysis.cells import FEWEST_SENTENCES, Cell, with_baselines
from absa_bench.analysis.doubts import doubts
from absa_bench.analysis.rows import grouped, unlike_settings
from absa_bench.spec import ALL
from absa_bench.wording import listed


def notes_on(cells: list[Cell], intervals: bool = False) -> list[str]:
    notes = []
    for of_experiment in grouped(cells, lambda cell: cell.group):
        where = f"{of_experiment[0].group.described}, {of_experiment[0].place.dataset}"
        if found := dict.fromkeys(doubt for cell in of_experiment for doubt in doubts(cell)):
            notes.append(f"! {where}: {'; '.join(found)}.")
        for reason in filter(None, (cell.why_not_compared for cell in of_experiment)):
            notes.append(f"{where}: no difference is given, since {reason}.")
    notes += filter(None, map(_unlike_its_baseline, cells))
    notes += _encoders_of_one_name(cells)
    notes += _cuts(cells)
    notes += [_absent_classes(cell) for cell in cells if cell.counts_absent_class]
    notes += _unreadable(cells)
    if imports := [f"{cell.group.label} ({len(cell.group.runs)})" for cell in cells if cell.experiment.imported]:
        notes.append(
            f"Imported, so their training and selection are not known (seeds in parentheses): {listed(imports)}."
        )
    with_intervals = cells if intervals else with_baselines([cell for cell in cells if cell.comparison])
    notes += _limits([cell for cell in with_intervals if cell.scores])
    return list(dict.fromkeys(notes))


def _unlike_its_baseline(cell: Cell) -> str | None:
    if not cell.comparison:
        return None
    ours, theirs = cell.experiment, cell.comparison.baseline.experiment
    if not (ours.encoder and theirs.encoder) or ours.name == theirs.name:
        return None
    unlike = [what for what in ("encoder", "recipe") if getattr(ours, what) != getattr(theirs, what)]
    if ours.encoder == theirs.encoder and ours.encoder_revision != theirs.encoder_revision:
        unlike.append("the encoder's weights")
    unlike += unlike_settings(ours, theirs)
    if not unlike:
        return None
    return f"{cell.group.described} and its baseline differ in {listed(unlike)}, which may be the cause of a gap."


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


def _cuts(cells: list[Cell]) -> list[str]:
    """Only in the splits that these scores rest on."""
    notes = []
    for cell in cells:
        if not (cell.group.runs and cell.experiment.encoder):
            continue
        record = cell.group.runs[0].record
        splits = [split for split in ("train", "dev", cell.suite.test_set) if record.n_cut.get(split)]
        if splits:
            counts = listed(f"{record.n_cut[split]} in {split}" for split in splits)
            length = record.settings["max_length"]
            notes.append(f"{cell.place.dataset} on {record.encoder}: items cut to {length} positions: {counts}.")
    return notes


def _absent_classes(cell: Cell) -> str:
    absent, classes = cell.answers.absent_classes, cell.experiment.classes
    best = 100 * (1 - len(absent) / len(classes))
    return (
        f"{listed(absent)} {'is' if len(absent) == 1 else 'are'} not in the test set of {_items_of(cell)}. "
        f"Macro-F1 counts such a class as 0, so it cannot exceed {best:.2f}."
    )


def _unreadable(cells: list[Cell]) -> list[str]:
    counts = [
        f"{cell.answers.n_unreadable:,} of {sum(len(labels.gold) for labels in cell.answers.by_seed):,} "
        f"by {cell.group.label} on {_items_of(cell)}"
        for cell in cells
        if cell.answers.n_unreadable
    ]
    return [f"Unreadable answers count as wrong: {listed(counts)}."] if counts else []


def _limits(cells: list[Cell]) -> list[str]:
    noisy = [cell for cell in cells if not cell.experiment.deterministic]
    limits = {
        "With one seed, an interval is the bootstrap's alone, and there is no test": [
            cell.group.described for cell in noisy if len(cell.scores) == 1
        ],
        "With two seeds, intervals and tests are rough": [
            cell.group.described for cell in noisy if len(cell.scores) == 2
        ],
        f"A class in fewer than {FEWEST_SENTENCES} test sentences makes intervals unreliable": [
            f"{name} in {_items_of(cell)}" for cell in cells for name in cell.answers.rare_classes
        ],
        "With no variance at all, an interval is a point": [
            cell.group.described for cell in cells if cell.has_no_variance
        ],
    }
    return [f"{limit}: {listed(names)}." for limit, names in limits.items() if names]


def _items_of(cell: Cell) -> str:
    dataset, part, _ = cell.place
    return dataset if part == ALL.name else f"{dataset} ({part})"
