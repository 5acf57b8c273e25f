"""Which devices a run may go to, given where runs have failed."""

import logging
from collections import defaultdict
from collections.abc import Hashable, Iterable

FAULTS_TO_RETIRE = 3  # in a row
log = logging.getLogger(__name__)


class Placement:
    """A run that a device fails goes to the others. A retired device gets only what all the others have failed."""

    def __init__(self, devices: Iterable[str]) -> None:
        self.faults: dict[str, set[Hashable]] = {device: set() for device in devices}  # since its last success
        self.failed_on: dict[Hashable, set[str]] = defaultdict(set)

    def is_retired(self, device: str) -> bool:
        return len(self.faults[device]) >= FAULTS_TO_RETIRE

    def allows(self, device: str, run: Hashable) -> bool:
        untried = self.faults.keys() - self.failed_on[run]
        in_service = {each for each in untried if not self.is_retired(each)}
        return device in (in_service or untried)

    def note_success(self, device: str) -> None:
        self.faults[device].clear()

    def note_fault(self, device: str, run: Hashable) -> bool:
        """Returns whether another device is left for the run."""
        self.failed_on[run].add(device)
        if self.failed_on[run] == self.faults.keys():  # so the fault is the run's, and no device is to blame
            for runs in self.faults.values():
                runs.discard(run)
            return False
        self.faults[device].add(run)
        if len(self.faults[device]) == FAULTS_TO_RETIRE:
            log.warning("%s has failed %d runs in a row, and is retired.", device, FAULTS_TO_RETIRE)
        return True
