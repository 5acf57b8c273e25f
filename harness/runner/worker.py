"""A process that trains the jobs sent down its pipe, so that one run's crash takes no other with it."""

import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from absa_bench.runner import crash
from absa_bench.runner.crash import Crash
from absa_bench.runner.job import Job, run_job
from absa_bench.store import Run
from absa_bench.systems import Context, Slot

START_METHOD = "spawn"  # a fork cannot use CUDA
STOP = "stop"  # sent down the pipe, because on Windows a signal would kill the worker before it has saved
Message = float | Run | Crash  # the share done, or the outcome


def attempt(job: Job, context: Context) -> Run | Crash:
    try:
        if context.slot.device.startswith("cuda"):
            torch.cuda.set_device(context.slot.device)  # or pinning memory would open a context on the first GPU
            gc.collect()  # frees whatever the run before has left on the GPU
        return run_job(job, context)
    except Exception as error:  # noqa: BLE001 (whatever it is, the other runs go on)
        return crash.from_error(error, job.system.code)


class Worker:
    def __init__(self, slot: Slot) -> None:
        context = multiprocessing.get_context(START_METHOD)
        self.slot = slot
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(far_end, slot), daemon=True)  # type: ignore[attr-defined]
        # Ctrl-C is the parent's to handle. A child keeps ignoring what its parent ignored when it started.
        with handling(signal.SIG_IGN, signal.SIGINT), _without_main_module():
            self.process.start()
        far_end.close()

    def send(self, job: Job, state_path: Path) -> None:
        with suppress(OSError):  # if it has died, `receive` says so
            self.pipe.send((job, state_path))

    def ask_to_stop(self) -> None:
        with suppress(OSError):
            self.pipe.send(STOP)

    def receive(self) -> Message | None:
        """None if the worker only had something to log."""
        try:
            message: Message | logging.LogRecord = self.pipe.recv()
        except (EOFError, OSError):
            self.process.join()
            return crash.from_exit_status(self.process.exitcode)
        if isinstance(message, logging.LogRecord):
            logging.getLogger(message.name).handle(message)
            return None
        return message

    def kill(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


@contextmanager
def handling(handler: Any, *numbers: int) -> Iterator[None]:
    """Only the main thread gets signals, and only it may set their handlers."""
    is_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handler) for number in numbers if is_main}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


@contextmanager
def _without_main_module() -> Iterator[None]:
    """A spawned process would otherwise run the caller's script again."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


def _serve(pipe: Connection, slot: Slot) -> None:
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())  # a batch system sends it to every process
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Windows, a child does not inherit this
    threading.Thread(target=_end_with_parent, daemon=True).start()
    logger = logging.getLogger("absa_bench")
    logger.addHandler(_ToParent(pipe))
    logger.setLevel(logging.INFO)
    with suppress(EOFError, ConnectionError):
        while True:
            if (order := pipe.recv()) == STOP:  # for a run that has ended since
                continue
            job, state_path = order
            pipe.send(attempt(job, Context(slot, pipe.send, state_path, lambda: stop.is_set() or pipe.poll())))
            stop.clear()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


class _ToParent(logging.Handler):
    def __init__(self, pipe: Connection) -> None:
        super().__init__()
        self.pipe = pipe

    def emit(self, record: logging.LogRecord) -> None:
        record.msg, record.args = record.getMessage(), None
        self.pipe.send(record)
