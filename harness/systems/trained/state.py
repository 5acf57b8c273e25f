"""An unfinished run's state on disk, from which it goes on exactly as if it had not stopped."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from pickle import UnpicklingError
from time import monotonic
from typing import Any

import torch

from absa_bench.errors import Paused

SAVE_SECONDS = 180
log = logging.getLogger(__name__)


class StateFile:
    def __init__(self, path: Path, stop_asked: Callable[[], bool] = lambda: False) -> None:
        self.path, self.stop_asked = path, stop_asked
        self.saved_at = monotonic()

    def load(self) -> dict[str, Any] | None:
        if not self.path.exists():
            return None
        try:
            state: dict[str, Any] = torch.load(self.path, map_location="cpu", weights_only=True)
        except (OSError, RuntimeError, EOFError, UnpicklingError):
            log.warning("The saved state %s is damaged, so that run starts again.", self.path)
            return None
        return state

    def after_update(self, state: Callable[[], dict[str, Any]]) -> None:
        stopping = self.stop_asked()
        if stopping or monotonic() - self.saved_at >= SAVE_SECONDS:
            self._save(state())
            self.saved_at = monotonic()
        if stopping:
            raise Paused

    def _save(self, state: dict[str, Any]) -> None:
        partial = self.path.with_suffix(".partial")
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as file:
                torch.save(state, file)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(self.path)
        except (OSError, RuntimeError) as error:  # torch reports a full disk as either
            log.warning("Cannot save the state of a run to %s (%s). It goes on without.", self.path, error)
        finally:
            partial.unlink(missing_ok=True)


def random_state(device: torch.device) -> list[torch.Tensor]:
    """Dropout draws from the device's generator."""
    on_device = [] if device.type == "cpu" else [torch.get_device_module(device).get_rng_state(device)]
    return [torch.get_rng_state(), *on_device]


def set_random_state(states: list[torch.Tensor], device: torch.device) -> None:
    torch.set_rng_state(states[0])
    if device.type != "cpu":
        torch.get_device_module(device).set_rng_state(states[1], device)
