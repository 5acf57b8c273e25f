"""Whether the files of a user's model still hold the code that a stored run was made with. None of it is run."""

import json
import os
from contextlib import suppress
from pathlib import Path

from absa_bench.download import cache_folder, recall, remember, writable_cache
from absa_bench.errors import BenchError
from absa_bench.own_model.code import Code, read_code
from absa_bench.own_model.source import module_file, search_path


def remember_code(code: Code, source: str) -> None:
    """Notes in this machine's cache where the files lie whose runs are stored under the hash `source`."""
    remember(source, str(code.root))
    files = {name: os.path.relpath(file, code.root) for name, file in code.files.items() if file.is_file()}
    (writable_cache("names") / f"{source}.files").write_text(json.dumps(files), encoding="utf-8")


def is_version(code: Code, source: str) -> bool:
    """Whether runs stored under this hash are of this code.

    Version 0.1 hashed comments too, and no module from another folder. Such a hash is tied to the code that it is
    first seen with, so that from then on it follows the same rules as a new one.
    """
    if source == code.text_digest and recall(f"{source}.code") is None:
        with suppress(BenchError):  # a read-only cache
            remember(f"{source}.code", code.digest)
        return True
    return code.digest in (source, recall(f"{source}.code"))


def is_current(target: str, source: str, folder: str | None) -> bool | None:
    """None if the model's files are not at hand. `folder` is where the run says that they lay."""
    home = _home(target, source, folder)
    return None if home is None else find_version(target, source, folder) is not None


def find_version(target: str, source: str, folder: str | None) -> Code | None:
    """The model's code, if it is still that of the hash `source`."""
    with suppress(BenchError):
        code = read_code(target, _home(target, source, folder))
        for name, path in _noted_files(source).items():
            code.add(name, code.root / path, [code.root, *search_path()])
        if is_version(code, source):
            return code
    return None


def _home(target: str, source: str, folder: str | None) -> Path | None:
    """A run that names its folder is sought there first, so that a copy of a project answers for itself."""
    remembered = recall(source)
    places = [folder, remembered, "."] if folder else [remembered, "."]
    homes = [Path(place).absolute() for place in places if place] + search_path()
    return next((home for home in homes if module_file(home, target.partition(":")[0])), None)


def _noted_files(source: str) -> dict[str, str]:
    note = cache_folder() / "names" / f"{source}.files"
    with suppress(OSError, ValueError):
        return dict(json.loads(note.read_text(encoding="utf-8")))
    return {}
