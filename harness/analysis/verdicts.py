"""The numbers behind `verify`: each cell against each published figure, under the figure's own checkpoint rule."""

import math
import shlex
import statistics
from dataclasses import dataclass

from absa_bench import registry
from absa_bench.analysis.cells import Cell
from absa_bench.analysis.naming import is_named
from absa_bench.analysis.runs import Stored
from absa_bench.analysis.scoring import score_suites
from absa_bench.checkpoints import ON_DEV, ON_TEST
from absa_bench.errors import BenchError
from absa_bench.spec import ALL, TEST, Dataset
from absa_bench.stats import published as against
from absa_bench.stats.inference import Spread
from absa_bench.stats.published import MARGINS, Reading, Verdict
from absa_bench.stats.rules import FEWEST_SEEDS
from absa_bench.suites.published import Published, published
from absa_bench.wording import listed

UNSTATED = {"dev_fraction", "checkpoint", "eval_every", "precision"}  # settings that neither paper gives
SEED_COUNTS = (5, 10, 20)  # that a suggested command may ask for
LOOKS_TOLERANCE = 0.1


@dataclass(frozen=True)
class Judgement:
    cell: Cell  # under the rule that matches the figure
    figure: Published
    last_mean: float | None  # our score at the last checkpoint
    reading: Reading | None  # what the numbers show; None if no run has finished
    verdict: Verdict
    reason: str
    protocol: list[str]  # how ours differs from the paper's, or may
    command: str | None  # that would settle it

    @property
    def gap(self) -> float | None:
        return None if self.cell.mean is None else self.cell.mean - self.figure.value


def verify(stored: Stored, models: tuple[str, ...] = ()) -> list[Judgement]:
    """Only `models` are judged, if any are named. The other rows still tell how much seeds differ."""
    judged, names = [], []
    for rule in (ON_TEST.name, ON_DEV.name):
        for cells in score_suites(stored, rule).values():
            wanted = [cell for cell in cells if not models or any(is_named(cell.experiment, name) for name in models)]
            names += [f"{cell.experiment.name} on {cell.place.dataset}" for cell in wanted]
            for cell in wanted:
                figures = [figure for figure in _figures_for(cell) if _matching_rule(figure) == rule]
                judged += [_judge(cell, figure, _pooled_spread(cell, cells)) for figure in figures]
    if not judged:
        raise BenchError(f"The papers give no figure for any of these runs: {listed(names) or 'none matches'}.")
    return judged


def _matching_rule(figure: Published) -> str:
    """A figure whose rule is unknown may be the best on test, so a shortfall is judged by our best on test."""
    return ON_DEV.name if figure.selection == "dev" else ON_TEST.name


def _figures_for(cell: Cell) -> list[Published]:
    """Those on its encoder, or else the model's others, which are then not comparable."""
    suite = cell.suite
    # A paper reports the standard test sets in one variant only.
    published_suites = ("main", "full") if suite.test_set == TEST and suite.slices == [ALL] else (suite.name,)
    figures = [
        figure
        for figure in published()
        if (figure.model, figure.place) == (cell.experiment.name, cell.place)
        and figure.suite in published_suites
        and not figure.repeated
    ]
    return [figure for figure in figures if figure.encoder == cell.experiment.encoder] or figures


def _pooled_spread(cell: Cell, cells: list[Cell]) -> tuple[float, int]:
    """A variance between seeds and its degrees of freedom, from all rows that were trained on the same terms."""

    def terms(each: Cell) -> object:
        return each.place, each.experiment.encoder, each.experiment.recipe, each.experiment.limit

    # One diverged seed of another row would put any figure within reach.
    sound = [each for each in cells if each is cell or not (each.outlying_seeds or each.collapsed_seeds)]
    spreads = [Spread.of(each.scores) for each in sound if terms(each) == terms(cell) and len(each.scores) > 1]
    df = sum(spread.seeds - 1 for spread in spreads)
    pooled = sum(spread.variance * (spread.seeds - 1) for spread in spreads) / df if df else 0.0
    return max(pooled, Spread.of(cell.scores).variance), df


