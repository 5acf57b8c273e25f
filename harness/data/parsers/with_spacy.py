"""Dependency trees from a spaCy pipeline."""

import json
from functools import cached_property
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from absa_bench.data.item import Parse
from absa_bench.errors import BenchError
from absa_bench.hashing import digest, files_digest


class SpacyParser:
    def __init__(self, pipeline: str) -> None:
        if find_spec("spacy") is None:
            raise BenchError("spaCy is not installed. In the clone, run: pip install '.[spacy]'")
        self.folder = _find_pipeline(pipeline)
        meta = json.loads((self.folder / "meta.json").read_bytes())
        if "parser" not in meta["pipeline"]:
            raise BenchError(f"The spaCy pipeline '{pipeline}' has no parser. Use one such as en_core_web_md.")
        self.name = f"spacy:{meta['lang']}_{meta['name']}-{meta['version']}"
        self.language: str = meta["lang"]
        files = [path for path in self.folder.rglob("*") if path.is_file()]
        self.revision = digest(["spacy", version("spacy"), files_digest(files)])

    @cached_property
    def pipeline(self) -> Any:
        import spacy

        try:
            return spacy.load(self.folder, exclude=["ner", "lemmatizer"])
        except (OSError, ValueError) as error:
            raise BenchError(f"Cannot load the spaCy pipeline in {self.folder}: {error}") from error

    def parse(self, sentences: list[tuple[str, ...]]) -> list[Parse]:
        from spacy.tokens import Doc

        # Marking every later word as no sentence start gives one tree an item, as stanza does.
        documents = (
            Doc(self.pipeline.vocab, words=list(words), sent_starts=[index == 0 for index in range(len(words))])
            for words in sentences
        )
        return [
            Parse(
                tuple(word.tag_ or word.pos_ for word in document),
                tuple(0 if word.head.i == word.i else word.head.i + 1 for word in document),
                tuple(word.dep_ for word in document),
            )
            for document in self.pipeline.pipe(documents)
        ]


def _find_pipeline(pipeline: str) -> Path:
    folder = Path(pipeline).expanduser()
    if not folder.is_dir() and pipeline.isidentifier() and (package := find_spec(pipeline)) and package.origin:
        folder = Path(package.origin).parent
    # A pipeline's Python package keeps the pipeline itself one folder down.
    for config in (folder / "config.cfg", *sorted(folder.glob("*/config.cfg"))):
        if config.is_file() and config.with_name("meta.json").is_file():
            return config.parent
    name = pipeline if pipeline.isidentifier() else "en_core_web_md"
    raise BenchError(
        f"'{pipeline}' is neither an installed spaCy pipeline nor a folder that holds one. "
        f"Get one with: python -m spacy download {name}"
    )
