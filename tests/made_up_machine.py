"""A machine with NVIDIA cards: a script that answers like nvidia-smi, and a torch that is told what it sees."""

import os
from pathlib import Path

import torch

from absa_bench.devices import trial

CU126 = "pip install torch==2.13.0+cu126 --index-url https://download.pytorch.org/whl/cu126"
CU130 = CU126.replace("cu126", "cu130")
NO_KERNELS = "CUDA error: no kernel image is available for execution on the device"


def describe_machine(monkeypatch, script, cuda, trials=()):
    program = Path("nvidia-smi").resolve()
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(torch.version, "cuda", cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(trials))
    monkeypatch.setattr(torch.cuda, "device_count", lambda: len(trials))
    monkeypatch.setattr(trial, "_try_apart", {each.device: each for each in trials}.get)