def _judge(cell: Cell, figure: Published, spread: tuple[float, int]) -> Judgement:
    if figure.prompted_with:
        return _judge_prompted(cell, figure)
    reading = _read(cell.scores, figure, *spread) if cell.scores else None
    departures = _departures(cell, figure)
    command: str | None = _command(figure, max(SEED_COUNTS[0], len(cell.scores)))
    verdict: Verdict = "inconclusive"
    if obstacles := _obstacles(cell, figure):
        verdict, reason = "not comparable", "; ".join(obstacles)
    elif cell.group.failures:
        reason = "a seed failed, and the rest may flatter"
    elif reading is None or len(cell.scores) < FEWEST_SEEDS:
        reason = f"it takes at least {FEWEST_SEEDS} seeds"
    elif reading.verdict.startswith("reproduced") or (reading.verdict == "not reproduced" and not departures):
        verdict, reason, command = reading.verdict, reading.reason, None
    elif departures:
        reason = f"{reading.reason}, but the protocols differ"
    else:
        seeds = _seeds_to_settle(cell.scores, figure, spread[0])
        reason = reading.reason if seeds else f"{reading.reason}, and more seeds are unlikely to settle it"
        command = _command(figure, seeds) if seeds else None
    protocol = [*departures, *_unknowns(cell, figure)]
    return Judgement(cell, figure, _last_mean(cell), reading, verdict, reason, protocol, command)


def _judge_prompted(cell: Cell, figure: Published) -> Judgement:
    """Nothing is trained or chosen, so one run settles it, under any recipe."""
    reading = None if cell.mean is None else against.without_seeds(cell.mean, figure.value, MARGINS[figure.metric])
    settings = " ".join(f"--set {key}={value}" for key, value in figure.prompted_with.items())
    command: str | None = (
        f"absa-bench run --suite {figure.suite} --datasets {figure.dataset} --models prompted {settings}"
    )
    verdict: Verdict = "inconclusive"
    reason = "its run failed"
    if obstacles := _obstacles(cell, figure):
        verdict, reason = "not comparable", "; ".join(obstacles)
    elif reading:
        verdict, reason, command = reading.verdict, reading.reason, None
    protocol = ["the paper may decode and read an answer in another way"]
    return Judgement(cell, figure, cell.mean, reading, verdict, reason, protocol, command)


def _read(scores: list[float], figure: Published, variance: float, df: int, seeds: int | None = None) -> Reading:
    """`seeds` asks what so many would show, if their mean and spread were those of the scores."""
    mean, count, margin = statistics.fmean(scores), seeds or len(scores), MARGINS[figure.metric]
    if figure.std is not None and figure.seeds:
        ours = Spread(Spread.of(scores).variance, count)
        return against.mean_and_spread(mean, ours, figure.value, Spread(figure.std**2, figure.seeds), margin)
    return against.single_figure(mean, Spread(variance, count), df, figure.value, figure.seeds, margin)


def _seeds_to_settle(scores: list[float], figure: Published, variance: float) -> int | None:
    more = [seeds for seeds in SEED_COUNTS if seeds > len(scores)]
    return next((n for n in more if _read(scores, figure, variance, n - 1, n).verdict != "inconclusive"), None)


def _last_mean(cell: Cell) -> float | None:
    """Runs of format 1 lack that checkpoint's predictions, but their curves have its score on the standard test set."""
    on_curve = cell.suite.test_set == TEST and cell.place.slice == ALL.name
    trainings = [run.record.training for run in cell.group.runs if run.record.training]
    if on_curve and trainings:
        return statistics.fmean(getattr(training.curve[-1], f"test_{cell.place.metric}") for training in trainings)
    stored = Stored([cell.suite], [run for run in cell.group.copies if run.has(cell.suite.test_set, "last")], [])
    at_last = score_suites(stored, "last").get(cell.suite, [])
    return next(
        (each.mean for each in at_last if each.place == cell.place and len(each.scores) == len(cell.scores)), None
    )


