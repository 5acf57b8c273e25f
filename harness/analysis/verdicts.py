"""The numbers behind `verify`: each cell against each published figure, and what would settle the case."""

import shlex
from dataclasses import dataclass, replace

from absa_bench import registry
from absa_bench.analysis.cells import Cell
from absa_bench.analysis.doubts import doubts
from absa_bench.analysis.runs import Stored
from absa_bench.analysis.scoring import score_suites
from absa_bench.checkpoints import ON_TEST
from absa_bench.errors import BenchError
from absa_bench.spec import TEST
from absa_bench.stats import rules
from absa_bench.suites.published import Published, published
from absa_bench.wording import listed

PROTOCOL = {"dev_fraction", "eval_every", "precision"}  # settings that neither paper states
SEEDS = 5


@dataclass(frozen=True)
class Judgement:
    cell: Cell
    figure: Published
    verdict: rules.Verdict
    reason: str
    command: str | None = None

    @property
    def gap(self) -> float | None:
        return None if self.cell.mean is None else self.cell.mean - self.figure.value

    @property
    def caveats(self) -> list[str]:
        experiment, figure = self.cell.experiment, self.figure
        differences = {
            f"the paper takes this figure from {figure.cited}": figure.cited,
            "the paper does not say how many runs it made": not figure.seeds,
            "the paper does not say how checkpoints were chosen": True,
            "part of the training split is held out here as dev": not _trained_on_all(self.cell),
            f"the recipe here is {experiment.recipe}": experiment.recipe != "paper",
            f"the parses here are by {experiment.parser}": experiment.parser not in (None, "file"),
            "the paper has a parser's arc probabilities, and these runs only trees": _reads_arc_probabilities(figure)
            and any(run.record.arcs == "tree" for run in self.cell.group.runs),
            "the paper does not say which BERT-base it used, and these runs are on the uncased one": experiment.encoder
            == "bert",
            "the paper does not say which variant it trained on": figure.suite != "main",
        }
        comparable = self.verdict != "not comparable"
        return [
            *figure.doubts,
            *(text for text, holds in differences.items() if holds and comparable),
            *doubts(self.cell),
        ]


def verify(stored: Stored) -> list[Judgement]:
    cells = [cell for cells in score_suites(stored).values() for cell in cells]
    on_test = [cell for cells in score_suites(stored, ON_TEST.name).values() for cell in cells]
    judged = [judge(cell, figure, on_test) for cell in cells for figure in _figures_for(cell)]
    if not judged:
        runs = listed(f"{cell.experiment.name} on {cell.place.dataset}" for cell in cells)
        raise BenchError(f"The papers give no figure for any of these runs: {runs}.")
    return judged


def _figures_for(cell: Cell) -> list[Published]:
    """Those on its encoder, or else the model's others, which are then not comparable."""
    suite = cell.suite
    # The papers report the standard test sets in one variant only.
    published_suite = "main" if suite.test_set == TEST and len(suite.slices) == 1 else suite.name
    figures = [
        figure
        for figure in published()
        if (figure.model, figure.suite, figure.place) == (cell.experiment.name, published_suite, cell.place)
        and not figure.repeated
    ]
    return [figure for figure in figures if figure.encoder == cell.experiment.encoder] or figures


def _has_same_data(cell: Cell, figure: Published) -> bool:
    return registry.find_suite(figure.suite).trained_on(cell.experiment.dataset, cell.experiment.variant) is not None


def _reads_arc_probabilities(figure: Published) -> bool:
    assert figure.model
    card, _ = registry.find_model(figure.model)
    return card.arc_probabilities


