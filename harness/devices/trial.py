"""Tries a device with one real operation.

A GPU is tried by a process of its own: the caller would keep a context on it for good, and a sick one can hang.
"""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import torch

from absa_bench.devices.cpu import cpu_name
from absa_bench.spec import Frozen

TRIAL_SECONDS = 120
# -P keeps a user's torch.py or random.py in the working folder from being imported.
COMMAND = (sys.executable, "-P", "-c", f"import sys, {__name__} as t; print(t.try_here(sys.argv[1]).model_dump_json())")


class Trial(Frozen):
    device: str  # as torch writes it
    name: str = ""
    capability: tuple[int, int] | None = None  # on CUDA
    free_memory: int | None = None  # bytes, on CUDA
    fault: str | None = None


def try_devices(devices: list[str]) -> list[Trial]:
    if devices == ["cpu"]:
        return [try_here("cpu")]
    with ThreadPoolExecutor() as pool:
        return list(pool.map(_try_apart, devices))


def try_here(device: str) -> Trial:
    name, capability, free_memory = "", None, None
    try:
        if device.startswith("cuda"):
            name, capability = torch.cuda.get_device_name(device), torch.cuda.get_device_capability(device)
            torch.cuda.set_device(device)
            free_memory, _ = torch.cuda.mem_get_info(device)
        else:
            name = cpu_name()
        ones = torch.ones(8, 8, device=device)
        total = (ones @ ones).sum().item()
        fault = None if total == 8**3 else "it multiplies wrongly"
    except Exception as error:  # noqa: BLE001 (torch raises several kinds, by build and by driver)
        fault = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
    return Trial(device=device, name=name, capability=capability, free_memory=free_memory, fault=fault)


def _try_apart(device: str) -> Trial:
    try:
        done = subprocess.run([*COMMAND, device], capture_output=True, text=True, timeout=TRIAL_SECONDS, check=True)
    except subprocess.TimeoutExpired:
        return Trial(device=device, fault=f"it gave no answer in {TRIAL_SECONDS} seconds")
    except subprocess.CalledProcessError as error:
        return Trial(device=device, fault=f"the process that tried it died with status {error.returncode}")
    return Trial.model_validate_json(done.stdout.splitlines()[-1])