def _dataset_of(figure: Published) -> Dataset:
    return registry.find_dataset(registry.find_suite(figure.suite), figure.dataset)


def _obstacles(cell: Cell, figure: Published) -> list[str]:
    experiment, variant = cell.experiment, _dataset_of(figure).variant
    ours = experiment.settings | {"the encoder": experiment.encoder}
    theirs = figure.prompted_with or {"the encoder": figure.encoder}
    differences = {
        **{f"{key} is {ours.get(key)}, not {value}": ours.get(key) != value for key, value in theirs.items()},
        "a server was asked": bool(figure.prompted_with and ours.get("endpoint")),
        f"the data variant is {experiment.variant}, not {variant}": experiment.variant != variant,
        f"only {experiment.limit} items were used": experiment.limit is not None,
    }
    return [text for text, differs in differences.items() if differs]


def _departures(cell: Cell, figure: Published) -> list[str]:
    """Each of these alone could explain a gap, and so rules out `not reproduced`."""
    experiment, records = cell.experiment, [run.record for run in cell.group.runs]
    said = []
    if experiment.recipe != "paper":
        said.append(f"the recipe here is {experiment.recipe}")
    if changed := [key for key in experiment.changes if key not in UNSTATED]:
        said.append(f"{listed(changed)} is changed here")
    if figure.selection != "dev" and _dataset_of(figure).dev is None and any(record.n_dev for record in records):
        said.append("part of the training split is held out here as dev")
    looks = _looks(cell)
    if figure.looks and looks and abs(looks / figure.looks - 1) > LOOKS_TOLERANCE:
        said.append(f"the figure is the best of {figure.looks} looks at the test set, and ours of {looks}")
    return said


def _unknowns(cell: Cell, figure: Published) -> list[str]:
    experiment = cell.experiment
    has_only_trees = any(run.record.arcs == "tree" for run in cell.group.runs)
    rule = f"the paper does not say how it chose checkpoints (ours is the best of {_looks(cell)} looks at the test set)"
    unknowns = {
        rule: figure.selection == "unknown" and _looks(cell),
        f"the paper takes a figure from {figure.cited}": figure.cited,
        "the paper does not say how many runs it made": not figure.seeds,
        f"the parses here are by {experiment.parser}": experiment.parser not in (None, "file"),
        "the paper has arc probabilities, and these runs only trees": _reads_arcs(figure) and has_only_trees,
        "the paper does not say which BERT-base it used, and ours is uncased": experiment.encoder == "bert",
        "the paper does not say which variant it trained on": figure.suite != "main",
    }
    return [text for text, holds in unknowns.items() if holds]


def _looks(cell: Cell) -> int:
    return max((len(run.record.training.curve) for run in cell.group.runs if run.record.training), default=0)


def _reads_arcs(figure: Published) -> bool:
    card, _ = registry.find_model(str(figure.model))
    return card.arc_probabilities


def _command(figure: Published, seeds: int) -> str:
    """For runs that depart from the paper in nothing that is known."""
    words = ["absa-bench", "run", "--suite", figure.suite, "--datasets", figure.dataset, "--models", str(figure.model)]
    words += ["--encoders", str(figure.encoder), "--seeds", str(seeds)]
    if _reads_arcs(figure):
        words.append("--reparse")
    if figure.selection != "dev" and _dataset_of(figure).dev is None:
        words += ["--set", "dev_fraction=0"]
    if figure.looks:
        card, _ = registry.find_model(str(figure.model))
        settings = registry.recipe_settings(card, "paper", figure.dataset, None)
        updates = settings["epochs"] * math.ceil(_dataset_of(figure).train.n_items / settings.get("batch_size", 16))
        words += ["--set", f"eval_every={round(updates / figure.looks)}"]
    return shlex.join(words)
