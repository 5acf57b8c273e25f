"""What the GPU benchmarks share: encoders of the real shapes with random weights, and the two loops' steps.

Nothing is downloaded. The sentences are the demo suite's, and the tokenizers are the tests' stand-ins.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
import transformers

from absa_bench.data.item import Item
from absa_bench.encoders import find_encoder
from absa_bench.nn import Batch
from absa_bench.spec import CLASSES, EncoderFiles
from absa_bench.systems.trained.hardware import make_repeatable
from absa_bench.systems.trained.update import Updater

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT))
from tests import helpers, standins  # noqa: E402

BASE = {"hidden_size": 768, "num_hidden_layers": 12, "num_attention_heads": 12, "intermediate_size": 3072}
VOCABULARIES = {"bert": 30_522, "deberta": 128_100}
Step = Callable[[list[int]], object]


def random_encoder(architecture: str, root: Path, **changes: int) -> EncoderFiles:
    """bert-base-uncased or deberta-v3-base, untrained."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder = root / architecture
    folder.mkdir()
    standins.ENCODERS[architecture](folder)
    (folder / "pytorch_model.bin").unlink(missing_ok=True)
    shape = BASE | {"vocab_size": VOCABULARIES[architecture], "initializer_range": 0.02} | changes
    config = transformers.AutoConfig.from_pretrained(folder, **shape)
    config.pooler_hidden_size = config.hidden_size  # of DeBERTa's classifier
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return find_encoder(str(folder))[0]


def our_step(name: str, encoder: EncoderFiles, items: list[Item], device: torch.device) -> Step:
    """An update as `run` makes it: in bf16 and in deterministic mode, from building the batch to the schedule."""
    make_repeatable(1, device)
    model = helpers.build(name, encoder).train()
    tokenised, labels = helpers.items_of(model, items), np.array([CLASSES.index(item.label) for item in items])
    updater = Updater(model, tokenised, 10_000, device, "bf16")

    def step(chosen: list[int]) -> None:
        torch.use_deterministic_algorithms(True)
        batch = Batch([tokenised[index] for index in chosen], device)
        updater.step(batch, batch.stack([labels[chosen]], np.int64)[0])
        torch.use_deterministic_algorithms(False)

    torch.use_deterministic_algorithms(False)
    return step
