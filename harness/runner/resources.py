"""How many runs this machine can train side by side, and where."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import joblib
import psutil

from absa_bench.runner.grid import Experiment
from absa_bench.spec import Config

CGROUPS, CGROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
HEAD_LAYERS = 6  # the largest head, in encoder layers
CORES_PER_THREAD = 4  # so a large machine trains four runs at once, or more
MOST_THREADS = 8  # more do little for a batch of 16


@dataclass(frozen=True)
class Slot:
    """The place of one worker."""

    device: str
    threads: int


def choose_slots(runs: list[Experiment], devices: list[str], workers: int | None, threads: int | None) -> list[Slot]:
    """A worker a GPU, or a worker a core: two runs on a thread each finish before two in turn on both."""
    cores = usable_cores()
    # Rounding depends on the threads, so they depend on the machine alone, and not on the size of the grid.
    threads = threads or max(1, min(cores // CORES_PER_THREAD, MOST_THREADS))
    if workers is None:
        room = free_memory() // max((memory_needed(run.config) for run in runs), default=1)
        workers = min(room, cores // threads if devices == ["cpu"] else len(devices))
    workers = max(1, min(workers, len(runs)))
    return [Slot(devices[index % len(devices)], threads) for index in range(workers)]


def usable_cores() -> int:
    """Within this process's affinity and its container's quota."""
    return int(joblib.cpu_count(only_physical_cores=True))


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


def memory_needed(config: Config) -> int:
    """Bytes: the libraries, and six copies of the weights (gradients, moments, checkpoints)."""
    encoder = config.encoder
    weights = 12 * encoder.width**2 * (encoder.layers + HEAD_LAYERS) if encoder else 0
    return int(1e9 + 6 * 4 * weights)
