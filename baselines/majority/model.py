"""Always the most frequent class of the whole training split."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from absa_bench.data.item import Item
from absa_bench.errors import BenchError
from absa_bench.spec import Config, EncoderFiles
from absa_bench.store import Record
from absa_bench.systems import Context, Outcome, Predictions, System, Task, predict_every_split

COUNTS_FILE = "training-split.json"


@dataclass(frozen=True)
class MostFrequent:
    class_counts: tuple[int, ...]

    def predict(self, items: list[Item]) -> Predictions:
        counts = np.array(self.class_counts, np.float32) + 1  # no class gets log 0
        return Predictions.from_logits(np.tile(np.log(counts / counts.sum()), (len(items), 1)))


class Majority(System):
    config_class = Config  # it trains nothing, but takes a grid's shared settings like the models beside it

    def run(self, task: Task, context: Context) -> Outcome:
        outcome = predict_every_split(MostFrequent(task.class_counts), task)
        if not task.keep_weights:
            return outcome
        return replace(outcome, weights={COUNTS_FILE: json.dumps({"class_counts": task.class_counts}).encode()})

    def load(self, record: Record, encoder: EncoderFiles | None, folder: Path) -> MostFrequent:
        try:
            return MostFrequent(tuple(json.loads((folder / COUNTS_FILE).read_bytes())["class_counts"]))
        except (OSError, ValueError, KeyError) as error:
            raise BenchError(
                f"The weights in {folder} are damaged: {error}. Delete that folder and run again."
            ) from error
