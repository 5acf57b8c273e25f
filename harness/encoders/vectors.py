"""Word vectors in GloVe's text format, plain or zipped. Only the words in use are ever held in memory."""

import codecs
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from absa_bench.download import cache_folder, writable_cache
from absa_bench.errors import BenchError
from absa_bench.hashing import digest

Vector = NDArray[np.float32]


def vector_width(file: Path) -> int:
    for number, line in _lines(file):
        return len(_numbers(file, number, line.split()[1:]))
    raise BenchError(f"The vector file {file.name} is empty.")


def word_vectors(file: Path, revision: str, words: Iterable[str]) -> dict[str, Vector]:
    """Each word's vector, or else its lower-case form's, or else zeros."""
    distinct = sorted(set(words))
    cached = cache_folder() / "vectors" / f"{digest([revision, distinct])}.npy"
    if not cached.exists():
        width = vector_width(file)
        found = _read(file, width, {form.encode() for word in distinct for form in (word, word.lower())})
        zeros = np.zeros(width, np.float32)
        table = [found.get(word.encode(), found.get(word.lower().encode(), zeros)) for word in distinct]
        with tempfile.TemporaryDirectory(dir=writable_cache("vectors")) as scratch:
            np.save(Path(scratch, cached.name), np.stack(table))
            Path(scratch, cached.name).replace(cached)
    return dict(zip(distinct, np.load(cached), strict=True))


def _read(file: Path, width: int, wanted: set[bytes]) -> dict[bytes, Vector]:
    found: dict[bytes, Vector] = {}
    beginnings = {part for word in wanted for part in word.split()[:1]}
    for number, line in _lines(file):
        if line.split(None, 1)[0] in beginnings:
            key, *values = line.rsplit(None, width)  # from the right, as some keys hold spaces
            if len(values) < width:
                raise BenchError(f"{file.name}, line {number}: {len(values)} numbers, where the first has {width}.")
            if key in wanted:
                found.setdefault(key, _numbers(file, number, values))
    return found


def _numbers(file: Path, number: int, values: list[bytes]) -> Vector:
    try:
        vector = np.array([float(value) for value in values], np.float32)
    except ValueError:
        vector = np.empty(0, np.float32)
    if not len(vector) or not np.isfinite(vector).all():
        raise BenchError(f"{file.name}, line {number}: expected UTF-8 text with a word and then its numbers.")
    return vector


def _lines(file: Path) -> Iterator[tuple[int, bytes]]:
    source: Path | zipfile.Path = file
    if zipfile.is_zipfile(file):
        members = [member for member in zipfile.Path(file).iterdir() if member.is_file()]
        if len(members) != 1:
            raise BenchError(f"{file.name} does not hold just one file. Unpack it, and name the one to use.")
        source = members[0]
    with source.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            text = line.removeprefix(codecs.BOM_UTF8).strip()
            is_header = number == 1 and [part.isdigit() for part in text.split()] == [True, True]  # word2vec's
            if text and not is_header:
                yield number, text
