"""What a device can do, and how to make it repeat itself."""

import os
import platform

import torch

from absa_bench.errors import BenchError
from absa_bench.spec import Config


def find_devices(asked: str) -> list[str]:
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count() if torch.cuda.is_available() else 0)]
    apple = ["mps"] if torch.backends.mps.is_available() else []
    present = [*gpus, *apple, "cpu"]
    if asked == "auto" or (asked == "cuda" and gpus):
        return gpus or present[:1]
    if asked not in present:
        raise BenchError(f"There is no device '{asked}' here. --device takes: auto, {', '.join(present)}.")
    return [asked]


def choose_precision(config: Config, device: torch.device) -> str:
    """bf16 only where the hardware is faster in it than in float32."""
    if config.precision != "auto":
        return config.precision
    if not (config.encoder and config.encoder.layers):  # too narrow to gain from it
        return "float32"
    if device.type == "cuda":
        faster = torch.cuda.get_device_capability(device) >= (8, 0) or torch.version.hip is not None
    else:
        flags = torch.cpu.get_capabilities()
        # Intel's speed in bf16 comes from AMX, which a virtual machine may hide. AVX-512 alone loses to float32 there.
        needed = "amx_bf16" if "Intel" in flags.get("cpu_name", "") else "avx512_bf16"
        faster = device.type == "cpu" and bool(flags.get(needed))
    return "bf16" if faster else "float32"


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return f"cuda: {torch.cuda.get_device_name(device)}"
    return f"{device.type}: {torch.cpu.get_capabilities().get('cpu_name') or platform.machine()}"


def make_repeatable(seed: int, device: torch.device) -> None:
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    # Apple's backend lacks deterministic forms of some indexing kernels, so there torch warns.
    torch.use_deterministic_algorithms(True, warn_only=device.type == "mps")
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    torch.manual_seed(seed)
