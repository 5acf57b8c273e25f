"""Runs hold the hashes of a user's files but not their names, so a study seeks them in the working folder."""

import os
from contextlib import suppress
from pathlib import Path

from absa_bench.data.own.file import MAX_BYTES
from absa_bench.hashing import file_sha256

DEPTH = 3
NOT_DATA = (".safetensors", ".bin", ".pt", ".pyc")


def find_by_hash(sha256: str) -> Path | None:
    for folder, subfolders, names in os.walk("."):
        is_deepest = len(Path(folder).parts) + 1 >= DEPTH
        subfolders[:] = [] if is_deepest else sorted(name for name in subfolders if not name.startswith("."))
        for path in (Path(folder, name) for name in sorted(names)):
            with suppress(OSError):  # a file that cannot be read is not the one
                could_be = path.is_file() and path.suffix not in NOT_DATA and path.stat().st_size <= MAX_BYTES
                if could_be and file_sha256(path) == sha256:
                    return path
    return None
