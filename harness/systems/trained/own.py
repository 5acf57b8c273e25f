"""A user's model: imported, and tried on a made-up batch before any training."""

from dataclasses import replace

import torch
import transformers
from torch import Tensor

from absa_bench.data.item import Item, Parse
from absa_bench.data.readers import make_item
from absa_bench.errors import BenchError, RunFailed, unknown
from absa_bench.nn import Batch, Config, Model
from absa_bench.nn.tokenised import load_tokenizer, tokenise, vocabulary
from absa_bench.own_model import Code, watch_imports

TRIAL_ITEMS = 5  # few data sets have as many classes, so a transposed output shows


def import_class(code: Code) -> type[Model]:
    try:
        with watch_imports(code):
            module = code.load()
    except Exception as error:  # noqa: BLE001 (the user's code may raise anything)
        raise BenchError(f"Importing {code.target} failed:\n{code.explain(error)}") from None
    found: type[Model] | None = vars(module).get(code.class_name)
    if found is None:
        models = [name for name, each in vars(module).items() if _is_subclass(each, Model) and each is not Model]
        hint = unknown("class", code.class_name, models) if models else "It has no subclass of absa_bench.nn.Model."
        raise BenchError(f"{code.files[module.__name__].name} has no {code.class_name}. {hint}")
    if not _is_subclass(found, Model) or not _is_subclass(found.config_class, Config):
        raise BenchError(
            f"{code.target} must be a subclass of absa_bench.nn.Model, and its config_class one of Config."
        )
    return found


def try_model(code: Code, model_class: type[Model], config: Config, classes: int) -> None:
    """A forward and a backward pass on made-up items, with the encoder's weights left random."""
    assert config.encoder
    transformers.logging.set_verbosity_error()
    facts = {
        "encoder": config.encoder.model_copy(update={"pretrained": False}),
        "class_counts": (1,) * classes,
        "tags": vocabulary(["NN"]),
        "relations": vocabulary(["dep"]),
    }
    config = config.model_copy(update=facts)
    items = [_trial_item(words, model_class.reads_parse(config)) for words in range(2, 2 + TRIAL_ITEMS)]
    batch = Batch(tokenise(items, load_tokenizer(config.encoder), config), torch.device("cpu"))
    try:
        with watch_imports(code):
            code.load()  # for imports inside its functions
            model = model_class(config)
            meaning = f"logits for {TRIAL_ITEMS} items and {classes} classes"
            _expect(code, "forward", model(batch), (TRIAL_ITEMS, classes), meaning)
            loss = _expect(code, "loss", model.loss(batch, torch.arange(TRIAL_ITEMS) % classes), (), "one number")
            if list(model.parameters()):
                loss.backward()
    except RunFailed as error:
        raise BenchError(f"{code.target} cannot train: {error}.") from None
    except BenchError:
        raise
    except Exception as error:  # noqa: BLE001 (the user's code may raise anything)
        raise BenchError(f"{code.target} failed on a trial batch:\n{code.explain(error)}") from None


def _is_subclass(candidate: object, base: type) -> bool:
    return isinstance(candidate, type) and issubclass(candidate, base)


def _expect(code: Code, method: str, found: object, shape: tuple[int, ...], meaning: str) -> Tensor:
    if isinstance(found, Tensor) and found.shape == shape:
        return found
    got = f"one of shape {tuple(found.shape)}" if isinstance(found, Tensor) else f"a {type(found).__name__}"
    raise BenchError(f"{code.target}: `{method}` must return a tensor of shape {shape}, {meaning}, but gave {got}.")


def _trial_item(words: int, parsed: bool) -> Item:
    chain = Parse(("NN",) * words, tuple(range(words)), ("dep",) * words)
    return replace(make_item("", "food" + " good" * (words - 1), 0, 4, ""), parse=chain if parsed else None)
