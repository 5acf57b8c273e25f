"""One experiment against one published figure: the verdict, its reason, and what would settle it."""

import shlex
from dataclasses import dataclass, replace

from absa_bench.report import captions
from absa_bench.report.scores import Cell
from absa_bench.report.sheet import interval_text, listed
from absa_bench.stats import rules
from absa_bench.suites.published import Published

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
        setup, figure = self.cell.group.setup, self.figure
        differences = {
            f"the paper takes this figure from {figure.cited}": figure.cited,
            "the paper does not say how many runs it made": not figure.seeds,
            "the paper does not say how checkpoints were chosen": True,
            "part of the training split is held out here as dev": not _trained_on_all(self.cell),
            f"the recipe here is {setup.recipe}": setup.recipe != "paper",
            f"the parses here are by {setup.parser}": setup.parser not in (None, "file"),
            "the paper has a parser's arc probabilities, and these runs only trees": setup.model == "mambaforgcn"
            and any(run.record.arcs == "tree" for run in self.cell.group.runs),
            "the paper does not say which BERT-base it used, and these runs are on the uncased one": setup.encoder
            == "bert",
            "the paper does not say which variant it trained on": figure.suite != "main",
        }
        comparable = self.verdict != "not comparable"
        return [
            *figure.doubts,
            *(text for text, holds in differences.items() if holds and comparable),
            *captions.warnings(self.cell),
        ]


def judge(cell: Cell, figure: Published, on_test: list[Cell]) -> Judgement:
    """`on_test` holds the test-selected cells of every stored experiment."""
    setup = cell.group.setup
    differences = {
        f"the encoder is {setup.encoder}, not {figure.encoder}": setup.encoder != figure.encoder,
        f"the data variant is {setup.variant}, not paper": cell.suite.name != figure.suite,
        f"only {setup.limit} items were used": setup.limit is not None,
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
        changed = listed(key for key in setup.changes if key not in PROTOCOL) or f"the {setup.recipe} recipe"
        reason = f"the gap is beyond the margin, but these runs depart from the paper ({changed})"
        return Judgement(cell, figure, "inconclusive", reason, _command(figure))
    if judged.gap and judged.gap > 0:
        return judged
    optimistic = [
        _by_numbers(other, figure)
        for other in on_test
        if (other.suite, other.place, other.group.name) == (cell.suite, cell.place, cell.group.name)
        if (other.group.setup.encoder, other.group.setup.limit) == (setup.encoder, None)
        if other.group.setup.model_version == setup.model_version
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
        reason = f"the gap's 90% interval {interval_text(interval, '+')} {place} the margin of ±{margin}"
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
    return cell.group.setup.recipe == "paper" and cell.group.setup.changes.keys() <= PROTOCOL


def _trained_on_all(cell: Cell) -> bool:
    has_own_dev = any(dataset.dev for dataset in cell.suite.datasets if dataset.name == cell.place[0])
    return has_own_dev or not any(run.record.n_dev for run in cell.group.runs)


def _command(figure: Published, *more: str, seeds: int = SEEDS) -> str:
    options = f"--suite {figure.suite} --datasets {figure.dataset} --models {figure.model} --encoders {figure.encoder}"
    reparse = ["--reparse"] * (figure.paper == "MambaForGCN" and figure.model != "vanilla")
    return f"absa-bench run {options} {shlex.join(['--seeds', str(seeds), *reparse, *more])}"
