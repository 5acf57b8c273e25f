"""Gives items their dependency parses, parsing each split once and keeping it as Arrow."""

import logging
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import datasets
import numpy as np
from filelock import FileLock

from absa_bench.data.item import Item, Parse
from absa_bench.data.parsers import Parser, Words
from absa_bench.download import cache_folder, writable_cache
from absa_bench.hashing import digest

CHUNK = 1000  # sentences; bounds the parser's memory
FEATURES = datasets.Features(
    tags=datasets.List(datasets.Value("string")),
    heads=datasets.List(datasets.Value("int32")),
    relations=datasets.List(datasets.Value("string")),
    arcs=datasets.List(datasets.Value("float32")),  # row by row; empty if the parser gives only a tree
)
log = logging.getLogger(__name__)


def with_parses(items: list[Item], parser: Parser) -> list[Item]:
    sentences = list(dict.fromkeys(item.words for item in items))
    folder = cache_folder() / "parses" / digest([parser.revision, sentences])
    datasets.disable_progress_bars()
    if (parses := _load(folder)) is None:
        writable_cache("parses")
        with FileLock(folder.with_suffix(".lock")):
            if (parses := _load(folder)) is None:  # unless another command has just parsed them
                parses = _parse(sentences, parser)
                _save(parses, folder)
    by_words = dict(zip(sentences, parses, strict=True))
    return [replace(item, parse=by_words[item.words]) for item in items]


def _parse(sentences: list[Words], parser: Parser) -> list[Parse]:
    log.info("Parsing %s sentences with %s", f"{len(sentences):,}", parser.name)
    chunks = (sentences[start : start + CHUNK] for start in range(0, len(sentences), CHUNK))
    return [parse for chunk in chunks for parse in parser.parse(chunk)]


def _save(parses: list[Parse], folder: Path) -> None:
    columns = {
        "tags": [parse.tags for parse in parses],
        "heads": [parse.heads for parse in parses],
        "relations": [parse.relations for parse in parses],
        "arcs": [np.empty(0, np.float32) if parse.arcs is None else parse.arcs.ravel() for parse in parses],
    }
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        partial = Path(scratch) / folder.name
        datasets.Dataset.from_dict(columns, FEATURES).save_to_disk(partial)
        shutil.rmtree(folder, ignore_errors=True)
        partial.rename(folder)


def _load(folder: Path) -> list[Parse] | None:
    if not folder.exists():
        return None
    try:
        rows = datasets.load_from_disk(folder, keep_in_memory=True).with_format("numpy", ["arcs"], True)
        return [
            Parse(
                tuple(row["tags"]),
                tuple(row["heads"]),
                tuple(row["relations"]),
                row["arcs"].reshape(len(row["heads"]), -1) if row["arcs"].size else None,
            )
            for row in rows
        ]
    except (OSError, ValueError) as error:
        log.warning("The cached parses in %s are damaged (%s), and are made again.", folder, error)
        return None
