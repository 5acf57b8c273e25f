"""Writing results to a user's files, and messages to their terminal."""

import logging
import os
import secrets
import shutil
import sys
from pathlib import Path

import pandas as pd

from absa_bench.api.options import File
from absa_bench.errors import BenchError
from absa_bench.render import formats
from absa_bench.render.blocks import has_marker
from absa_bench.render.sheet import Document
from absa_bench.wording import printable

NOT_TEXT = (".xlsx", ".xls", ".ods", ".docx", ".doc", ".odt", ".pdf", ".png", ".svg", ".parquet")
STREAM_FOLDERS = (Path("/dev"), Path("/dev/fd"))
log = logging.getLogger(__name__)


def say(text: str) -> None:
    print(printable(text), file=sys.stderr)


def as_frame(document: Document, output: File | None = None) -> pd.DataFrame:
    """Its records. With `output`, it is written there too."""
    if output is not None:
        write_document(document, Path(output))
    return pd.DataFrame(document.records())


def write_document(document: Document, path: Path, form: str | None = None) -> None:
    if form is None and path.suffix.lower() in NOT_TEXT:
        raise BenchError(f"Cannot write a table as {path.suffix}. Use {', '.join(formats.SUFFIXES)} or .txt.")
    write(path, (formats.render(document, form or formats.form_of(path), label=path.stem) + "\n").encode())


def write(path: Path, content: bytes) -> None:
    """In place of the whole file."""
    if has_marker(path):
        raise BenchError(
            f"{path} holds a marker of an absa-bench block, so it is not replaced. Only `table` fills blocks, in "
            "Markdown or LaTeX, and a marker within code is an example. Name another file."
        )
    replace_file(path, content)


def replace_file(path: Path, content: bytes) -> None:
    """If anything goes wrong, the file stays as it was."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and (not path.is_file() or path.parent in STREAM_FOLDERS):
            with path.open("ab") as stream:  # a pipe or a device cannot be replaced
                stream.write(content)
        else:
            _replace(Path(os.path.realpath(path)), content)
    except OSError as error:
        raise BenchError(f"Cannot write {path}: {error.strerror}.") from error
    log.info("Wrote %s", path)


def _replace(path: Path, content: bytes) -> None:
    if path.exists():
        path.open("ab").close()  # fails for a read-only file, which a rename would pass over
    partial = path.with_name(f".absa-bench-{secrets.token_hex(4)}.partial")
    try:
        with partial.open("xb") as file:
            if path.exists():
                shutil.copymode(path, partial)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
