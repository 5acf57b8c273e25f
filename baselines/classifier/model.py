"""A fine-tuned `AutoModelForSequenceClassification`, on the sentence and the aspect or on the sentence alone."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Literal, cast

import numpy as np
import torch
import transformers
from pydantic import Field

from absa_bench.baselines.classifier.labels import as_predictions, output_classes
from absa_bench.data.item import Item
from absa_bench.encoders.pretrained import Pretrained, find_pretrained
from absa_bench.errors import BenchError, Paused
from absa_bench.spec import EncoderFiles, SystemConfig
from absa_bench.store import Record
from absa_bench.systems import Context, Located, Outcome, Predictions, Sizes, Slot, System, Task, ready_made
from absa_bench.wording import listed

USUAL_POSITIONS = 512  # for a model that states no limit
log = logging.getLogger(__name__)


class ClassifierConfig(SystemConfig):
    weights: str  # a hub id or a folder
    input: Literal["pair", "sentence"] = "pair"
    labels: str | None = None  # the class of each output, with slashes between, where their names do not say
    batch_size: int = Field(default=16, ge=1)


class Labeller:
    def __init__(
        self, pretrained: Pretrained, config: ClassifierConfig, classes: Sequence[str], context: Context
    ) -> None:
        self.config, self.classes, self.context = config, classes, context
        self.outputs = output_classes(pretrained, config.labels, classes)
        self.loaded = ready_made.Loaded(pretrained, transformers.AutoModelForSequenceClassification, context.slot)
        self.tokenizer = self.loaded.tokenizer
        positions = pretrained.config.get("max_position_embeddings", USUAL_POSITIONS)
        positions -= 2 * ("roberta" in pretrained.config["model_type"])  # they start at 2
        self.positions = min(positions, self.tokenizer.model_max_length)
        self.cut: set[Item] = set()

    @torch.inference_mode()
    def predict(self, items: list[Item]) -> Predictions:
        encoded = [self._encode(item) for item in items]
        logits = np.empty((len(items), len(self.outputs)), np.float32)
        can_pad = self.tokenizer.pad_token and self.loaded.model.config.pad_token_id is not None
        lengths = [len(each["input_ids"]) for each in encoded]
        batches = list(ready_made.batches_by_length(lengths, self.config.batch_size if can_pad else 1))
        for number, indices in enumerate(batches, 1):
            if self.context.stop_asked():
                raise Paused
            batch = self.tokenizer.pad([encoded[index] for index in indices], bool(can_pad), return_tensors="pt")
            logits[indices] = self.loaded.model(**batch.to(self.loaded.device)).logits.float().cpu().numpy()
            self.context.report_progress(number / len(batches))
        return as_predictions(logits, self.outputs, len(self.classes))

    def _encode(self, item: Item) -> dict[str, list[int]]:
        """A text that is too long loses its outer ends, and never its aspect."""
        reach = max(item.start, len(item.text) - item.end)  # characters on each side
        while True:
            sentence = item.text[max(0, item.start - reach) : item.end + reach]
            texts = [sentence, item.aspect] if self.config.input == "pair" else [sentence]
            encoded = self.tokenizer(*(ready_made.as_plain_text(text, self.tokenizer) for text in texts))
            if len(encoded["input_ids"]) <= self.positions:
                return dict(encoded)
            if not reach:
                raise BenchError(f"The aspect of {item.id} does not fit the model's {self.positions} positions.")
            self.cut.add(item)
            reach = reach * 9 // 10


@dataclass
class Classifier(System):
    pretrained: Pretrained | None = None
    config_class = ClassifierConfig

    def locate(self, config: SystemConfig) -> Located:
        pretrained, download = find_pretrained(cast(ClassifierConfig, config).weights)
        if not any(name.endswith("ForSequenceClassification") for name in pretrained.config.get("architectures") or []):
            raise BenchError(f"{pretrained.name} is no sequence classifier. To train on it, give it to --encoders.")
        return Located(Classifier(pretrained), config.model_copy(update={"weights": pretrained.name}), download)

    def identity(self, config: SystemConfig) -> dict[str, str]:
        assert self.pretrained
        return {"revision": self.pretrained.revision}

    def runs_once(self, config: SystemConfig) -> bool:
        return True

    def seconds(self, config: SystemConfig, sizes: Sizes, slot: Slot) -> float:
        assert self.pretrained
        return ready_made.seconds_to_read(self.pretrained, sizes, slot)

    def memory(self, config: SystemConfig) -> int:
        return ready_made.memory_for(self.pretrained)

    def check_classes(self, config: SystemConfig, classes: Sequence[str]) -> None:
        assert self.pretrained
        outputs = output_classes(self.pretrained, cast(ClassifierConfig, config).labels, classes)
        if lacking := [name for index, name in enumerate(classes) if index not in outputs]:
            log.warning("%s never answers %s, so those items will all be wrong.", self.pretrained.name, listed(lacking))

    def run(self, task: Task, context: Context) -> Outcome:
        assert self.pretrained
        labeller = Labeller(self.pretrained, ClassifierConfig(**task.settings), task.classes, context)
        items, started = ready_made.items_to_predict(task), perf_counter()
        predictions = labeller.predict(items)
        seconds = perf_counter() - started
        return Outcome(
            predictions=ready_made.by_rule_and_split(predictions, task),
            seconds=seconds,
            items_per_second=len(items) / seconds,
            n_cut={split: len(labeller.cut.intersection(task.splits[split])) for split in task.splits},
            weights={"README": b"The weights are those that run.json names.\n"} if task.keep_weights else {},
            **labeller.loaded.facts,
        )

    def load(self, record: Record, encoder: EncoderFiles | None, folder: Path) -> Labeller:
        config = ClassifierConfig(**record.settings)
        pretrained = ready_made.fetched_again(config.weights, record.system_identity["revision"])
        return Labeller(pretrained, config, record.classes, Context(ready_made.best_slot()))
