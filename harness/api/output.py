"""Writing results to a user's files, and messages to their terminal."""

import logging
import sys
from pathlib import Path

import pandas as pd

from absa_bench.api.options import File
from absa_bench.errors import BenchError
from absa_bench.render import formats
from absa_bench.render.sheet import Document

log = logging.getLogger(__name__)


def say(text: str) -> None:
    print(text, file=sys.stderr)


def as_frame(document: Document, output: File | None = None) -> pd.DataFrame:
    """Its records. With `output`, it is written there too."""
    if output is not None:
        write_document(document, Path(output))
    return pd.DataFrame(document.records())


def write_document(document: Document, path: Path, form: str | None = None) -> None:
    write(path, (formats.render(document, form or formats.form_of(path)) + "\n").encode())


def write(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise BenchError(f"Cannot write {path}: {error.strerror}.") from error
    log.info("Wrote %s", path)
