"""A user's `module:Class`: its source files, read once, so that what is hashed is just what runs, on any machine."""

import ast
import sys
import traceback
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from importlib.abc import SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import decode_source, resolve_name, spec_from_loader
from pathlib import Path
from types import ModuleType

from absa_bench.errors import BenchError
from absa_bench.hashing import digest


def is_own(name: str) -> bool:
    return ":" in name


def target_name(given: str) -> str:
    """What results call it: `mine:Mine`, also for `some/folder/mine.py:Mine`."""
    module, _, class_name = given.rpartition(":")
    return f"{Path(module).stem}:{class_name}" if module.endswith(".py") else given


@dataclass(frozen=True)
class Code(SourceLoader):
    """The model's module, and every module beside it that it imports. It is their importer too."""

    target: str
    root: Path
    files: dict[str, Path]  # by module
    sources: dict[Path, bytes]

    @property
    def digest(self) -> str:
        return digest({name: decode_source(self.sources[file]) for name, file in self.files.items()})

    @property
    def class_name(self) -> str:
        return self.target.partition(":")[2]

    def load(self) -> ModuleType:
        """The model's module, imported afresh. Python's own cache could still hold an earlier edit."""
        sys.meta_path[:] = [self, *(finder for finder in sys.meta_path if not isinstance(finder, Code))]
        if str(self.root) not in sys.path:
            sys.path.append(str(self.root))
        for name in self.files:
            sys.modules.pop(name, None)
        return import_module(self.target.partition(":")[0])

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return spec_from_loader(name, self) if name in self.files else None

    def get_filename(self, fullname: str) -> str:
        return str(self.files[fullname])

    def get_data(self, path: str) -> bytes:
        return self.sources[Path(path)]

    def explain(self, error: BaseException) -> str:
        """The traceback, from the first line of the user's."""
        report = traceback.TracebackException.from_exception(error)
        own = [index for index, frame in enumerate(report.stack) if Path(frame.filename) in self.sources]
        del report.stack[: min(own, default=0)]
        return "".join(report.format()).rstrip()


def read_code(given: str, home: Path | None = None) -> Code:
    """Runs none of it."""
    target, place = target_name(given), given.rpartition(":")[0]
    module, _, class_name = target.partition(":")
    if module == "__main__" or not all(part.isidentifier() for part in (*module.split("."), class_name)):
        raise BenchError(f"Cannot use '{given}' as a model. Save the class in a file, and write mine:Mine for mine.py.")
    is_file = place.endswith(".py")
    home = Path(place).expanduser().absolute().parent if is_file else home or Path.cwd()
    roots = [home] if is_file else [home, *(Path(entry).absolute() for entry in sys.path)]
    if (root := next((root for root in roots if _file(root, module)), None)) is None:
        raise BenchError(f"Cannot find the model {given}: there is no {module.replace('.', '/')}.py in {home}.")

    code, waiting = Code(target, root, {}, {}), [module]
    while waiting:
        name = waiting.pop()
        # An installed model lies among libraries, of which only its own package is part of it.
        is_near = root == home or name.partition(".")[0] == module.partition(".")[0]
        if name in code.files or not is_near or not (file := _file(root, name)):
            continue
        try:
            code.files[name], code.sources[file] = file, file.read_bytes()
            waiting += _imports(code.sources[file], file, name)
        except (OSError, SyntaxError, ImportError, ValueError) as error:
            cause = "".join(traceback.format_exception_only(error)).rstrip()
            raise BenchError(f"Cannot read the model {given}:\n{cause}") from None
        while name := name.rpartition(".")[0]:
            if _file(root, name):
                waiting.append(name)
            else:  # a plain folder
                code.files[name] = root.joinpath(*name.split("."), "__init__.py")
                code.sources[code.files[name]] = b""
    return code


def current_digest(target: str) -> str | None:
    """None if its files are not at hand."""
    with suppress(BenchError):
        return read_code(target).digest
    return None


def _file(root: Path, module: str) -> Path | None:
    path = root.joinpath(*module.split("."))
    return next((file for file in (path / "__init__.py", path.with_suffix(".py")) if file.is_file()), None)


def _imports(source: bytes, file: Path, module: str) -> Iterator[str]:
    """Every name that might be a module."""
    package = module if file.stem == "__init__" else module.rpartition(".")[0]
    for node in ast.walk(ast.parse(source, str(file))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))
