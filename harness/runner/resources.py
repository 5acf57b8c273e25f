"""How many runs this machine can train side by side, and where."""

from collections.abc import Iterator
from pathlib import Path

import joblib
import psutil

from absa_bench.systems import Slot

CGROUPS, CGROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
CORES_PER_THREAD = 4  # so a large machine trains four runs at once, or more
MOST_THREADS = 8  # more do little for a batch of 16


def choose_slots(memory: list[int], devices: list[str], workers: int | None, threads: int | None) -> list[Slot]:
    """A worker a GPU, or a worker a core: two runs on a thread each finish before two in turn on both.

    `memory` has the bytes that each run needs.
    """
    cores = usable_cores()
    # Rounding depends on the threads, so they depend on the machine alone, and not on the size of the grid.
    threads = threads or max(1, min(cores // CORES_PER_THREAD, MOST_THREADS))
    if workers is None:
        room = free_memory() // max(memory, default=1)
        workers = min(room, cores // threads if devices == ["cpu"] else len(devices))
    workers = max(1, min(workers, len(memory)))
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
