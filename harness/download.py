"""What data files, encoders and parsers have in common: they may have to be fetched first."""

import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import pooch
import requests

from absa_bench.errors import BenchError

PROBE_SECONDS = 4
BUSY = (429, 500, 502, 503, 504)  # statuses after which a request is tried again


@dataclass(frozen=True)
class Download:
    """Something that is not here yet, and whose host has answered."""

    what: str
    size: int | None  # bytes, where known
    fetch: Callable[[], object] = field(compare=False)

    def __str__(self) -> str:
        return self.what if self.size is None else f"{self.what} ({self.size / 1e6:,.1f} MB)"


def cache_folder() -> Path:
    return Path(os.environ.get("ABSA_BENCH_CACHE") or pooch.os_cache("absa-bench")).expanduser()


def writable_cache(part: str) -> Path:
    folder = cache_folder() / part
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise BenchError(f"Cannot write to the cache {folder}: {error.strerror}. ABSA_BENCH_CACHE moves it.") from error
    return folder


def remember(revision: str, given: str) -> None:
    """Notes what a parser or vector file was called on this machine, which a run's own files never say."""
    note = writable_cache("names") / revision
    prefix, colon, rest = given.partition(":") if given.startswith(("spacy:", "glove:")) else ("", "", given)
    path = Path(rest).expanduser()
    note.write_text(prefix + colon + str(path.resolve()) if path.exists() else given, encoding="utf-8")


def recall(revision: str | None) -> str | None:
    note = cache_folder() / "names" / (revision or "")
    return note.read_text(encoding="utf-8") if note.is_file() else None


@cache
def no_answer(url: str) -> str | None:
    """Why the server cannot be reached, or None. Asked once, so that a dead network costs one wait."""
    try:
        requests.head(url, timeout=PROBE_SECONDS)
    except requests.RequestException as error:
        return type(error).__name__
    return None
