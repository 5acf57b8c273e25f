"""One run as a worker gets it. Every way of running a grid calls `run_job`."""

import platform
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Literal

import numpy as np
import pandas as pd

from absa_bench.data.item import Splits
from absa_bench.runner import experiments
from absa_bench.runner.plan import Needs, Plan
from absa_bench.spec import Dataset
from absa_bench.store import Experiment, Record, Run
from absa_bench.systems import Context, Outcome, Slot, System, Task

LIBRARIES = ("absa-bench", "torch", "transformers", "tokenizers", "numpy")


@dataclass(frozen=True, eq=False)
class Job:
    experiment: Experiment
    system: System
    task: Task
    needs: Needs
    seconds: float  # estimates, for progress and for placing it
    memory: int

    @property
    def seed(self) -> int:
        return self.task.seed


def jobs(plan: Plan) -> Iterator[Job]:
    """The missing runs of a plan that has nothing left to download. Parses what is not parsed yet."""
    limit = plan.request.limit

    @cache
    def parsed(dataset: Dataset) -> Splits:
        assert plan.parser
        return experiments.parsed_splits(dataset, limit, plan.parser)

    for point, experiment, seed in map(plan.narrowed, plan.missing):
        splits = experiments.splits_of(point, limit, parsed)
        had_weights = any(run.weights_folder for run in plan.store.runs_of(experiment, seed))
        task = Task(
            settings=experiment.settings,
            encoder=point.config.encoder,
            seed=seed,
            splits=splits,
            classes=experiment.classes,
            class_counts=experiments.class_counts(point, splits),
            checkpoint=experiment.checkpoint,
            keep_weights=plan.request.keep_weights or had_weights,
        )
        seconds = point.system.seconds(point.config, experiments.sizes_of(point, limit), Slot(plan.devices[0]))
        yield Job(experiment, point.system, task, plan.needs, seconds, point.system.memory(point.config))


def run_job(job: Job, context: Context) -> Run:
    task = job.task
    outcome = job.system.run(task, context)
    predictions = _as_rows(task, outcome)
    record = Record(
        **job.experiment.model_dump(),
        seed=task.seed,
        n_predictions=len(predictions),
        n_train=len(task.splits["train"]),
        n_dev=len(task.splits.get("dev", [])),
        n_cut=outcome.n_cut,
        n_parameters=outcome.n_parameters,
        arcs=_kind_of_arcs(task),
        training=outcome.training,
        total_seconds=outcome.seconds,
        items_per_second=outcome.items_per_second,
        precision=outcome.precision,
        device=outcome.device,
        threads=outcome.threads,
        versions={"python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
    )
    return Run.of(record, predictions, outcome.weights)


def _as_rows(task: Task, outcome: Outcome) -> pd.DataFrame:
    """A row for each checkpoint rule, split and item."""
    frames = []
    for rule, by_split in outcome.predictions.items():
        for split, predictions in by_split.items():
            items = task.splits[split]
            texts = {
                name: pd.array([getattr(item, name) for item in items], "string")
                for name in ("id", "cluster", "unit", "slice")
            }
            answers = {
                "gold": np.array([task.classes.index(item.label) for item in items], np.int8),
                "prediction": predictions.labels,
                "logits": None if predictions.logits is None else list(predictions.logits),
            }
            frames.append(pd.DataFrame({"split": split, "selection": rule, **texts, **answers}))
    return pd.concat(frames, ignore_index=True)


def _kind_of_arcs(task: Task) -> Literal["probabilities", "tree"] | None:
    parse = task.splits["train"][0].parse
    if parse is None:
        return None
    return "tree" if parse.arcs is None else "probabilities"
