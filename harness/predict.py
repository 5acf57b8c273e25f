"""A run's kept weights -> probabilities for new sentences, and arrays for figures."""

import logging
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from scipy.special import softmax

from absa_bench import registry, store
from absa_bench.data.item import Explanation, Item, Splits
from absa_bench.data.parsers import Parser, find_parser
from absa_bench.data.splits import load_splits
from absa_bench.download import Download, recall
from absa_bench.encoders import find_encoder, read_encoder
from absa_bench.errors import BenchError
from absa_bench.nn import Batch
from absa_bench.nn.tokenised import TokenisedItem, load_tokenizer, tokenise
from absa_bench.own_model import is_own, read_code
from absa_bench.spec import OWN, EncoderFiles
from absa_bench.suites import SUITES
from absa_bench.train.evaluate import predict
from absa_bench.train.hardware import find_devices
from absa_bench.train.weights import load_model

EXPLAINED_AT_ONCE = 32
log = logging.getLogger(__name__)


class KeptModel:
    def __init__(self, run: store.Run, parser: str | None = None, vectors: str | None = None) -> None:
        assert run.weights_folder
        self.run, self.record, self.folder, self.parser_name = run, run.record, run.weights_folder, parser
        target = self._target()
        transformers.logging.set_verbosity_error()
        encoder = self._encoder(vectors)
        self.device = torch.device(find_devices("auto")[0])
        self.model = load_model(target, self.record, encoder, self.folder).to(self.device)
        self.tokenizer = load_tokenizer(encoder)

    def probabilities(self, examples: list[Item]) -> NDArray[np.float64]:
        items = self._items(self._as_in_training(examples))
        return np.asarray(softmax(predict(self.model, items, self.device).astype(np.float64), axis=1))

    def explain_test_items(self) -> list[Explanation]:
        if not self._own_splits:
            raise BenchError(f"{self.run.folder} was trained on your own data, and runs keep none of its text.")
        return self.explain(self._own_splits["test"])

    @torch.no_grad()
    def explain(self, examples: list[Item]) -> list[Explanation]:
        examples = self._as_in_training(examples)
        items, explained = self._items(examples), []
        self.model.eval()
        for start in range(0, len(items), EXPLAINED_AT_ONCE):
            chunk = items[start : start + EXPLAINED_AT_ONCE]
            tensors = self.model.explain(Batch(chunk, self.device))
            for index, (example, item) in enumerate(zip(examples[start:], chunk, strict=False)):
                arrays = {name: tensor[index, : len(item.sentence)].cpu().numpy() for name, tensor in tensors.items()}
                explained.append(Explanation(example, self.tokenizer.spell(item, example), item.aspect, arrays))
        return explained

    def _target(self) -> str:
        """A user's model comes from their own files. No code is ever run from a results folder."""
        name = self.record.model
        if not is_own(name):
            card, _ = registry.find_model(name)
            if card.version == self.record.model_version:
                return card.target
        else:
            home = Path(recall(self.record.model_source) or "").absolute()
            if (code := read_code(name, home if home.is_dir() else None)).digest == self.record.model_source:
                code.load()
                return name
        raise BenchError(f"{self.run.folder} is of an earlier version of {name}. Train it again.")

    def _items(self, examples: list[Item]) -> list[TokenisedItem]:
        items = tokenise(examples, self.tokenizer, self.model.config)
        if cut := sum(item.cut for item in items):
            log.warning("Items cut to the run's max_length of %d: %d.", self.model.config.max_length, cut)
        return items

    def _as_in_training(self, examples: list[Item]) -> list[Item]:
        """The run's own items get back their file's words and parse. The others are parsed."""
        assert self.run.folder
        (whole,), _ = store.load([self.run.folder], whole=True)
        if not set(whole.predictions["cluster"]).isdisjoint(example.cluster for example in examples):
            own = {(e.text, e.start, e.end): e for split in self._own_splits.values() for e in split}
            examples = [own.get((e.text, e.start, e.end), e) for e in examples]
        if self.record.parser is None:
            return examples
        if self.record.parser != "file":
            examples = [replace(example, parse=None) for example in examples]
        bare = list(dict.fromkeys(example.words for example in examples if not example.parse))
        parses = dict(zip(bare, self._parser.parse(bare), strict=True)) if bare else {}
        if self.record.arcs == "tree":  # it has never seen probabilities
            parses = {words: replace(parse, arcs=None) for words, parse in parses.items()}
        return [example if example.parse else replace(example, parse=parses[example.words]) for example in examples]

    @cached_property
    def _own_splits(self) -> Splits:
        if self.record.variant.startswith(OWN):
            return {}
        datasets = {(each.name, each.variant): each for suite in SUITES.values() for each in suite.datasets}
        return load_splits(datasets[self.record.dataset, self.record.variant], self.record.limit)

    @cached_property
    def _parser(self) -> Parser:
        trained = self.record.parser or "file"
        usual = "stanza" if trained == "file" else trained.rsplit("-", 1)[0] if "spacy" in trained else trained
        given = self.parser_name or recall(self.record.parser_revision) or usual
        while isinstance(parser := find_parser(given), Download):
            log.info("Downloading %s", parser)
            parser.fetch()
        if parser.revision != self.record.parser_revision:
            theirs = "its data's own parses" if trained == "file" else f"other parses ({trained})"
            log.warning("This run was trained on %s. New text is parsed by %s.", theirs, parser.name)
        return parser

    def _encoder(self, vectors: str | None) -> EncoderFiles | None:
        name, revision = self.record.encoder, self.record.encoder_revision
        if not name or not revision:
            return None
        if name.partition(":")[0] != "glove":
            return read_encoder(name, revision, self.folder).model_copy(update={"pretrained": False})
        known = vectors or recall(revision) or name
        if known != "glove" and not Path(known.removeprefix("glove:")).expanduser().is_file():
            raise BenchError(f"{self.run.folder} needs its vectors, {name}. Say where they lie with --vectors.")
        checkpoint, download = find_encoder(known)
        if checkpoint.revision != revision:
            raise BenchError(f"{known} are not the vectors that {self.run.folder} was trained on ({name}).")
        if download:
            log.info("Downloading %s", download)
            download.fetch()
        return checkpoint
