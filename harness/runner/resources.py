"""How many runs this machine can train side by side, and where."""

from dataclasses import dataclass

import joblib
import psutil
import torch

from absa_bench.errors import BenchError
from absa_bench.runner.grid import Experiment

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
        room = psutil.virtual_memory().available // max(map(memory_needed, runs), default=1)
        workers = min(room, cores // (threads or 1) if devices == ["cpu"] else len(devices))
    workers = max(1, min(workers, len(runs)))
    threads = threads or max(1, min(cores // workers, MOST_THREADS))
    return [Slot(devices[index % len(devices)], threads) for index in range(workers)]


def memory_needed(experiment: Experiment) -> int:
    """Bytes: the libraries, and eight copies of the weights (gradients, moments, checkpoints, activations)."""
    encoder = experiment.config.encoder
    weights = 12 * encoder.width**2 * (encoder.layers + experiment.card.head_cost) if encoder else 0
    return int(1e9 + 8 * 4 * weights)
