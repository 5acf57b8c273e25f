"""How a run can end without a result, and whether another try could help."""

import re
import signal
import traceback
from dataclasses import dataclass
from typing import Literal

import torch

from absa_bench.errors import BenchError, Paused, RunFailed, ServerFailed
from absa_bench.own_model import Code

# Only torch's own allocator for CUDA has an error class. The driver and the libraries have messages.
NO_MEMORY = re.compile(r"out of memory|ALLOC_FAILED|can't allocate memory")
DEVICE_ERROR = re.compile(r"(CUDA|CUDA driver|cuDNN|HIP) error.*")


@dataclass(frozen=True)
class Crash:
    cause: str  # stored, so it holds no path
    details: str = ""
    blame: Literal["run", "memory", "device", "outside"] = "run"

    @property
    def resumable(self) -> bool:
        """The fault was not the run's own, so its saved state is still good."""
        return self.blame != "run"


def from_error(error: Exception, code: Code | None) -> Crash:
    if isinstance(error, Paused):
        return Crash("its process was told to stop", blame="outside")
    if isinstance(error, RunFailed):
        return Crash(str(error))
    if isinstance(error, ServerFailed):
        return Crash(error.cause, error.details)
    if isinstance(error, BenchError):
        return Crash("an input could not be used", str(error))
    from_torch = str(error) if isinstance(error, RuntimeError) else ""
    if isinstance(error, MemoryError | torch.OutOfMemoryError) or NO_MEMORY.search(from_torch):
        return Crash("it ran out of memory. Free the device, or lower batch_size or max_length", blame="memory")
    details = code.explain(error) if code else "".join(traceback.format_exception(error))
    if reported := DEVICE_ERROR.search(from_torch):
        return Crash(reported.group().rstrip("."), details, blame="device")
    return Crash(type(error).__name__, details)


def from_exit_status(status: int | None) -> Crash:
    cause = f"its process died with status {status}"
    if hasattr(signal, "SIGKILL") and status == -signal.SIGKILL:
        return Crash(f"{cause}, as when the machine's memory runs out", blame="memory")
    return Crash(cause, blame="device")
