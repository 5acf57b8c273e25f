"""What this CPU is, on old versions of torch as on new ones."""

import platform
from pathlib import Path

import torch

CPUINFO = Path("/proc/cpuinfo")


def cpu_name() -> str:
    if hasattr(torch.cpu, "get_capabilities"):
        return str(torch.cpu.get_capabilities().get("cpu_name") or platform.machine())
    lines = CPUINFO.read_text().splitlines() if CPUINFO.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return names[0] if names else platform.processor() or platform.machine()


def is_faster_in_bf16() -> bool:
    """Intel's speed in bf16 comes from AMX, which a virtual machine may hide. AVX-512 alone loses to float32 there."""
    if hasattr(torch.cpu, "get_capabilities"):
        flags = torch.cpu.get_capabilities()
        amx, avx512 = flags.get("amx_bf16"), flags.get("avx512_bf16")
    else:
        amx, avx512 = torch.cpu._is_amx_tile_supported(), torch.cpu._is_avx512_bf16_supported()
    return bool(amx if "Intel" in cpu_name() else avx512)
