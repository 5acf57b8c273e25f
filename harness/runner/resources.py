"""How many runs this machine can train side by side, and where."""

from collections.abc import Iterator
from itertools import cycle, islice, repeat
from pathlib import Path

import joblib
import psutil

from absa_bench.devices.trial import Trial
from absa_bench.systems import Slot

CGROUPS, CGROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
CORES_PER_THREAD = 4  # so a large machine trains four runs at once, or more
MOST_THREADS = 8  # more do little for a batch of 16


def choose_slots(memory: list[int], devices: list[Trial], workers: int | None, threads: int | None) -> list[Slot]:
    """`memory` has the bytes that each run needs.

    On a CPU, two runs on a thread each finish before two in turn on both. On a GPU, one run keeps a core busy with
    launching operations and leaves the GPU mostly idle, so it takes as many runs as its free memory holds.
    """
    cores, needed = usable_cores(), max(memory, default=1)
    on_cpu = devices[0].device == "cpu"
    if threads is None:
        # Rounding depends on the threads, so they depend on the machine alone, and not on the size of the grid.
        threads = max(1, min(cores // CORES_PER_THREAD, MOST_THREADS)) if on_cpu else 1
    places = list(repeat("cpu", max(1, cores // threads))) if on_cpu else _places_on_gpus(devices, needed)
    if workers is None:
        most_by_cores = max(cores // threads, len(devices))
        workers = min(len(places), most_by_cores, free_memory() // needed)
    else:
        places = [trial.device for trial in devices]
    workers = max(1, min(workers, len(memory)))
    return [Slot(device, threads) for device in islice(cycle(places), workers)]


def _places_on_gpus(devices: list[Trial], needed: int) -> list[str]:
    """A GPU's name for each run that it has room for, taking the GPUs in turn. If none has room, the freest."""
    room = {trial.device: 1 if trial.free_memory is None else trial.free_memory // needed for trial in devices}
    places = [device for turn in range(max(room.values())) for device in room if turn < room[device]]
    return places or [max(devices, key=lambda trial: trial.free_memory or 0).device]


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
