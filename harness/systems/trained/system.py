"""A `Model` class as a system."""

import os
import pkgutil
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
import transformers

from absa_bench.data.item import Item, Splits
from absa_bench.nn import Config, Model
from absa_bench.nn.tokenised import TokenisedItem, load_tokenizer, tokenise, vocabulary
from absa_bench.own_model import Code, only_hashed_imports
from absa_bench.spec import EncoderFiles, SystemConfig
from absa_bench.store import Record
from absa_bench.systems import Context, Outcome, Sizes, Slot, System, Task
from absa_bench.systems.trained import cost, own
from absa_bench.systems.trained.encoder_checks import WORD_PREFIX, check_direction, check_weights, subword_identity
from absa_bench.systems.trained.hardware import device_name, make_repeatable
from absa_bench.systems.trained.state import StateFile
from absa_bench.systems.trained.trainer import Trainer
from absa_bench.systems.trained.weights import KeptNetwork, load_model, weight_files

SHORT_ASPECT = 24  # bytes. Any encoder has room for so many subwords twice


class Trained(System):
    def __init__(self, target: str, code: Code | None = None, head_cost: float = 0) -> None:
        self.target = target  # module:Class
        self.code = code
        self.head_cost = head_cost

    def __reduce__(self) -> tuple[Any, ...]:
        """Without `model_class`: a worker can import a user's class only once it has the code."""
        return type(self), (self.target, self.code, self.head_cost)

    @cached_property
    def model_class(self) -> type[Model]:
        return own.import_class(self.code) if self.code else cast(type[Model], pkgutil.resolve_name(self.target))

    @property
    def config_class(self) -> type[Config]:
        return self.model_class.config_class

    def identity(self, config: SystemConfig) -> dict[str, str]:
        return subword_identity(config.encoder)

    def reads_parse(self, config: SystemConfig) -> bool:
        return self.model_class.reads_parse(cast(Config, config))

    def seconds(self, config: SystemConfig, sizes: Sizes, slot: Slot) -> float:
        return cost.seconds(cast(Config, config), self.head_cost, sizes, slot)

    def memory(self, config: SystemConfig) -> int:
        return cost.memory(config.encoder)

    def try_out(self, config: SystemConfig, classes: int) -> None:
        _quieten_libraries()
        check_weights(config.encoder)
        check_direction(config.encoder)
        if self.code:
            own.try_model(self.code, self.model_class, cast(Config, config), classes)

    def check_items(self, config: SystemConfig, items: list[Item]) -> None:
        long = [item for item in items if len(item.aspect.encode()) > SHORT_ASPECT]
        if long and config.encoder and not config.encoder.vectors:
            tokenise(long, load_tokenizer(config.encoder), cast(Config, config))

    def run(self, task: Task, context: Context) -> Outcome:
        if not self.code:
            return self._train(task, context)
        with only_hashed_imports(self.code):
            self.code.load()  # for imports inside its functions
            return self._train(task, context)

    def _train(self, task: Task, context: Context) -> Outcome:
        _quieten_libraries()
        torch.set_num_threads(context.slot.threads)
        device = torch.device(context.slot.device)
        config = self._config_for(task)
        items = _tokenise_splits(task.splits, config)
        gold = {
            split: np.array([task.classes.index(item.label) for item in labelled], np.int64)
            for split, labelled in task.splits.items()
        }

        make_repeatable(task.seed, device)
        model = self.model_class(config)
        n_parameters = sum(parameter.numel() for parameter in model.parameters())
        trainer = Trainer(model, items, gold, device, kept_rule=task.checkpoint if task.keep_weights else None)
        state_file = StateFile(context.state_path, context.stop_asked) if context.state_path else None
        trainer.fit(task.seed, context.report_progress, state_file)
        predictions = trainer.predict_at_checkpoints()
        return Outcome(
            predictions=predictions,
            seconds=trainer.seconds,
            items_per_second=trainer.items_per_second,
            training=trainer.account(),
            n_parameters=n_parameters,
            n_cut={split: sum(item.cut for item in items[split]) for split in items},
            precision=trainer.precision,
            device=device_name(device),
            threads=torch.get_num_threads(),
            weights=weight_files(trainer.model_at(task.checkpoint)) if task.keep_weights else {},
        )

    def load(self, record: Record, encoder: EncoderFiles | None, folder: Path) -> KeptNetwork:
        transformers.logging.set_verbosity_error()
        return KeptNetwork(
            load_model(self.model_class, record, encoder, folder), record.system_identity.get(WORD_PREFIX, "")
        )

    def _config_for(self, task: Task) -> Config:
        parses = [item.parse for item in task.splits["train"] if item.parse]
        return self.config_class(
            **task.settings,
            encoder=task.encoder,
            class_counts=task.class_counts,
            tags=vocabulary(tag for parse in parses for tag in parse.tags),
            relations=vocabulary(relation for parse in parses for relation in parse.relations),
        )


def _tokenise_splits(splits: Splits, config: Config) -> dict[str, list[TokenisedItem]]:
    """All splits at once, so that a vector file is read once."""
    every_item = iter(tokenise(list(chain(*splits.values())), load_tokenizer(config.encoder), config))
    return {split: list(islice(every_item, len(items))) for split, items in splits.items()}


def _quieten_libraries() -> None:
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
