"""What a reader has to know about a table's numbers: the protocol, the test, and each reason for doubt."""

from absa_bench.report.rows import grouped, unlike_settings
from absa_bench.report.scores import OUTLIER, Cell
from absa_bench.report.sheet import METRIC_WORDS, listed
from absa_bench.stats.bootstrap import RESAMPLES
from absa_bench.store import IMPORTED
from absa_bench.suites.published import PAPERS, Published

SELECTIONS = {
    "dev": "checkpoints chosen on dev",
    "last": "the last checkpoint (no dev split)",
    "test": "checkpoints CHOSEN ON THE TEST SET, which inflates scores",
}
BOOTSTRAP = f"{RESAMPLES:,} resamples of the test sentences"
METHOD = f"variance between seeds plus that of {BOOTSTRAP}"


def _seeds(seeds: list[int]) -> str:
    return f"seed{'s' * (len(seeds) > 1)} {listed(seeds)}"


def _protocol(cells: list[Cell], lead: str) -> str:
    trained = [cell for cell in cells if cell.selection != IMPORTED]
    setups = [cell.group.setup for cell in trained]
    seeds = sorted({seed for cell in trained or cells for seed in cell.group.seeds})
    spread = f"{lead} over seeds {listed(seeds)}" if len(seeds) > 1 else f"Seed {listed(seeds)}"
    selections = " or ".join(dict.fromkeys(SELECTIONS[cell.selection] for cell in trained))
    if trained and trained[0].selection == "test":
        counts = sorted({len(run.record.curve) for cell in trained for run in cell.group.runs})
        selections += f" (best of {listed(counts)} evaluations)"
    facts = {
        "Data variant": listed(cell.group.setup.variant for cell in cells),
        "Encoder": listed(setup.encoder for setup in setups if setup.encoder),
        "Recipe": listed(setup.recipe for setup in setups),
        "Parses": listed("the data's own" if s.parser == "file" else s.parser for s in setups if s.parser),
    }
    parts = [
        "; ".join(filter(None, [f"{spread if seeds else 'No seed finished'}, in percent", selections])),
        *(f"{name}: {value}" for name, value in facts.items() if value),
    ]
    return ". ".join(filter(None, parts))


def of_scores(cells: list[Cell], intervals: bool = False) -> str:
    method = METHOD if any(len(cell.scores) > 1 for cell in cells) else f"variance of {BOOTSTRAP}"
    parts = [
        _protocol(cells, "Mean ± standard deviation"),
        "'vs dev' is the gain over checkpoints chosen on dev" * any(cell.dev_selected for cell in cells),
        "'from' gives the score on the sources of the same items" * any(cell.source_scores for cell in cells),
        f"In square brackets, uncorrected 95% intervals: {method}" * intervals,
        _testing(cells),
    ]
    return ". ".join(filter(None, parts)) + "."


def of_differences(cells: list[Cell]) -> str:
    protocol = _protocol(with_baselines(cells), "Differences of means")
    return f"{protocol}. In square brackets, uncorrected 95% intervals. {_testing(cells)}."


def with_baselines(cells: list[Cell]) -> list[Cell]:
    return list(dict.fromkeys([*cells, *(cell.comparison.baseline for cell in cells if cell.comparison)]))


def _testing(cells: list[Cell]) -> str:
    compared = [(cell, cell.comparison) for cell in cells if cell.comparison]
    if not compared:
        return "No significance test"
    baselines = [comparison.baseline.group for _, comparison in compared]
    alike = all(cell.group.setup.encoder == each.baseline.group.setup.encoder for cell, each in compared)
    names = listed(group.label if alike else group.described for group in baselines)
    said = f"Signed numbers are differences from {names}" + " on the same encoder" * (
        alike and baselines[0].setup.encoder is not None
    )
    families = listed(f"{each.family} in {METRIC_WORDS[cell.metric]}" for cell, each in compared if each.family)
    if not families:
        return f"{said}, not tested"
    return (
        f"{said}; * marks p < 0.05 in a two-sided paired t test ({METHOD}), after Holm's correction (tests: {families})"
    )


