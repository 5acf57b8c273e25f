"""A process that trains the jobs sent down its pipe, so that one run's crash takes no other with it."""

import multiprocessing
import os
import signal
import traceback
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection

import torch
import transformers

from absa_bench.errors import RunFailed
from absa_bench.runner.resources import Slot
from absa_bench.store import Run
from absa_bench.train.seed import Job, train


@dataclass(frozen=True)
class Crash:
    cause: str  # stored, so it holds no path
    details: str = ""


Message = float | Run | Crash  # the share done, or the outcome


class Worker:
    def __init__(self, slot: Slot) -> None:
        context = multiprocessing.get_context("spawn")
        self.slot = slot
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(far_end, slot), daemon=True)
        self.process.start()
        far_end.close()

    def send(self, job: Job) -> None:
        with suppress(OSError):  # if it has died, `receive` says so
            self.pipe.send(job)

    def receive(self) -> Message:
        try:
            message: Message = self.pipe.recv()
        except (EOFError, OSError):
            self.process.join()
            return Crash(f"its process died with status {self.process.exitcode}. If memory ran out, lower --workers")
        return message

    def stop(self) -> None:
        self.process.kill()  # it holds nothing that is not lost anyway: only the parent writes
        self.process.join()
        self.pipe.close()


def _serve(pipe: Connection, slot: Slot) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    torch.set_num_threads(slot.threads)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    # Progress goes down the pipe after every update, so a worker ends as soon as its parent is gone.
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(_attempt(pipe.recv(), pipe, slot))


def _attempt(job: Job, pipe: Connection, slot: Slot) -> Run | Crash:
    try:
        return train(job, torch.device(slot.device), pipe.send)
    except RunFailed as error:
        return Crash(str(error))
    except Exception as error:  # noqa: BLE001 (whatever it is, the other runs go on)
        return Crash(type(error).__name__, traceback.format_exc())
