"""The NVIDIA cards that the driver knows, and the build of torch that each needs."""

import csv
import logging
import shutil
import subprocess
from dataclasses import dataclass

Capability = tuple[int, int]
TORCH = "2.13.0"  # the tested version, which BUILDS describes
QUERY = ("--query-gpu=name,compute_cap,driver_version", "--format=csv,noheader")
QUERY_SECONDS = 20
OLDEST_DRIVERS = {11: 450, 12: 525, 13: 580}  # by CUDA's major version
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Card:
    name: str
    capability: Capability
    driver: int


@dataclass(frozen=True)
class Build:
    cuda: str
    generations: range  # the major compute capabilities that it has kernels for


# In order of preference. From PYTORCH_RELEASES_CODE_CC in torch/cuda/__init__.py, for x86-64.
BUILDS = (Build("12.6", range(5, 10)), Build("13.0", range(8, 13)))


def cards() -> list[Card]:
    if not (program := shutil.which("nvidia-smi")):
        return []
    try:
        answer = subprocess.run([program, *QUERY], capture_output=True, text=True, timeout=QUERY_SECONDS, check=True)
        return [_card(*row) for row in csv.reader(answer.stdout.splitlines(), skipinitialspace=True)]
    except (OSError, subprocess.SubprocessError, TypeError, ValueError):
        log.warning("nvidia-smi is installed, but lists no card. If this machine has one, run it to see why.")
        return []


def _card(name: str, capability: str, driver: str) -> Card:
    major, minor = capability.split(".")
    return Card(name, (int(major), int(minor)), int(driver.partition(".")[0]))


def oldest_driver(cuda: str) -> int:
    return OLDEST_DRIVERS.get(int(cuda.partition(".")[0]), max(OLDEST_DRIVERS.values()))


def remedy(capability: Capability, driver: int | None) -> str:
    """The command that installs a torch for this card, and the driver that it needs first, if any."""
    build = next((build for build in BUILDS if capability[0] in build.generations), None)
    if build is None:
        return f"torch {TORCH} has no build for its compute capability, {capability[0]}.{capability[1]}."
    tag = "cu" + build.cuda.replace(".", "")
    # With the tag in the version, pip does not take another build of the same release for it.
    command = f"pip install torch=={TORCH}+{tag} --index-url https://download.pytorch.org/whl/{tag}"
    if driver is not None and driver < oldest_driver(build.cuda):
        return f"Update the NVIDIA driver to {oldest_driver(build.cuda)} or later, and run: {command}"
    return f"Run: {command}"
