"""What a device can do, and how to make it repeat itself."""

import os

import torch

from absa_bench.devices import fastest_precision
from absa_bench.devices.cpu import cpu_name
from absa_bench.spec import Config


def choose_precision(config: Config, device: torch.device) -> str:
    """bf16 only where the hardware is faster in it than in float32."""
    if config.precision != "auto":
        return config.precision
    if not (config.encoder and config.encoder.layers):  # too narrow to gain from it
        return "float32"
    capability = torch.cuda.get_device_capability(device) if device.type == "cuda" else None
    return fastest_precision(device.type, capability)


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return f"cuda: {torch.cuda.get_device_name(device)}"
    return f"{device.type}: {cpu_name()}"


def make_repeatable(seed: int, device: torch.device) -> None:
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    # Apple's backend lacks deterministic forms of some indexing kernels, so there torch warns.
    torch.use_deterministic_algorithms(True, warn_only=device.type == "mps")
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    if device.type == "cuda":
        torch.backends.cudnn.allow_tf32 = False  # or an LSTM in float32 would round to 10 bits
    torch.manual_seed(seed)
