"""Trains jobs side by side on this machine, and stores each as it ends."""

from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import wait

from filelock import BaseFileLock, Timeout

from absa_bench.errors import BenchError
from absa_bench.runner.resources import Slot
from absa_bench.runner.worker import Crash, Message, Worker
from absa_bench.store import Failure, Run, Store
from absa_bench.train.seed import Job

POLL_SECONDS = 1  # for runs that another command holds

Report = Callable[[Job, Message | None], None]  # None: another command has stored this run


@dataclass(frozen=True)
class Claim:
    job: Job
    lock: BaseFileLock


def train_all(jobs: list[Job], slots: list[Slot], store: Store, report: Report) -> int:
    """Returns the number of runs that failed."""
    waiting, failed = list(jobs), 0
    workers = [Worker(slot) for slot in slots]
    busy: dict[Worker, Claim] = {}
    try:
        while waiting or busy:
            for index, worker in enumerate(workers):
                if worker not in busy and (claim := _claim(waiting, store, report)):
                    if not worker.process.is_alive():
                        worker.stop()
                        worker = workers[index] = Worker(worker.slot)
                    busy[worker] = claim
                    worker.send(claim.job)
                    report(claim.job, 0.0)
            ready = wait([worker.pipe for worker in busy], POLL_SECONDS) if waiting or busy else []
            for worker in [worker for worker in busy if worker.pipe in ready]:
                job, message = busy[worker].job, worker.receive()
                if not isinstance(message, float):
                    _save(job, message, store)
                    busy.pop(worker).lock.release()
                    failed += isinstance(message, Crash)
                report(job, message)
    finally:
        for worker in workers:
            worker.stop()
        for claim in busy.values():
            claim.lock.release()
    return failed


def _claim(waiting: list[Job], store: Store, report: Report) -> Claim | None:
    """Takes the first job that no other command is training."""
    for job in list(waiting):
        lock = store.lock(job.setup, job.seed)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            continue
        waiting.remove(job)
        if not store.has(job.setup, job.seed):
            return Claim(job, lock)
        lock.release()
        report(job, None)
    return None


def _save(job: Job, outcome: Run | Crash, store: Store) -> None:
    try:
        if isinstance(outcome, Run):
            store.save(outcome)
        else:
            store.save_failure(Failure(**job.setup.model_dump(), seed=job.seed, error=outcome.cause))
    except OSError as error:
        raise BenchError(
            f"Cannot write to {store.root}: {error.strerror}. Finished runs are safe, and the same command carries on."
        ) from error
