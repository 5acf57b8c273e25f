"""Which jobs wait, which this command holds, and what became of them. Shared by all ways of running a grid."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from filelock import BaseFileLock, Timeout

from absa_bench.errors import StorageError
from absa_bench.runner.crash import Crash
from absa_bench.runner.job import Job
from absa_bench.runner.worker import Message
from absa_bench.store import Failure, Run, Store

Report = Callable[[Job, Message | None], None]  # None: another command has stored this run
log = logging.getLogger(__name__)


class JobQueue:
    def __init__(self, jobs: list[Job], store: Store, report: Report) -> None:
        self.waiting, self.store, self.report = list(jobs), store, report
        self.held: dict[Job, BaseFileLock] = {}
        self.failed = 0
        self.said_waiting = False

    @property
    def unfinished(self) -> bool:
        return bool(self.waiting or self.held)

    def claim(self, suits: Callable[[Job], bool] = lambda job: True) -> Job | None:
        """The first waiting job that suits, and that no other command is training."""
        locked = 0
        for job in filter(suits, list(self.waiting)):
            lock = self.store.lock(job.experiment, job.seed)
            try:
                with self._writing():
                    lock.acquire(blocking=False)
            except Timeout:
                locked += 1
                continue
            self.waiting.remove(job)
            if not job.needs.are_met(self.store, job.experiment, job.seed):
                self.held[job] = lock
                return job
            lock.release()
            self.report(job, None)
        if locked and not self.held and not self.said_waiting:
            log.info("Waiting for another command, which is training %d of these runs.", locked)
            self.said_waiting = True
        return None

    def finish(self, job: Job, outcome: Run | Crash) -> None:
        with self._writing():
            if isinstance(outcome, Run):
                self.store.save(outcome)
                self.store.drop_faults(job.experiment, job.seed)
            else:
                self.store.save_failure(Failure(**job.experiment.model_dump(), seed=job.seed, error=outcome.cause))
                self.failed += 1
            if isinstance(outcome, Run) or not outcome.resumable:
                self.store.drop_state(job.experiment, job.seed)
        self.held.pop(job).release()
        self.report(job, outcome)

    def put_back(self, job: Job) -> None:
        """For another try, from the state that it last saved."""
        self.held.pop(job).release()
        self.waiting.insert(0, job)

    def release(self) -> None:
        while self.held:
            self.held.popitem()[1].release()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except Timeout:  # an OSError too
            raise
        except OSError as error:
            raise StorageError(
                f"Cannot write to {self.store.root}: {error.strerror}. "
                "Finished runs are safe, and the same command carries on."
            ) from error
