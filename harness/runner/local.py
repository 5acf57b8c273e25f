"""Trains jobs side by side on this machine."""

import logging
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from multiprocessing.connection import wait

from absa_bench.runner.crash import Crash
from absa_bench.runner.job import Job
from absa_bench.runner.job_queue import JobQueue
from absa_bench.runner.placement import Placement
from absa_bench.runner.worker import Worker, handling
from absa_bench.store import Run
from absa_bench.systems import Slot
from absa_bench.wording import counted

POLL_SECONDS = 0.5
log = logging.getLogger(__name__)


def train_locally(queue: JobQueue, slots: list[Slot]) -> None:
    """On Ctrl-C or SIGTERM, lets the runs save their state and then raises KeyboardInterrupt."""
    pool = Pool(queue, Placement(slot.device for slot in slots))
    try:
        with _deferred_signals() as signals:
            pool.workers += map(Worker, slots)
            while queue.unfinished and not signals:
                pool.hand_out()
                for worker, outcome in pool.ended():
                    if not (signals and isinstance(outcome, Crash)):  # which would be stopped, not failed
                        pool.settle(worker, outcome)
                    del pool.busy[worker]
            pool.stop()
        if signals:
            raise KeyboardInterrupt(signals[0])
    finally:
        for worker in pool.workers:
            worker.kill()
        queue.release()


class Pool:
    def __init__(self, queue: JobQueue, placement: Placement) -> None:
        self.queue, self.placement = queue, placement
        self.workers: list[Worker] = []  # one that has died is replaced when there is a job for it
        self.busy: dict[Worker, Job] = {}
        self.had_neighbours: set[Job] = set()  # on their device, when their latest try began

    def hand_out(self) -> None:
        for index, worker in enumerate(self.workers):
            device = worker.slot.device
            if worker in self.busy:
                continue
            if not (job := self.queue.claim(partial(self.placement.allows, device))):
                if self.placement.is_retired(device):
                    worker.kill()
                continue
            if not worker.process.is_alive():
                worker.kill()
                worker = self.workers[index] = Worker(worker.slot)
            self.busy[worker] = job
            if self._count_on(device) > 1:
                self.had_neighbours.add(job)
            worker.send(job, self.queue.store.state_path(job.experiment, job.seed))
            self.queue.report(job, 0.0)

    def ended(self) -> Iterator[tuple[Worker, Run | Crash]]:
        """Waits a moment for news. Passes progress on, and yields the outcomes."""
        ready = wait([worker.pipe for worker in self.busy], POLL_SECONDS) if self.queue.unfinished else []
        for worker in [worker for worker in self.busy if worker.pipe in ready]:
            message = worker.receive()
            if isinstance(message, float):
                self.queue.report(self.busy[worker], message)
            elif message:
                yield worker, message

    def settle(self, worker: Worker, outcome: Run | Crash) -> None:
        job = self.busy[worker]
        if isinstance(outcome, Run):
            self.placement.note_success(worker.slot.device)
        elif outcome.blame in ("memory", "device"):
            worker.kill()  # it holds memory, and an error on a GPU spoils its process for good
            if self._arrange_another_try(worker, job, outcome):
                self.had_neighbours.discard(job)
                self.queue.put_back(job)
                return
        self.queue.finish(job, outcome)

    def stop(self) -> None:
        """Waits until each run has saved its state, or has finished after all."""
        for worker in self.busy:
            worker.ask_to_stop()
        while self.busy:
            for worker, outcome in self.ended():
                job = self.busy.pop(worker)
                if isinstance(outcome, Run):
                    self.queue.finish(job, outcome)

    def _arrange_another_try(self, worker: Worker, job: Job, crash: Crash) -> bool:
        device = worker.slot.device
        if crash.blame == "memory" and job in self.had_neighbours:
            if self._count_on(device) > 1:
                self.workers.remove(worker)
            at_a_time = counted(self._count_on(device), "run")
            log.warning("A run ran out of memory, and is tried again. %s now takes %s at a time.", device, at_a_time)
            return True
        if self.placement.note_fault(device, job):
            log.warning("A run failed on %s, and goes to another device: %s.", device, crash.cause)
            return True
        return False

    def _count_on(self, device: str) -> int:
        return sum(worker.slot.device == device for worker in self.workers)


@contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Notes Ctrl-C and SIGTERM for the loop to act on, so that neither cuts a message in two.

    A second Ctrl-C does not wait.
    """
    received: list[int] = []

    def note(number: int, _: object) -> None:
        if number == signal.SIGINT and received:
            raise KeyboardInterrupt(number)
        received.append(number)

    with handling(note, signal.SIGINT, signal.SIGTERM):
        yield received
