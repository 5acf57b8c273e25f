"""Commands that run while a test does something to them."""

import shlex
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil

from tests.helpers import COMMAND


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return found


def family(process):
    with suppress(psutil.NoSuchProcess):
        return [process, *process.children(recursive=True)]
    return []


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def alive(processes):
    def runs(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    return [process for process in processes if runs(process)]


@contextmanager
def started(line, command=COMMAND, **options):
    """In a process group of its own. Whatever is left of it at the end is killed."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "start_new_session": True} | options
    with psutil.Popen([command, *shlex.split(line)], **options) as process:
        try:
            yield process
        finally:
            kill(family(process))