def warnings(cell: Cell) -> list[str]:
    """Why a cell's number should not be taken as it stands."""
    group = cell.group
    said = [f"seed {failure.seed} failed ({failure.error})" for failure in group.failures]
    if cell.missing_seeds:
        said.append(f"no run of {_seeds(cell.missing_seeds)}")
    if collapsed := [run.record.seed for run in group.runs if run.collapsed]:
        said.append(f"one class predicted for every item by {_seeds(collapsed)}")
    if len({run.record.precision for run in group.runs}) > 1:
        said.append("seeds differ in precision")
    if cell.selection == "last":
        said.append(SELECTIONS["last"])
    if cell.outliers:
        what = METRIC_WORDS[cell.metric] if cell.slice == "all" else f"{cell.slice} {METRIC_WORDS[cell.metric]}"
        span = f"{min(cell.scores):.2f} to {max(cell.scores):.2f}"
        said.append(f"{_seeds(cell.outliers)} over {OUTLIER} points below the median in {what} (range {span})")
    return said


def notes(cells: list[Cell], intervals: bool = False) -> list[str]:
    said = []
    for own in grouped(cells, lambda cell: id(cell.group)):
        group = own[0].group
        where = f"{group.described}, {group.setup.dataset}"
        if doubts := dict.fromkeys(doubt for cell in own for doubt in warnings(cell)):
            said.append(f"! {where}: {'; '.join(doubts)}.")
        said += [f"{where}: no difference is given, since {cell.uncompared}." for cell in own if cell.uncompared]
    said += [*filter(None, map(_mismatch, cells)), *_cuts(cells)]
    if imports := [f"{cell.group.label} ({len(cell.group.runs)})" for cell in cells if cell.selection == IMPORTED]:
        said.append(
            f"Imported, so their training and selection are not known (seeds in parentheses): {listed(imports)}."
        )
    compared = [each for cell in cells if cell.comparison for each in (cell, cell.comparison.baseline)]
    return [*dict.fromkeys(said), *_limits([cell for cell in (cells if intervals else compared) if cell.scores])]


def _mismatch(cell: Cell) -> str | None:
    if not cell.comparison:
        return None
    ours, theirs = cell.group.setup, cell.comparison.baseline.group.setup
    unlike = [what for what in ("encoder", "recipe") if getattr(ours, what) != getattr(theirs, what)]
    unlike += unlike_settings(ours, theirs)
    if not (unlike and ours.encoder and theirs.encoder) or ours.name == theirs.name:
        return None
    return f"{cell.group.described} and its baseline differ in {listed(unlike)}, which may be the cause of a gap."


def _limits(cells: list[Cell]) -> list[str]:
    """Of the intervals and tests."""
    noisy = [cell for cell in cells if not cell.group.setup.deterministic]
    limits = {
        "With one seed, an interval is the bootstrap's alone, and there is no test": [
            cell.group.described for cell in noisy if len(cell.scores) == 1
        ],
        "With two seeds, intervals and tests are rough": [
            cell.group.described for cell in noisy if len(cell.scores) == 2
        ],
        "A class in fewer than 10 test sentences makes intervals unreliable": [
            f"{name} in {cell.group.setup.dataset}" + f" ({cell.slice})" * (cell.slice != "all")
            for cell in cells
            for name in cell.answers.rare_classes
        ],
        "With no variance at all, an interval is a point": [
            c.group.described for c in cells if "no-variance" in c.flags
        ],
    }
    return [f"{limit}: {listed(names)}." for limit, names in limits.items() if names]


def _cuts(cells: list[Cell]) -> list[str]:
    return [
        f"{record.dataset} on {record.encoder}: items cut to {record.settings['max_length']} positions: {cut}."
        for record in (cell.group.runs[0].record for cell in cells if cell.group.runs and cell.group.setup.encoder)
        if (cut := ", ".join(f"{count} in {split}" for split, count in record.n_cut.items() if count))
    ]


def quoting(figures: list[Published]) -> str:
    papers = "; ".join(dict.fromkeys(f"{figure.paper} is {PAPERS[figure.paper]}" for figure in figures))
    return (
        "Rows with a source in square brackets are published figures, not runs: their protocol differs, "
        f"some are quoted there from earlier work, and they take no part in ranks or tests. {papers}."
    )
