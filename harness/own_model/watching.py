"""The imports that show only when a model runs: those by a computed name, by a path or after a change to sys.path."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

from absa_bench.own_model.code import Code
from absa_bench.own_model.source import STANDARD_LIBRARY, is_installed, search_path

_watchers: list[list[tuple[Path, Path]]] = []  # each gathers the files that are run, and the files that asked for them


@contextmanager
def watch_imports(code: Code) -> Iterator[None]:
    """Adds to the code the files that it imports meanwhile, apart from installed libraries."""
    _listen()
    _watchers.append([])
    try:
        yield
    finally:
        imports = _watchers.pop()
    for file, importer in imports:
        # Libraries import files of their own making, which differ from one process to the next.
        if importer in code.sources and file not in code.sources and file.is_file() and not is_installed(file):
            name = _module_name(file) or f"<file {len(code.files)}>"  # one that was run by its path is no module
            if name.partition(".")[0] != "absa_bench":
                code.add(name, file, [code.root, *search_path()])


def _module_name(file: Path) -> str | None:
    for name, module in list(sys.modules.items()):
        place = getattr(module, "__dict__", {}).get("__file__")  # getattr would wake lazy modules
        if isinstance(place, str) and Path(place).absolute() == file:
            return name
    return None


@cache
def _listen() -> None:
    """Once, because such a hook cannot be removed."""
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "exec" or not _watchers or not getattr(arguments[0], "co_filename", "").endswith(".py"):
        return
    frame: FrameType | None = sys._getframe(1)
    while frame and _is_import_machinery(frame.f_code.co_filename):
        frame = frame.f_back
    if frame:
        _watchers[-1].append((Path(arguments[0].co_filename).absolute(), Path(frame.f_code.co_filename).absolute()))


def _is_import_machinery(filename: str) -> bool:
    return filename.startswith("<frozen") or Path(filename).parent in (STANDARD_LIBRARY, STANDARD_LIBRARY / "importlib")
