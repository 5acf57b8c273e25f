"""Trains jobs as Ray tasks. A node needs absa-bench installed, and neither a shared disk nor a network."""

import logging
import os
import secrets
import signal
import site
import socket
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path
from time import sleep
from typing import Any

from absa_bench.download import PROBE_SECONDS, cache_folder
from absa_bench.errors import BenchError
from absa_bench.runner.crash import Crash
from absa_bench.runner.job import Job
from absa_bench.runner.job_files import Files, pack, unpacked
from absa_bench.runner.job_queue import JobQueue
from absa_bench.runner.request import Request
from absa_bench.runner.worker import attempt, handling
from absa_bench.store import Run
from absa_bench.systems import Context, Slot

RETRIES = 3  # after the loss of a worker or a node
MOST_IN_FLIGHT = 200  # each holds a lock, and so an open file
TOKEN = secrets.token_hex(32)  # one for all the clusters of a process, since Ray keeps the first that it reads
log = logging.getLogger(__name__)


def train_on_ray(queue: JobQueue, request: Request) -> None:
    threads = request.threads or 1
    sent_files: dict[str, Any] = {}
    running: dict[Any, Job] = {}
    with _connected(request.ray or "local") as ray:
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        gpus = int(request.device != "cpu" and any(node.get("GPU") for node in nodes))
        if request.device.startswith("cuda") and not gpus:
            raise BenchError(f"The Ray cluster at {request.ray} has no GPU.")
        if not any(node.get("CPU", 0) >= threads for node in nodes):
            log.warning("No node of the cluster has %d CPUs. Waiting for one to join.", threads)
        slot = Slot("cuda:0" if gpus else "cpu", threads)  # Ray shows a task only its own GPU
        most_memory = max(node.get("memory", 0) for node in nodes)
        task = ray.remote(_train).options
        try:
            while queue.unfinished:
                while len(running) < (request.workers or MOST_IN_FLIGHT) and (job := queue.claim()):
                    key = _files_key(job)
                    sent_files[key] = sent_files.get(key) or ray.put(pack(job))
                    memory = int(min(job.memory, most_memory))
                    options = task(num_cpus=threads, num_gpus=gpus, memory=memory, max_retries=RETRIES)
                    running[options.remote(job, sent_files[key], slot, version("absa-bench"))] = job
                if not running:  # other commands hold the rest
                    sleep(1)
                for done in ray.wait(list(running), timeout=1)[0] if running else []:
                    try:
                        outcome = ray.get(done)
                    except ray.exceptions.RayError as error:
                        outcome = Crash(f"Ray could not run it ({type(error).__name__})", str(error), blame="outside")
                    queue.finish(running.pop(done), outcome)
        finally:
            queue.release()


def _files_key(job: Job) -> str:
    """Jobs on one pretrained encoder share its files; vectors are cut down to each data set's words."""
    if job.system.pretrained:
        return job.system.pretrained.revision
    encoder = job.task.encoder
    return job.experiment.fingerprint if encoder and encoder.vectors else str(job.experiment.encoder_revision)


def _train(job: Job, files: Files, slot: Slot, callers_version: str) -> Run | Crash:
    if (installed := version("absa-bench")) != callers_version:
        return Crash(f"a node has absa-bench {installed}, not {callers_version}")
    with unpacked(job, files) as here:
        return attempt(here, Context(slot))


@contextmanager
def private_cluster_environment() -> Iterator[None]:
    """For starting Ray on loopback, so that it sends nothing anywhere.

    Even with usage statistics off, Ray asks the cloud's metadata service where it runs, unless the home
    folder holds a cluster config. So it gets a home with an empty one.
    """
    with tempfile.TemporaryDirectory() as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        settings = {
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # despite its name, binds to loopback on any system
            "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN", TOKEN),
            "HOME": home,
            "PYTHONUSERBASE": site.getuserbase(),
            "ABSA_BENCH_CACHE": str(cache_folder()),
        }
        before = {name: os.environ.get(name) for name in settings}
        os.environ.update(settings)
        try:
            yield
        finally:
            for name, value in before.items():
                if value is None:
                    del os.environ[name]
                else:
                    os.environ[name] = value


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    """Ray ends a driver's tasks when it disconnects, however it ends."""
    with ExitStack() as stack:
        if address == "local":
            stack.enter_context(private_cluster_environment())
        elif address != "auto" and "://" not in address:
            _check_reachable(address)
        import ray  # reads its environment when imported

        options: dict[str, Any] = {"include_dashboard": False} if address == "local" else {}
        stack.enter_context(handling(_interrupt, signal.SIGTERM))
        try:
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR, **options)
        except (ConnectionError, ValueError) as error:
            raise BenchError(f"Cannot use the Ray cluster at {address}: {error}") from error
        stack.callback(ray.shutdown)
        with handling(_interrupt, signal.SIGTERM):  # again, since Ray has set its own
            yield ray


def _check_reachable(address: str) -> None:
    """Ray itself would keep trying for many minutes."""
    host, _, port = address.rpartition(":")
    try:
        socket.create_connection((host.strip("[]"), int(port)), PROBE_SECONDS).close()
    except (OSError, ValueError, OverflowError) as error:
        raise BenchError(f"No Ray cluster answers at {address} ({error}). Give its HOST:PORT, or `local`.") from error


def _interrupt(number: int, _: object) -> None:
    raise KeyboardInterrupt(number)
