"""The rules that choose a checkpoint, among the evaluations of one training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Rule:
    name: str
    split: str | None  # whose accuracy decides
    description: str

    def choose(self, accuracies: Sequence[Mapping[str, float]]) -> int:
        """The index of the best evaluation, the earliest on a tie. With no split to go by, that of the last."""
        if self.split is None or self.split not in accuracies[0]:
            return len(accuracies) - 1
        scores = [by_split[self.split] for by_split in accuracies]
        return scores.index(max(scores))


ON_DEV = Rule("dev", "dev", "checkpoints chosen on dev")
ON_TEST = Rule("test", "test", "checkpoints CHOSEN ON THE TEST SET, which inflates scores")
LAST = Rule("last", None, "the last checkpoint")
RULES = {rule.name: rule for rule in (ON_DEV, ON_TEST, LAST)}
