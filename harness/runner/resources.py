"""How many runs this machine can train side by side, and where."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import joblib
import psutil
import torch

from absa_bench.errors import BenchError
from absa_bench.runner.grid import Experiment

CGROUPS, CGROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
MOST_THREADS = 8  # more do little for a batch of 16


@dataclass(frozen=True)
class Slot:
    """The place of one worker."""

    device: str
    threads: int


def find_devices(asked: str) -> list[str]:
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count() if torch.cuda.is_available() else 0)]
    apple = ["mps"] if torch.backends.mps.is_available() else []
    present = [*gpus, *apple, "cpu"]
    if asked == "auto" or (asked == "cuda" and gpus):
        return gpus or present[:1]
    if asked not in present:
        raise BenchError(f"There is no device '{asked}' here. --device takes: auto, {', '.join(present)}.")
    return [asked]


def choose_slots(runs: list[Experiment], devices: list[str], workers: int | None, threads: int | None) -> list[Slot]:
    """A worker a GPU, or a worker a core: two runs on a thread each finish before two in turn on both."""
    cores = joblib.cpu_count(only_physical_cores=True)  # respects affinity and a container's quota
    if workers is None:
        room = free_memory() // max(map(memory_needed, runs), default=1)
        workers = min(room, cores // (threads or 1) if devices == ["cpu"] else len(devices))
    workers = max(1, min(workers, len(runs)))
    threads = threads or max(1, min(cores // workers, MOST_THREADS))
    return [Slot(devices[index % len(devices)], threads) for index in range(workers)]


def free_memory() -> int:
    """Bytes, within the limit of the container or batch job if there is one."""
    free = psutil.virtual_memory().available
    for limit in _cgroup_limits():
        if limit.is_file() and (text := limit.read_text().strip()).isdecimal():
            free = min(free, int(text) - psutil.Process().memory_info().rss)
    return free


def _cgroup_limits() -> Iterator[Path]:
    """Where Linux states memory limits, for this process's control group and those above it."""
    for line in CGROUPS.read_text().splitlines() if CGROUPS.exists() else []:
        _, controllers, path = line.split(":", 2)
        for group in (Path(path.lstrip("/")), *Path(path.lstrip("/")).parents):
            if not controllers:  # version 2
                yield CGROUP_ROOT / group / "memory.max"
            elif "memory" in controllers.split(","):
                yield CGROUP_ROOT / "memory" / group / "memory.limit_in_bytes"


def memory_needed(experiment: Experiment) -> int:
    """Bytes: the libraries, and eight copies of the weights (gradients, moments, checkpoints, activations)."""
    encoder = experiment.config.encoder
    weights = 12 * encoder.width**2 * (encoder.layers + experiment.card.head_cost) if encoder else 0
    return int(1e9 + 8 * 4 * weights)
