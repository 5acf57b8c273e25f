"""A user's model as a card, tried before any training; and a user's files as a data set."""

import logging
from dataclasses import replace

import torch
import transformers
from pydantic import InstanceOf
from torch import Tensor

from absa_bench import registry
from absa_bench.data.audit import overlap_warnings
from absa_bench.data.item import Item, Parse
from absa_bench.data.own import read_own
from absa_bench.data.readers import make_item
from absa_bench.data.splits import OwnDataset, split_digest
from absa_bench.errors import BenchError, RunFailed, unknown
from absa_bench.hashing import digest
from absa_bench.nn import Batch, Model
from absa_bench.nn.tokenised import load_tokenizer, tokenise, vocabulary
from absa_bench.own_model import Code, read_code
from absa_bench.runner.request import Request
from absa_bench.spec import OWN, Card, Config, Settings, Source
from absa_bench.suites import SUITES

TRIAL_ITEMS = 5  # no data set has as many classes, so a transposed output shows
log = logging.getLogger(__name__)


class OwnCard(Card):
    code: InstanceOf[Code]
    model_class: type[Model]


def own_card(given: str) -> OwnCard:
    """Its `paper` recipe is vanilla's, but for the defaults that its config declares."""
    code = read_code(given)
    try:
        module = code.load()
    except Exception as error:  # noqa: BLE001 (the user's code may raise anything)
        raise BenchError(f"Importing {given} failed:\n{code.explain(error)}") from None
    found = vars(module).get(code.class_name)
    if found is None:
        models = [name for name, each in vars(module).items() if _is_subclass(each, Model) and each is not Model]
        hint = unknown("class", code.class_name, models) if models else "It has no subclass of absa_bench.nn.Model."
        raise BenchError(f"{code.files[module.__name__].name} has no {code.class_name}. {hint}")
    if not _is_subclass(found, Model) or not _is_subclass(found.config_class, Config):
        raise BenchError(f"{given} must be a subclass of absa_bench.nn.Model, and its config_class one of Config.")
    declared = {
        name: field.default
        for name, field in found.config_class.model_fields.items()
        if name in Settings.model_fields and field.default != Settings.model_fields[name].default
    }
    vanilla = registry.cards()["vanilla"]
    return OwnCard(
        name=code.target,
        summary="A user's model",
        target=code.target,
        version=1,
        encoder=vanilla.encoder,
        recipes={"paper": vanilla.recipes["paper"] | declared},
        code=code,
        model_class=found,
    )


def _is_subclass(candidate: object, base: type) -> bool:
    return isinstance(candidate, type) and issubclass(candidate, base)


def try_model(card: OwnCard, config: Config, classes: int, parsed: bool) -> None:
    """A forward and a backward pass on made-up items, with the encoder's weights left random."""
    assert config.encoder
    transformers.logging.set_verbosity_error()
    facts = {"class_counts": (1,) * classes, "tags": vocabulary(["NN"]), "relations": vocabulary(["dep"])}
    config = config.model_copy(update=facts | {"encoder": config.encoder.model_copy(update={"pretrained": False})})
    items = [_trial_item(words, parsed) for words in range(2, 2 + TRIAL_ITEMS)]
    batch = Batch(tokenise(items, load_tokenizer(config.encoder), config), torch.device("cpu"))
    try:
        card.code.load()  # for imports inside its functions
        model = card.model_class(config)
        _expect(
            card,
            "forward",
            model(batch),
            (TRIAL_ITEMS, classes),
            f"logits for {TRIAL_ITEMS} items and {classes} classes",
        )
        loss = _expect(card, "loss", model.loss(batch, torch.arange(TRIAL_ITEMS) % classes), (), "one number")
        if list(model.parameters()):
            loss.backward()
    except RunFailed as error:
        raise BenchError(f"{card.name} cannot train: {error}.") from None
    except BenchError:
        raise
    except Exception as error:  # noqa: BLE001 (the user's code may raise anything)
        raise BenchError(f"{card.name} failed on a trial batch:\n{card.code.explain(error)}") from None


def _expect(card: Card, method: str, found: object, shape: tuple[int, ...], meaning: str) -> Tensor:
    if isinstance(found, Tensor) and found.shape == shape:
        return found
    got = f"one of shape {tuple(found.shape)}" if isinstance(found, Tensor) else f"a {type(found).__name__}"
    raise BenchError(f"{card.name}: `{method}` must return a tensor of shape {shape}, {meaning}, but gave {got}.")


def _trial_item(words: int, parsed: bool) -> Item:
    chain = Parse(("NN",) * words, tuple(range(words)), ("dep",) * words)
    return replace(make_item("", "food" + " good" * (words - 1), 0, 4, ""), parse=chain if parsed else None)


def own_dataset(request: Request) -> OwnDataset:
    """Says aloud what was dropped or mended, and where the splits overlap."""
    name = request.name or "own"
    if not (request.train and request.test):
        raise BenchError("Your own data needs both --train and --test.")
    if name in SUITES or any(name == dataset.name for suite in SUITES.values() for dataset in suite.datasets):
        raise BenchError(f"--name {name} is taken by built-in data. Choose another.")
    if name != name.strip() or any(character in name for character in ",/"):
        raise BenchError("--name cannot hold a comma or a slash, nor start or end with a space.")
    paths = {"train": request.train, "dev": request.dev, "test": request.test}
    data = read_own({split: path for split, path in paths.items() if path}, request.labels)
    for note in [*data.notes, *overlap_warnings(data.splits)]:
        log.warning("%s", note)
    sources = {
        split: Source(
            split, "parsed-json" if all(e.parse for e in items) else "own", len(items), data.source_hashes[split]
        )
        for split, items in data.splits.items()
    }
    variant = OWN + digest({split: split_digest(items) for split, items in data.splits.items()})[:8]
    train, test, dev = sources["train"], sources["test"], sources.get("dev")
    return OwnDataset(name, variant, train, test, dev, classes=data.classes, splits=data.splits)
