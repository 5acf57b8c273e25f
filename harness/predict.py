"""A run's kept weights -> predictions for new items, and arrays for figures."""

import logging
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from absa_bench import registry, store
from absa_bench.choices import system_of
from absa_bench.data.item import Explanation, Item, Splits
from absa_bench.data.parsers import Parser, find_parser, parser_option
from absa_bench.data.splits import load_splits
from absa_bench.download import Download, recall
from absa_bench.encoders import find_encoder, read_encoder
from absa_bench.errors import BenchError
from absa_bench.own_model import find_version, is_current, is_own
from absa_bench.spec import OWN, TEST, EncoderFiles
from absa_bench.suites import SUITES
from absa_bench.systems import Predictions, System
from absa_bench.systems.trained.system import Trained
from absa_bench.systems.trained.weights import KeptNetwork

log = logging.getLogger(__name__)


class KeptRun:
    def __init__(
        self, run: store.Run, parser: str | None = None, vectors: str | None = None, endpoint: str | None = None
    ) -> None:
        assert run.weights_folder
        self.run, self.record, self.parser_name = run, run.record, parser
        system = self._system().served_at(endpoint) if endpoint else self._system()
        self.predictor = system.load(run.record, self._encoder(run.weights_folder, vectors), run.weights_folder)

    def predict(self, items: list[Item]) -> Predictions:
        return self.predictor.predict(self._as_in_training(items))

    def explain(self, items: list[Item]) -> list[Explanation]:
        if not isinstance(self.predictor, KeptNetwork):
            raise BenchError(f"{self.record.name} is no network, so there is nothing in it to draw.")
        return self.predictor.explain(self._as_in_training(items))

    def explain_test_items(self) -> list[Explanation]:
        if not self._splits:
            raise BenchError(f"{self.run.folder} was trained on your own data, and runs keep none of its text.")
        return self.explain(self._splits[TEST])

    def _system(self) -> System:
        """A user's model comes from their own files. No code is ever run from a results folder."""
        name = self.record.model
        if is_own(name):
            source, folder = self.record.model_source or "", self.record.model_folder
            if is_current(name, source, folder) is None:
                raise BenchError(f"Cannot find the file of {name}. Run this in the folder where it was trained.")
            if code := find_version(name, source, folder):
                return Trained(name, code)
        else:
            card, _ = registry.find_model(name)
            if card.version == self.record.model_version:
                return system_of(card)
        raise BenchError(f"{self.run.folder} is of an earlier version of {name}. Train it again.")

    def _encoder(self, folder: Path, vectors: str | None) -> EncoderFiles | None:
        name, revision = self.record.encoder, self.record.encoder_revision
        if not name or not revision:
            return None
        if name.partition(":")[0] != "glove":
            return read_encoder(name, revision, folder).model_copy(update={"pretrained": False})
        known = vectors or recall(revision) or name
        if known != "glove" and not Path(known.removeprefix("glove:")).expanduser().is_file():
            raise BenchError(f"{self.run.folder} needs its vectors, {name}. Say where they lie with --vectors.")
        encoder, download = find_encoder(known)
        if encoder.revision != revision:
            raise BenchError(f"{known} are not the vectors that {self.run.folder} was trained on ({name}).")
        if download:
            log.info("Downloading %s", download)
            download.fetch()
        return encoder

    def _as_in_training(self, items: list[Item]) -> list[Item]:
        """The run's own items get back their file's words and parse. The others are parsed."""
        if not set(self.run.predictions["cluster"]).isdisjoint(item.cluster for item in items):
            known = {(item.text, item.start, item.end): item for split in self._splits.values() for item in split}
            items = [known.get((item.text, item.start, item.end), item) for item in items]
        if self.record.parser is None:
            return items
        if self.record.parser != "file":
            items = [replace(item, parse=None) for item in items]
        unparsed = list(dict.fromkeys(item.words for item in items if not item.parse))
        parses = dict(zip(unparsed, self._parser.parse(unparsed), strict=True)) if unparsed else {}
        if self.record.arcs == "tree":  # it has never seen probabilities
            parses = {words: replace(parse, arcs=None) for words, parse in parses.items()}
        return [item if item.parse else replace(item, parse=parses[item.words]) for item in items]

    @cached_property
    def _splits(self) -> Splits:
        """Those that the run met. Empty for a user's data."""
        if self.record.variant.startswith(OWN):
            return {}
        found = [suite.trained_on(self.record.dataset, self.record.variant) for suite in SUITES.values()]
        dataset = next(filter(None, found))
        return load_splits(dataset.with_test_sets(self.run.splits), self.record.limit)

    @cached_property
    def _parser(self) -> Parser:
        trained_with = self.record.parser or "file"
        usual = "stanza" if trained_with == "file" else parser_option(trained_with)
        given = self.parser_name or recall(self.record.parser_revision) or usual
        while isinstance(parser := find_parser(given), Download):
            log.info("Downloading %s", parser)
            parser.fetch()
        if parser.revision != self.record.parser_revision:
            theirs = "its data's own parses" if trained_with == "file" else f"other parses ({trained_with})"
            log.warning("This run was trained on %s. New text is parsed by %s.", theirs, parser.name)
        return parser
