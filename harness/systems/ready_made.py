"""What `prompted` and `classifier` share: a model that was trained elsewhere, loaded through transformers."""

import logging
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import torch
import transformers

from absa_bench.checkpoints import RULES
from absa_bench.data.item import Item
from absa_bench.devices import choose_devices
from absa_bench.encoders.pretrained import Pretrained, find_again
from absa_bench.errors import BenchError
from absa_bench.systems.protocol import BASE_MEMORY, Predictions, Sizes, Slot, Task
from absa_bench.systems.trained.hardware import device_name, make_repeatable
from absa_bench.wording import first_line

SECONDS_PER_GB = 0.12  # for one short text on one thread, as measured with Flan-T5-base
GPU_SPEED_UP = 30  # a guess
log = logging.getLogger(__name__)


class Loaded:
    """A model on its device. `kind` is an Auto class of transformers."""

    def __init__(self, pretrained: Pretrained, kind: Any, slot: Slot) -> None:
        self.tokenizer = load_tokenizer(pretrained)
        self.device = torch.device(slot.device)
        torch.set_num_threads(slot.threads)
        make_repeatable(0, self.device)
        dtype = torch.float32 if self.device.type == "cpu" else "auto"  # a large model fits a GPU only as it was saved
        try:
            # On CUDA, transformers would otherwise fetch unpinned kernels from the hub.
            model, report = kind.from_pretrained(
                pretrained.folder, dtype=dtype, trust_remote_code=False, use_kernels=False, output_loading_info=True
            )
        except (OSError, ValueError) as error:
            raise BenchError(f"Cannot load {pretrained.name}: {first_line(error)}") from error
        if missing := sorted(report["missing_keys"]):
            raise BenchError(f"{pretrained.name} has no weights for {missing[0]}, so its answers would be random.")
        self.model = model.to(self.device).eval()

    @property
    def facts(self) -> dict[str, Any]:
        """Fields of an Outcome."""
        return {
            "n_parameters": self.model.num_parameters(),
            "precision": str(self.model.dtype).removeprefix("torch.").replace("bfloat16", "bf16"),
            "device": device_name(self.device),
            "threads": torch.get_num_threads(),
        }


def load_tokenizer(pretrained: Pretrained) -> Any:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return transformers.AutoTokenizer.from_pretrained(pretrained.folder, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise BenchError(f"Cannot load the tokenizer of {pretrained.name}: {first_line(error)}") from error


def as_plain_text(text: str, tokenizer: Any) -> str:
    """A user's `</s>` or `[SEP]` gets a space in it, so that it cannot end a turn or a sentence."""
    for token in tokenizer.added_tokens_decoder.values():
        if token.special:
            text = text.replace(token.content, f"{token.content[0]} {token.content[1:]}")
    return text


def batches_by_length(lengths: Sequence[int], size: int) -> Iterator[list[int]]:
    """Indices. The longest come first, so that a lack of memory shows at once."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    for start in range(0, len(order), size):
        yield order[start : start + size]


def items_to_predict(task: Task) -> list[Item]:
    return list(chain.from_iterable(items for split, items in task.splits.items() if split != "train"))


def by_rule_and_split(predictions: Predictions, task: Task) -> dict[str, dict[str, Predictions]]:
    """Of `items_to_predict`. There are no checkpoints, so every rule gets the same."""
    by_split, start = {}, 0
    for split, items in task.splits.items():
        if split != "train":
            part = slice(start, start := start + len(items))
            logits = None if predictions.logits is None else predictions.logits[part]
            by_split[split] = Predictions(predictions.labels[part], logits)
    return dict.fromkeys(RULES, by_split)


def fetched_again(name: str, revision: str) -> Pretrained:
    pretrained, download = find_again(name, revision)
    if download:
        log.info("Downloading %s", download)
        download.fetch()
    return pretrained


def best_slot() -> Slot:
    """For `predict`."""
    return Slot(choose_devices("auto").usable[0].device, torch.get_num_threads())


def seconds_to_read(pretrained: Pretrained, sizes: Sizes, slot: Slot) -> float:
    speed = slot.threads**0.7 if slot.device == "cpu" else GPU_SPEED_UP
    return sizes.predicted * SECONDS_PER_GB * pretrained.size / 1e9 / speed


def memory_for(pretrained: Pretrained | None) -> int:
    """Weights that were saved in 16 bits take twice their size in float32."""
    return BASE_MEMORY + (2 * pretrained.size if pretrained else 0)
