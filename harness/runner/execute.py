"""A plan -> its stored runs."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from absa_bench import store
from absa_bench.download import remember
from absa_bench.errors import BenchError
from absa_bench.own_model import remember_code
from absa_bench.runner.job import jobs
from absa_bench.runner.job_queue import JobQueue
from absa_bench.runner.local import train_locally
from absa_bench.runner.plan import Plan, make_plan, try_systems
from absa_bench.runner.progress import show_progress
from absa_bench.runner.summary import slots_for
from absa_bench.spec import LOCAL
from absa_bench.store.identity import current_fingerprint

Say = Callable[[str], None]


class Executed(NamedTuple):
    runs: list[store.Run]  # all of the request's, whenever they were trained
    failures: list[store.Failure]
    failed_now: int


def download(plan: Plan, say: Say) -> None:
    for item in plan.downloads:
        say(f"Downloading {item}")
        item.fetch()


def execute(plan: Plan, say: Say) -> Executed:
    if plan.downloads:
        download(plan, say)
        plan = try_systems(make_plan(plan.request, suite=plan.suite))
    if plan.request.keep_weights:
        remember_places(plan)
    else:
        with suppress(BenchError):  # only `predict` cannot do without, so a read-only cache need not stop a run
            remember_places(plan)
    failed_now = _train_missing(plan)

    folders = [folder for run in plan.runs_of_all_shards for folder in plan.store.folders(run.experiment, run.seed)]
    runs, failures = store.load(folders)
    planned = {experiment.fingerprint for experiment in plan.experiments}
    return Executed([run for run in runs if current_fingerprint(run.record) in planned], failures, failed_now)


def _train_missing(plan: Plan) -> int:
    """Returns how many failed."""
    waiting = list(jobs(plan))
    if not waiting:
        return 0
    with show_progress(waiting) as report:
        queue = JobQueue(waiting, plan.store, report)
        if plan.request.ray:
            from absa_bench.runner.on_ray import train_on_ray

            train_on_ray(queue, plan.request)
        else:
            train_locally(queue, slots_for(plan))
    return queue.failed


def remember_places(plan: Plan) -> None:
    """So that later commands on this machine find the same model, parser and vectors."""
    pairs = zip(plan.grid.points, plan.experiments, strict=True)
    for source, code in {experiment.model_source: point.system.code for point, experiment in pairs}.items():
        if source and code:
            remember_code(code, source)
    if plan.parser:
        remember(plan.parser.revision, plan.request.parser)
    for encoder in {point.config.encoder for point in plan.grid.points}:
        if encoder and encoder.vectors and encoder.name != "glove":
            remember(encoder.revision, str(encoder.vectors))
    for pretrained in {point.system.pretrained for point in plan.grid.points}:
        if pretrained and pretrained.name.startswith(LOCAL):
            remember(pretrained.revision, str(pretrained.folder))
