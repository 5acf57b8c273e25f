"""What a reader has to know about a table's numbers: the protocol and the test."""

from absa_bench.analysis.baselines import have_same_encoder
from absa_bench.analysis.cells import Cell, with_baselines
from absa_bench.analysis.doubts import NO_DEV
from absa_bench.checkpoints import ON_TEST, RULES
from absa_bench.metrics import METRICS
from absa_bench.stats.bootstrap import RESAMPLES
from absa_bench.suites.published import PAPERS, Published
from absa_bench.wording import listed

BOOTSTRAP = f"{RESAMPLES:,} resamples of the test sentences"
METHOD = f"variance between seeds plus that of {BOOTSTRAP}"


def of_scores(cells: list[Cell], intervals: bool = False) -> str:
    parts = _protocol(cells, "Mean ± standard deviation")
    if any(cell.dev_selected_scores for cell in cells):
        parts.append("'vs dev' is the gain over checkpoints chosen on dev")
    if any(cell.source_scores for cell in cells):
        parts.append("'from' gives the score on the sources of the same items")
    if intervals:
        method = METHOD if any(len(cell.scores) > 1 for cell in cells) else f"variance of {BOOTSTRAP}"
        parts.append(f"In square brackets, uncorrected 95% intervals: {method}")
    return ". ".join([*parts, _testing(cells)]) + "."


def of_differences(cells: list[Cell]) -> str:
    parts = _protocol(with_baselines(cells), "Differences of means")
    return ". ".join([*parts, "In square brackets, uncorrected 95% intervals", _testing(cells)]) + "."


def of_published(figures: list[Published]) -> str:
    papers = "; ".join(dict.fromkeys(f"{figure.paper} is {PAPERS[figure.paper]}" for figure in figures))
    return (
        "Rows with a source in square brackets are published figures, not runs: their protocol differs, "
        f"some are quoted there from earlier work, and they take no part in ranks or tests. {papers}."
    )


def _protocol(cells: list[Cell], lead: str) -> list[str]:
    run_here = [cell for cell in cells if not cell.experiment.imported]
    experiments = [cell.experiment for cell in run_here]
    seeds = sorted({seed for cell in run_here or cells for seed in cell.group.seeds})
    if len(seeds) > 1:
        first = f"{lead} over seeds {listed(seeds)}, in percent"
    else:
        first = f"Seed {seeds[0]}, in percent" if seeds else "No seed finished, in percent"
    if run_here:
        first += f"; {_checkpoints(run_here)}"
    parsers = [each.parser for each in experiments if each.parser]
    facts = {
        "Data variant": listed(cell.experiment.variant for cell in cells),
        "Encoder": listed(each.encoder for each in experiments if each.encoder),
        "Recipe": listed(each.recipe for each in experiments),
        "Parses": listed("the data's own" if parser == "file" else parser for parser in parsers),
    }
    return [first, *(f"{name}: {value}" for name, value in facts.items() if value)]


def _checkpoints(cells: list[Cell]) -> str:
    rules = " or ".join(
        dict.fromkeys(NO_DEV if cell.lacked_dev else RULES[cell.selection].description for cell in cells)
    )
    trainings = [run.record.training for cell in cells for run in cell.group.runs if run.record.training]
    if cells[0].selection != ON_TEST.name or not trainings:
        return rules
    return f"{rules} (best of {listed(sorted({len(training.curve) for training in trainings}))} evaluations)"


def _testing(cells: list[Cell]) -> str:
    compared = [(cell, cell.comparison) for cell in cells if cell.comparison]
    if not compared:
        return "No significance test"
    baselines = [comparison.baseline for _, comparison in compared]
    if all(have_same_encoder(cell.experiment, comparison.baseline.experiment) for cell, comparison in compared):
        said = f"Signed numbers are differences from {listed(each.group.label for each in baselines)}"
        if baselines[0].experiment.encoder:
            said += " on the same encoder"
    else:
        said = f"Signed numbers are differences from {listed(each.group.described for each in baselines)}"
    families = listed(f"{each.family} in {METRICS[cell.place.metric].name}" for cell, each in compared if each.family)
    if not families:
        return f"{said}, not tested"
    return (
        f"{said}; * marks p < 0.05 in a two-sided paired t test ({METHOD}), after Holm's correction (tests: {families})"
    )