def judge(cell: Cell, figure: Published, on_test: list[Cell]) -> Judgement:
    """`on_test` holds the test-selected cells of every stored experiment."""
    experiment = cell.experiment
    differences = {
        f"the encoder is {experiment.encoder}, not {figure.encoder}": experiment.encoder != figure.encoder,
        f"the data variant is {experiment.variant}, not paper": not _has_same_data(cell, figure),
        f"only {experiment.limit} items were used": experiment.limit is not None,
    }
    if found := [text for text, differs in differences.items() if differs]:
        return Judgement(cell, figure, "not comparable", "; ".join(found), _command(figure))
    if cell.group.failures:
        return Judgement(cell, figure, "inconclusive", "a seed failed, and the rest may flatter", _command(figure))
    if len(cell.scores) < rules.FEWEST_SEEDS:
        return Judgement(
            cell, figure, "inconclusive", f"it takes at least {rules.FEWEST_SEEDS} seeds", _command(figure)
        )

    judged = _by_numbers(cell, figure)
    if judged.verdict != "not reproduced":
        return judged
    if not _follows_paper(cell):
        changed = listed(key for key in experiment.changes if key not in PROTOCOL) or f"the {experiment.recipe} recipe"
        reason = f"the gap is beyond the margin, but these runs depart from the paper ({changed})"
        return Judgement(cell, figure, "inconclusive", reason, _command(figure))
    if judged.gap and judged.gap > 0:
        return judged
    optimistic = [
        _by_numbers(other, figure)
        for other in on_test
        if (other.suite, other.place, other.experiment.name) == (cell.suite, cell.place, cell.experiment.name)
        if (other.experiment.encoder, other.experiment.limit) == (experiment.encoder, None)
        if other.experiment.model_version == experiment.model_version
        if _follows_paper(other) and _trained_on_all(other) and len(other.scores) >= rules.FEWEST_SEEDS
    ]
    protocol = "checkpoints chosen on test after training on the whole split"
    if not optimistic:
        reason = f"these runs are lower, but the gap might close with {protocol}"
        return Judgement(cell, figure, "inconclusive", reason, _command(figure, "--set", "dev_fraction=0"))
    best = max(optimistic, key=lambda each: each.gap or 0)
    if all(each.verdict == "not reproduced" and (each.gap or 0) < 0 for each in optimistic):
        return replace(judged, reason=f"{judged.reason}, and the gap remains ({best.gap:+.2f}) with {protocol}")
    return Judgement(
        cell, figure, "inconclusive", f"these runs are lower, but the gap is {best.gap:+.2f} with {protocol}"
    )


def _by_numbers(cell: Cell, figure: Published) -> Judgement:
    margin = rules.MARGINS[figure.metric]
    if figure.std is not None and figure.seeds:
        interval = rules.gap_interval(cell.scores, figure.value, figure.std, figure.seeds)
        verdict = rules.against_mean(interval, margin)
        place = {"reproduced": "lies within", "not reproduced": "lies outside", "inconclusive": "crosses"}[verdict]
        reason = f"the gap's 90% interval [{interval[0]:+.2f}, {interval[1]:+.2f}] {place} the margin of ±{margin}"
    else:
        verdict = rules.against_single(cell.scores, figure.value, margin)
        place = {
            "reproduced (single run)": "fits these seeds, which is weaker evidence than a mean that fits",
            "not reproduced": "is further from these seeds than chance explains",
            "inconclusive": "neither fits these seeds closely nor lies beyond chance",
        }[verdict]
        span = f"{min(cell.scores):.2f} to {max(cell.scores):.2f}"
        reason = f"the figure, taken as a single run, {place} (range {span}, margin {margin})"
    more = _command(figure, seeds=2 * max(SEEDS, len(cell.scores))) if verdict == "inconclusive" else None
    return Judgement(cell, figure, verdict, reason, more)


def _follows_paper(cell: Cell) -> bool:
    return cell.experiment.recipe == "paper" and cell.experiment.changes.keys() <= PROTOCOL


def _trained_on_all(cell: Cell) -> bool:
    has_own_dev = any(dataset.dev for dataset in cell.suite.datasets if dataset.name == cell.experiment.dataset)
    return has_own_dev or not any(run.record.n_dev for run in cell.group.runs)


def _command(figure: Published, *more: str, seeds: int = SEEDS) -> str:
    options = f"--suite {figure.suite} --datasets {figure.dataset} --models {figure.model} --encoders {figure.encoder}"
    reparse = ["--reparse"] if _reads_arc_probabilities(figure) else []
    return f"absa-bench run {options} {shlex.join(['--seeds', str(seeds), *reparse, *more])}"
