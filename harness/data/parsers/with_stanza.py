"""Dependency trees and arc probabilities from stanza."""

from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import numpy as np
import stanza
import torch
from numpy.typing import NDArray
from stanza.models.common.utils import unsort
from stanza.models.depparse.data import DataLoader
from stanza.models.depparse.model import EnsembleGraphParser, GraphParser
from stanza.models.depparse.trainer import unpack_batch
from stanza.pipeline.depparse_processor import DEFAULT_SEPARATE_BATCH
from stanza.resources import common as resources

from absa_bench.data.item import Parse
from absa_bench.download import Download, no_answer
from absa_bench.errors import BenchError
from absa_bench.hashing import digest, files_digest

PROCESSORS = "tokenize,pos,lemma,depparse"

MOST_WORDS = 1000  # it scores every pair of words for every relation


class StanzaParser:
    def __init__(self, language: str, download_method: str | None = None) -> None:
        # On the CPU, so that a cached parse does not depend on the machine that made it.
        self.pipeline = stanza.Pipeline(
            language,
            dir=resources.DEFAULT_MODEL_DIR,
            resources_url=resources.DEFAULT_RESOURCES_URL,
            processors=PROCESSORS,
            tokenize_pretokenized=True,
            download_method=download_method,
            use_gpu=False,
            logging_level="ERROR",
        )
        self.depparse = self.pipeline.processors["depparse"]
        model = self.depparse.trainer.model
        if not isinstance(model, GraphParser | EnsembleGraphParser) or self.depparse.config.get("reversed"):
            raise BenchError(f"stanza's '{language}' parser gives no usable arc probabilities. Use --parser spacy.")
        self.name, self.language = f"stanza:{language}", language
        settings = [value for key, value in self.pipeline.config.items() if key.endswith("_path") and value]
        paths = [path for value in settings for path in np.atleast_1d(value).tolist() if path]  # an ensemble has lists
        files = {Path(path) for path in paths if Path(path).is_file()}
        self.revision = digest(["stanza", stanza.__version__, files_digest(files)])

    def parse(self, sentences: list[tuple[str, ...]]) -> list[Parse]:
        if len(longest := max(sentences, key=len, default=())) > MOST_WORDS:
            raise BenchError(
                f"stanza parses texts of at most {MOST_WORDS:,} words, and '{' '.join(longest[:8])} ...' has "
                f"{len(longest):,}. Split it into sentences, or use --parser spacy."
            )
        document = self.pipeline([list(words) for words in sentences])  # it must be a list of lists
        return [
            Parse(
                tuple(word.xpos or word.upos for word in sentence.words),
                tuple(word.head for word in sentence.words),
                tuple(word.deprel for word in sentence.words),
                arcs,
            )
            for sentence, arcs in zip(document.sentences, self._arcs(document), strict=True)
        ]

    @torch.no_grad()
    def _arcs(self, document: Any) -> list[NDArray[np.float32]]:
        """A Document keeps only the best head, so this runs stanza's (private) scorer a second time."""
        model, config = self.depparse.trainer.model.eval(), self.depparse.config
        batches = DataLoader(
            document,
            config["batch_size"],
            config,
            self.depparse.pretrain,
            vocab=self.depparse.vocab,
            evaluation=True,
            sort_during_eval=True,
            min_length_to_batch_separately=DEFAULT_SEPARATE_BATCH,
        )
        matrices = []
        for batch in batches:
            inputs, order, word_order, lengths, word_lengths, text = unpack_batch(batch, model.get_device())
            _, (scores, *_) = model(*inputs, word_order, lengths, word_lengths, text)
            # Padding is not masked in these scores: cut it off before normalising. Index 0 is the root.
            cut = [torch.from_numpy(item[:n, :n]).softmax(-1) for item, n in zip(scores, lengths, strict=True)]
            matrices += unsort([matrix[1:, 1:].numpy() for matrix in cut], order)
        return list(unsort(matrices, batches.data_orig_idx))


def find_stanza(language: str) -> StanzaParser | Download:
    def unavailable(cause: object) -> BenchError:
        return BenchError(
            f"stanza's '{language}' models are not in {resources.DEFAULT_MODEL_DIR} and cannot be downloaded: "
            f"{cause}.\nRun `absa-bench data fetch SUITE --parser stanza:{language}` where there is a network "
            "and copy that folder (STANZA_RESOURCES_DIR moves it), or use --parser spacy."
        )

    def fetch() -> None:
        try:
            StanzaParser(language, download_method="reuse_resources")
        except BenchError:
            raise
        except Exception as error:  # from either of its two hosts, through two HTTP libraries
            raise unavailable(error) from error

    try:
        return StanzaParser(language)
    except FileNotFoundError:
        if cause := no_answer(resources.DEFAULT_RESOURCES_URL):
            raise unavailable(f"{resources.DEFAULT_RESOURCES_URL} does not answer ({cause})") from None
        return Download(f"stanza's '{language}' models", None, fetch)
    except (ValueError, KeyError, RuntimeError, UnpicklingError) as error:
        raise BenchError(f"stanza cannot load a parser for the language '{language}': {error}") from error
