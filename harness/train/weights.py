"""A trained model as files, and back. With its encoder's config and tokenizer, they need no download."""

import json
import pkgutil
from pathlib import Path

import safetensors.torch

from absa_bench.encoders import small_files
from absa_bench.errors import BenchError
from absa_bench.nn import Encoder, Model
from absa_bench.spec import EncoderFiles
from absa_bench.store import Record

WEIGHTS, FACTS = "model.safetensors", "training-split.json"


def weight_files(model: Model) -> dict[str, bytes]:
    for encoder in [module for module in model.modules() if isinstance(module, Encoder)]:
        encoder.restore_table()
    config = model.config
    tensors = {name: tensor.to("cpu", copy=True).contiguous() for name, tensor in model.state_dict().items()}
    facts = {"class_counts": config.class_counts, "tags": config.tags, "relations": config.relations}
    files = {file.name: file.read_bytes() for file in small_files(config.encoder)} if config.encoder else {}
    return files | {WEIGHTS: safetensors.torch.save(tensors), FACTS: json.dumps(facts).encode()}


def load_model(target: str, record: Record, encoder: EncoderFiles | None, folder: Path) -> Model:
    try:
        facts, tensors = json.loads((folder / FACTS).read_bytes()), safetensors.torch.load_file(folder / WEIGHTS)
    except (OSError, ValueError, safetensors.SafetensorError) as error:
        raise BenchError(f"The weights in {folder} are damaged: {error}. Delete that folder and run again.") from error
    model_class = pkgutil.resolve_name(target)
    model: Model = model_class(model_class.config_class(**record.settings, **facts, encoder=encoder))
    # Spare tensors are let pass: a library's new version may stop keeping a buffer.
    if missing := model.load_state_dict(tensors, strict=False).missing_keys:
        raise BenchError(f"The weights in {folder} lack the tensor {missing[0]} ({len(missing)} in all).")
    return model.eval()
