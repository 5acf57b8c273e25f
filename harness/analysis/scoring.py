"""Stored predictions -> cells, with a score for each seed."""

import logging
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from absa_bench import metrics
from absa_bench.analysis.cells import Answers, Cell, Place
from absa_bench.analysis.rows import ExperimentRuns, group_runs
from absa_bench.analysis.runs import NoRuns, Stored, in_suite
from absa_bench.checkpoints import LAST, ON_DEV, ON_TEST
from absa_bench.spec import ALL, Slice, Suite
from absa_bench.spec.data import ITEM_METRICS
from absa_bench.store import IMPORTED, Labels, Run
from absa_bench.wording import counted

log = logging.getLogger(__name__)


def score_suites(stored: Stored, rule: str | None = None) -> dict[Suite, list[Cell]]:
    """`rule` names a checkpoint rule. Without it, each experiment is scored under its own."""
    groups = {suite: groups_in(stored, suite) for suite in stored.suites}
    scored = {suite: score_suite(suite, groups[suite], rule) for suite in stored.suites}
    lacking = [_lacking(suite, groups[suite], rule) for suite in stored.suites]
    messages = list(dict.fromkeys(filter(None, lacking)))
    if messages and not any(scored.values()):
        raise NoRuns(" ".join(messages))
    for message in messages:
        log.warning("%s", message)
    return {suite: cells for suite, cells in scored.items() if cells}


def groups_in(stored: Stored, suite: Suite) -> list[ExperimentRuns]:
    runs = [run for run in stored.runs if in_suite(run.record, suite)]
    return group_runs(runs, [failure for failure in stored.failures if in_suite(failure, suite)])


def score_suite(suite: Suite, groups: list[ExperimentRuns], rule: str | None = None) -> list[Cell]:
    groups = [group.holding(suite.test_set, rule or group.experiment.checkpoint) for group in groups]
    usual_seeds = {seed for group in groups if _seeds_matter(group) for seed in group.seeds}
    cells: list[Cell] = []
    for group in groups:
        if group.runs or group.failures:
            tried = {*group.seeds, *(failure.seed for failure in group.failures)}
            missing_seeds = sorted(usual_seeds - tried) if _seeds_matter(group) else []
            cells += _cells(suite, group, rule or group.experiment.checkpoint, missing_seeds)
    return cells


def _seeds_matter(group: ExperimentRuns) -> bool:
    return not (group.experiment.imported or group.experiment.deterministic)


def _lacking(suite: Suite, groups: list[ExperimentRuns], rule: str | None) -> str | None:
    """What to say of the runs that cannot be scored, if there are any."""
    count = 0
    for group in groups:
        count += len(group.runs) - len(group.holding(suite.test_set, rule or group.experiment.checkpoint).runs)
    if not count:
        return None
    if rule == LAST.name:
        what = f"`{suite.test_set}` at the last checkpoint"
        remedy = f"`run --suite {suite.name} --set checkpoint=last` trains runs that have them"
    else:
        what = f"`{suite.test_set}`"
        remedy = f"Repeat their `run` command with --suite {suite.name} to train them again"
    return f"Left out of {suite.name}: {counted(count, 'stored run')} with no predictions for {what}. {remedy}."


def _cells(suite: Suite, group: ExperimentRuns, rule: str, missing_seeds: list[int]) -> Iterator[Cell]:
    experiment, runs = group.experiment, group.runs
    dataset = suite.trained_on(experiment.dataset, experiment.variant)
    assert dataset
    has_dev = any(run.record.n_dev for run in runs)
    lacked_dev = rule == ON_DEV.name and bool(runs) and not has_dev and not experiment.imported
    selection = IMPORTED if experiment.imported else LAST.name if lacked_dev else rule

    on_test = _labels(runs, suite.test_set, rule)
    on_dev = _labels(runs, "dev", rule) if has_dev else []
    dev_selected = _labels(runs, suite.test_set, ON_DEV.name) if has_dev and rule == ON_TEST.name else []
    for part in suite.slices:
        answers = Answers(group, _narrowed(on_test, part))
        sources = [labels.part(_rewritten_by(labels, part)) for labels in on_test] if part.rewrites else []
        for metric in suite.metrics_of(part):
            classes = len(experiment.classes)
            yield Cell(
                suite=suite,
                place=Place(suite.name_of(dataset), part.name, metric),
                answers=answers,
                selection=selection,
                lacked_dev=lacked_dev,
                scores=_scores(answers.by_seed, metric, classes),
                source_scores=_scores(sources, metric, classes),
                dev_scores=_scores(on_dev, metric, classes) if part == ALL and metric in ITEM_METRICS else [],
                dev_selected_scores=_scores(_narrowed(dev_selected, part), metric, classes),
                missing_seeds=missing_seeds,
            )


def _labels(runs: list[Run], split: str, rule: str) -> list[Labels]:
    return [run.labels(split, rule) for run in runs]


def _narrowed(by_seed: list[Labels], part: Slice) -> list[Labels]:
    return [labels.part(_in_slice(labels, part.name)) for labels in by_seed]


def _in_slice(labels: Labels, name: str) -> NDArray[np.bool_]:
    if name == ALL.name:
        return np.ones(len(labels.gold), bool)
    return labels.slices.get(name, np.zeros(len(labels.gold), bool))


def _rewritten_by(labels: Labels, part: Slice) -> NDArray[np.bool_]:
    """The items of which this slice holds a rewriting. An item and its rewritings share a unit."""
    assert part.rewrites
    return _in_slice(labels, part.rewrites) & np.isin(labels.unit, labels.unit[_in_slice(labels, part.name)])


def _scores(by_seed: list[Labels], metric: str, classes: int) -> list[float]:
    """A slice with no items has no scores."""
    return [score(labels, metric, classes) for labels in by_seed if len(labels.gold)]


def score(labels: Labels, metric: str, classes: int) -> float:
    if metric == "ars":
        return metrics.ars(labels.gold, labels.predicted, labels.unit)
    if metric == "accuracy":
        return metrics.accuracy(labels.gold, labels.predicted)
    return metrics.macro_f1(labels.gold, labels.predicted, classes)
