"""`--device` -> the devices that work, and the reason for each that is left out."""

import os
from dataclasses import dataclass

import torch

from absa_bench.devices import cpu, nvidia
from absa_bench.devices.trial import Trial, try_devices
from absa_bench.errors import BenchError


@dataclass(frozen=True)
class Choice:
    usable: list[Trial]  # never empty
    notes: list[str]


@dataclass(frozen=True)
class UnseenCard:
    """One that the driver lists, and torch does not."""

    name: str
    reason: str
    next_step: str

    def __str__(self) -> str:
        return f"The {self.name} cannot be used: {self.reason}. {self.next_step}"


def find_devices(asked: str) -> list[str]:
    """Those that torch lists, whether they work or not."""
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count() if torch.cuda.is_available() else 0)]
    apple = ["mps"] if torch.backends.mps.is_available() else []
    present = [*gpus, *apple, "cpu"]
    if asked == "auto" or (asked == "cuda" and gpus):
        return gpus or present[:1]
    if asked not in present:
        cards = unseen_cards() if asked.startswith("cuda") else []
        refusal = f"There is no device '{asked}' here. --device takes: auto, {', '.join(present)}."
        raise BenchError("\n".join([refusal, *map(str, cards)]))
    return [asked]


def choose_devices(asked: str) -> Choice:
    """Tries each with one real operation. Only `auto` goes on to the CPU if none works."""
    trials = try_devices(find_devices(asked))
    usable = [trial for trial in trials if not trial.fault]
    notes = [f"{trial.device} cannot be used: {trial.fault}. {next_step(trial)}" for trial in trials if trial.fault]
    if asked == "auto":
        notes += map(str, unseen_cards())
    elif not usable:
        raise BenchError("\n".join(notes))
    return Choice(usable or try_devices(["cpu"]), notes)


def fastest_precision(device: str, capability: nvidia.Capability | None) -> str:
    """For a transformer on this device. Only a CUDA device has a compute capability."""
    if capability:
        faster = capability >= (8, 0) or torch.version.hip is not None
    else:
        faster = device == "cpu" and cpu.is_faster_in_bf16()
    return "bf16" if faster else "float32"


def next_step(failed: Trial) -> str:
    """For a device that torch lists, and that has failed its trial."""
    if failed.capability and "no kernel image" in (failed.fault or ""):
        drivers = [card.driver for card in nvidia.cards()]
        return nvidia.remedy(failed.capability, min(drivers, default=None))
    return "See whether another program holds it."


def unseen_cards() -> list[UnseenCard]:
    """Each kind of NVIDIA card in this machine, if torch lists none."""
    if torch.cuda.is_available():
        return []
    return [_explain(card) for card in dict.fromkeys(nvidia.cards())]


def _explain(card: nvidia.Card) -> UnseenCard:
    cuda, remedy = torch.version.cuda, nvidia.remedy(card.capability, card.driver)
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return UnseenCard(card.name, "CUDA_VISIBLE_DEVICES hides it", "Unset that to use it.")
    if cuda is None:
        return UnseenCard(card.name, "this torch is built without CUDA", remedy)
    if card.driver < nvidia.oldest_driver(cuda):
        return UnseenCard(card.name, f"driver {card.driver} is too old for this torch's CUDA {cuda}", remedy)
    return UnseenCard(
        card.name, "CUDA does not start", 'For the cause, run: python -c "import torch; torch.cuda.init()"'
    )
