"""A trained model as files, and back. With its encoder's config and tokenizer, they need no download."""

import json
import logging
from pathlib import Path

import safetensors.torch
import torch

from absa_bench.data.item import Explanation, Item
from absa_bench.devices import choose_devices
from absa_bench.encoders import small_files
from absa_bench.errors import BenchError
from absa_bench.nn import Batch, Encoder, Model
from absa_bench.nn.tokenised import TokenisedItem, load_tokenizer, tokenise
from absa_bench.spec import EncoderFiles
from absa_bench.spec.settings import KEPT_FACTS
from absa_bench.store import Record
from absa_bench.systems import Predictions
from absa_bench.systems.trained.evaluate import predict

WEIGHTS = "model.safetensors"
EXPLAINED_AT_ONCE = 32
log = logging.getLogger(__name__)


def weight_files(model: Model) -> dict[str, bytes]:
    for encoder in [module for module in model.modules() if isinstance(module, Encoder)]:
        encoder.restore_table()
    config = model.config
    tensors = {name: tensor.to("cpu", copy=True).contiguous() for name, tensor in model.state_dict().items()}
    facts = {"class_counts": config.class_counts, "tags": config.tags, "relations": config.relations}
    files = {file.name: file.read_bytes() for file in small_files(config.encoder)} if config.encoder else {}
    return files | {WEIGHTS: safetensors.torch.save(tensors), KEPT_FACTS: json.dumps(facts).encode()}


def load_model(model_class: type[Model], record: Record, encoder: EncoderFiles | None, folder: Path) -> Model:
    try:
        facts, tensors = json.loads((folder / KEPT_FACTS).read_bytes()), safetensors.torch.load_file(folder / WEIGHTS)
    except (OSError, ValueError, safetensors.SafetensorError) as error:
        raise BenchError(f"The weights in {folder} are damaged: {error}. Delete that folder and run again.") from error
    model = model_class(model_class.config_class(**record.settings, **facts, encoder=encoder))
    # Spare tensors are let pass: a library's new version may stop keeping a buffer.
    if missing := model.load_state_dict(tensors, strict=False).missing_keys:
        raise BenchError(f"The weights in {folder} lack the tensor {missing[0]} ({len(missing)} in all).")
    return model.eval()


class KeptNetwork:
    """A trained model on the best device at hand, for items that it has not seen."""

    def __init__(self, model: Model, word_prefix: str) -> None:
        choice = choose_devices("auto")
        for note in choice.notes:
            log.warning("%s", note)
        self.device = torch.device(choice.usable[0].device)
        self.model = model.to(self.device)
        self.tokenizer = load_tokenizer(model.config.encoder, word_prefix)

    def predict(self, items: list[Item]) -> Predictions:
        return Predictions.from_logits(predict(self.model, self._tokenise(items), self.device))

    @torch.no_grad()
    def explain(self, items: list[Item]) -> list[Explanation]:
        self.model.eval()
        pairs = list(zip(items, self._tokenise(items), strict=True))
        explanations = []
        for start in range(0, len(pairs), EXPLAINED_AT_ONCE):
            chunk = pairs[start : start + EXPLAINED_AT_ONCE]
            tensors = self.model.explain(Batch([tokenised for _, tokenised in chunk], self.device))
            for index, (item, tokenised) in enumerate(chunk):
                length = len(tokenised.sentence)
                arrays = {name: tensor[index, :length].cpu().numpy() for name, tensor in tensors.items()}
                explanations.append(Explanation(item, self.tokenizer.spell(tokenised, item), tokenised.aspect, arrays))
        return explanations

    def _tokenise(self, items: list[Item]) -> list[TokenisedItem]:
        tokenised = tokenise(items, self.tokenizer, self.model.config)
        if cut := sum(item.cut for item in tokenised):
            log.warning("Items cut to the run's max_length of %d: %d.", self.model.config.max_length, cut)
        return tokenised
