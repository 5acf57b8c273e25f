"""A table's caption: one sentence on what its numbers are, and one on its marks."""

from absa_bench.analysis.baselines import have_same_encoder
from absa_bench.analysis.cells import OVERALL, Cell, with_baselines
from absa_bench.analysis.doubts import seeds_named
from absa_bench.checkpoints import ON_TEST, RULES
from absa_bench.render.names import Names
from absa_bench.suites.published import PAPERS, Published
from absa_bench.wording import counted, joined_with_and, listed

NO_DEV = "the last checkpoint (no dev split)"
STAR = "* marks p < 0.05 after Holm's correction"


def protocol(cells: list[Cell], names: Names, lead: str = "mean ± standard deviation") -> str:
    """The rest of a sentence that begins with the table's title."""
    run_here = [cell for cell in cells if not (cell.experiment.imported or cell.group.is_ready_made)]
    seeded = run_here + [cell for cell in cells if cell.group.is_ready_made and not cell.experiment.deterministic]
    text = _over_seeds(seeded or cells, lead)
    tuned = [cell for cell in cells if cell.trials and not cell.experiment.imported]
    trials = listed(f"{names.model(cell.experiment.name)} {cell.trials}" for cell in tuned)
    best = f"; each model has the best of its trials on dev (trials: {trials})" if trials else ""
    if not run_here:
        return text + best
    terms = [f"the {listed(cell.experiment.recipe for cell in run_here)} recipe", _checkpoints(run_here)]
    if encoders := listed(names.encoder(cell.experiment.encoder) for cell in run_here if cell.experiment.encoder):
        terms.insert(0, encoders)
    return f"{text}, with {joined_with_and(terms)}{best}"


def score_marks(cells: list[Cell], names: Names, intervals: bool) -> list[str]:
    marks = []
    if any(cell.dev_selected_scores for cell in cells):
        marks.append("'vs dev' is the gain over checkpoints chosen on dev")
    if any(cell.source_scores for cell in cells):
        marks.append("'from' gives the score on the sources of the same items")
    if intervals:
        marks.append("square brackets hold uncorrected 95% intervals")
    if any(cell.place.dataset == OVERALL for cell in cells):
        marks.append(f"{names.dataset(OVERALL)} weights the data sets by their items")
    if any(cell.comparison for cell in cells):
        difference = f"parentheses hold the difference from {baselines(cells, names)}"
        is_tested = any(cell.comparison and cell.comparison.family for cell in cells)
        marks.append(f"{difference}, and {STAR}" if is_tested else f"{difference}, not tested")
    return marks


def of_differences(cells: list[Cell], names: Names) -> tuple[str, list[str]]:
    first = protocol(with_baselines(cells), names, lead="differences of means")
    return first, [f"each row is set against {baselines(cells, names)}", "intervals are uncorrected", STAR]


def baselines(cells: list[Cell], names: Names) -> str:
    pairs = [(cell, cell.comparison.baseline) for cell in cells if cell.comparison]
    if not all(have_same_encoder(cell.experiment, baseline.experiment) for cell, baseline in pairs):
        return listed(names.described(baseline.group) for _, baseline in pairs)
    text = listed(names.row(baseline.group) for _, baseline in pairs)
    return f"{text} on the same encoder" if len({cell.experiment.encoder for cell, _ in pairs}) > 1 else text


def of_published(figures: list[Published]) -> str:
    papers = "; ".join(dict.fromkeys(f"{figure.paper} is {PAPERS[figure.paper]}" for figure in figures))
    return (
        "Rows with a source in square brackets are published figures, not runs: their protocol differs, "
        f"some are quoted there from earlier work, and they take no part in ranks or tests. {papers}."
    )


def _over_seeds(cells: list[Cell], lead: str) -> str:
    """Seeds are named only if every cell has them all."""
    seeds = sorted({seed for cell in cells for seed in cell.group.seeds})
    if len(seeds) <= 1:
        return f"in percent, for seed {seeds[0]}" if seeds else "with no finished seed"
    counts = [len(cell.group.seeds) for cell in cells if cell.group.seeds]
    if min(counts) == len(seeds):
        over = seeds_named(seeds)
    elif min(counts) == max(counts):
        over = f"{counted(counts[0], 'seed')} in each cell"
    else:
        over = f"between {min(counts)} and {max(counts)} seeds"
    return f"in percent, as {lead} over {over}"


def _checkpoints(cells: list[Cell]) -> str:
    rules = " or ".join(
        dict.fromkeys(NO_DEV if each.lacked_dev else RULES[each.selection].description for each in cells)
    )
    trainings = [run.record.training for cell in cells for run in cell.group.runs if run.record.training]
    if cells[0].selection != ON_TEST.name or not trainings:
        return rules
    return f"{rules} (best of {listed(sorted({len(training.curve) for training in trainings}))} evaluations)"
