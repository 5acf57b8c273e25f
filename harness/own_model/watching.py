"""The imports that show only when a model runs: those by a computed name, by a path or after a change to sys.path."""

import builtins
import importlib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from absa_bench.errors import RunFailed
from absa_bench.own_model.code import BY_PATH, Code
from absa_bench.own_model.source import STANDARD_LIBRARY, code_hash, search_path

Listener = Callable[[Path, Path], None]  # hears of a file that is imported, and of the one that asked for it
_listeners: list[Listener] = []
_import, _import_module = builtins.__import__, importlib.import_module


@contextmanager
def watch_imports(code: Code) -> Iterator[None]:
    """Adds to the code the files that it imports meanwhile, apart from installed libraries."""
    imports: dict[tuple[Path, Path], None] = {}
    with _listening(lambda file, importer: imports.setdefault((file, importer))):
        yield
    for file, importer in imports:
        # Libraries import files of their own making, which differ from one process to the next.
        if importer in code.sources and file not in code.sources and _is_users(file, code):
            code.add(_module_name(file) or f"{BY_PATH}{len(code.files)}>", file, [code.root, *search_path()])


@contextmanager
def only_hashed_imports(code: Code) -> Iterator[None]:
    """Fails a run whose model runs a file of the user's that its hash does not cover."""
    hashed = dict(code.sources)
    from_disk = {file for name, file in code.files.items() if name.startswith(BY_PATH)}
    faults: list[str] = []

    @cache  # an import in `forward` comes with every batch
    def check(file: Path, importer: Path) -> None:
        if importer in hashed and file not in hashed and _is_users(file, code):
            faults.append(
                f"{importer.name} imports {file.name}, which the trial batch did not, so the model's hash lacks it. "
                f"Import it at the top of {importer.name}"
            )
        elif file in from_disk and code_hash(file.read_bytes()) != code_hash(hashed[file]):
            faults.append(f"{file.name} has been edited since the model was hashed. Repeat the command")
        else:
            return
        raise RunFailed(faults[-1])

    with _listening(check):
        yield
    if faults:  # the model has caught the error
        raise RunFailed(faults[0])


def _is_users(file: Path, code: Code) -> bool:
    return file.is_file() and code.takes_in(_module_name(file) or "", file)


def _module_name(file: Path) -> str | None:
    """One that was run by its path is no module."""
    for name, module in list(sys.modules.items()):
        place = _file_of(module)
        if place.endswith(file.name) and Path(place).absolute() == file:
            return name
    return None


def _file_of(module: object) -> str:
    return str(getattr(module, "__dict__", {}).get("__file__"))  # getattr would wake lazy modules


@contextmanager
def _listening(listener: Listener) -> Iterator[None]:
    """Python reports each file that it runs. It reports no import of a loaded module, so those calls are wrapped."""
    _add_audit_hook()
    before = builtins.__import__, importlib.import_module
    builtins.__import__, importlib.import_module = _heard_import, _heard_import_module
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.pop()
        builtins.__import__, importlib.import_module = before


@cache
def _add_audit_hook() -> None:
    """Once, because such a hook cannot be removed."""
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "exec" and _listeners:
        _report(getattr(arguments[0], "co_filename", ""))


def _heard_import(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> ModuleType:
    module = _import(name, globals, locals, fromlist, level)
    full_name = module.__name__ if level else name
    for each in (full_name, *(f"{full_name}.{member}" for member in fromlist or ())):
        _report(_file_of(sys.modules.get(each)))
    return module


def _heard_import_module(name: str, package: str | None = None) -> ModuleType:
    module = _import_module(name, package)
    _report(_file_of(module))
    return module


def _report(filename: str) -> None:
    if not filename.endswith(".py"):
        return
    frame: FrameType | None = sys._getframe(1)
    while frame and _is_import_machinery(frame.f_code.co_filename):
        frame = frame.f_back
    if frame:
        for listener in _listeners:
            listener(Path(filename).absolute(), Path(frame.f_code.co_filename).absolute())


@cache
def _is_import_machinery(filename: str) -> bool:
    folders = STANDARD_LIBRARY, STANDARD_LIBRARY / "importlib"
    return filename.startswith(("<frozen", "<string>")) or filename == __file__ or Path(filename).parent in folders
