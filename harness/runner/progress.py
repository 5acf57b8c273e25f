"""Progress of a grid: bars on a terminal, and plain lines elsewhere."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn

from absa_bench import metrics
from absa_bench.runner.crash import Crash
from absa_bench.runner.job import Job
from absa_bench.runner.job_queue import Report
from absa_bench.runner.worker import Message
from absa_bench.spec import TEST
from absa_bench.store import Run
from absa_bench.wording import duration

LINE_SECONDS = 60  # between plain lines that only say how far things are


@contextmanager
def show_progress(jobs: list[Job]) -> Iterator[Report]:
    display = Display(jobs)
    with display.bars:
        yield display.report


class Display:
    def __init__(self, jobs: list[Job]) -> None:
        self.console = Console(
            stderr=True,
            markup=False,
            highlight=False,
            emoji=False,
            soft_wrap=True,
            force_jupyter=False,
            force_terminal=sys.stderr.isatty(),  # notebooks and CI set FORCE_COLOR, but cannot move the cursor
        )
        columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
        self.bars = Progress(
            *columns,
            TextColumn("{task.fields[left]}"),
            console=self.console,
            transient=True,
            refresh_per_second=2,
            disable=not self.console.is_terminal,
        )
        self.total = self.bars.add_task("All runs", total=1, left="")
        self.work = {job: job.seconds or 1 for job in jobs}
        self.all_work = sum(self.work.values())
        self.shares: dict[Job, float] = {}
        self.running: dict[Job, tuple[TaskID, float]] = {}
        self.ended = 0
        self.started = self.last_line = monotonic()

    def report(self, job: Job, message: Message | None) -> None:
        self.shares[job] = message if isinstance(message, float) else 1
        share = sum(self.work[each] * done for each, done in self.shares.items()) / self.all_work
        left = _left(self.started, share)
        self.bars.update(self.total, completed=share, left=left)
        if isinstance(message, float):
            if job not in self.running:
                self.running[job] = self.bars.add_task(_name(job), total=1, left=""), monotonic()
            task, started = self.running[job]
            self.bars.update(task, completed=message, left=_left(started, message))
            if self.bars.disable and monotonic() - self.last_line > LINE_SECONDS:
                self.line(f"{share:.0%} done, {left}")
            return
        if job in self.running:
            self.bars.remove_task(self.running.pop(job)[0])
        self.ended += 1
        self.line(f"[{self.ended}/{len(self.work)}] {_name(job)}: {_outcome(message)}")

    def line(self, text: str) -> None:
        self.console.print(text)
        self.last_line = monotonic()


def _left(started: float, share: float) -> str:
    return f"about {duration((monotonic() - started) * (1 - share) / share)} left" if share else ""


def _name(job: Job) -> str:
    experiment = job.experiment
    model = " ".join([experiment.name, *(f"{key}={value}" for key, value in experiment.changes.items())])
    return ", ".join(filter(None, [model, experiment.encoder, experiment.dataset, f"seed {job.seed}"]))


def _outcome(message: Run | Crash | None) -> str:
    if message is None:
        return "trained by another command"
    if isinstance(message, Crash):
        return f"FAILED: {message.cause}.\n{message.details}".rstrip()
    record, parts = message.record, []
    if record.n_dev:
        dev = message.labels("dev", record.checkpoint)
        parts.append(f"dev accuracy {metrics.accuracy(dev.gold, dev.predicted):.2f}")
    parts.append(duration(record.total_seconds))
    if cut := sum(record.n_cut.values()):
        parts.append(f"{cut} cut to max_length")
    if unreadable := message.labels(TEST, record.checkpoint).predicted.tolist().count(metrics.NO_ANSWER):
        parts.append(f"{unreadable:,} unreadable on test")
    elif message.collapsed:
        parts.append("COLLAPSED: it predicts one class")
    return ", ".join(parts)
