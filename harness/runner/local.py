"""Trains jobs side by side on this machine."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import wait

from absa_bench.runner.job import Job
from absa_bench.runner.job_queue import JobQueue
from absa_bench.runner.worker import Crash, Worker, handling
from absa_bench.systems import Slot

POLL_SECONDS = 0.5


def train_locally(queue: JobQueue, slots: list[Slot]) -> None:
    """On Ctrl-C or SIGTERM, lets the runs save their state and then raises KeyboardInterrupt."""
    workers: list[Worker] = []
    busy: dict[Worker, Job] = {}
    asked_to_stop: set[Worker] = set()
    try:
        with _deferred_signals() as signals:
            workers += map(Worker, slots)
            while busy or (queue.waiting and not signals):
                if signals:
                    for worker in busy.keys() - asked_to_stop:
                        worker.process.terminate()
                        asked_to_stop.add(worker)
                else:
                    _hand_out(queue, workers, busy)
                ready = wait([worker.pipe for worker in busy], POLL_SECONDS) if queue.unfinished else []
                for worker in [worker for worker in busy if worker.pipe in ready]:
                    if isinstance(message := worker.receive(), float):
                        queue.report(busy[worker], message)
                    elif signals and isinstance(message, Crash):  # stopped, not failed
                        del busy[worker]
                    elif message:
                        queue.finish(busy.pop(worker), message)
        if signals:
            raise KeyboardInterrupt(signals[0])
    finally:
        for worker in workers:
            worker.kill()
        queue.release()


def _hand_out(queue: JobQueue, workers: list[Worker], busy: dict[Worker, Job]) -> None:
    for index, worker in enumerate(workers):
        if worker not in busy and (job := queue.claim()):
            if not worker.process.is_alive():
                worker.kill()
                worker = workers[index] = Worker(worker.slot)
            busy[worker] = job
            worker.send(job, queue.store.state_path(job.experiment, job.seed))
            queue.report(job, 0.0)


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
