"""The files of a user's model, and their importer."""

import sys
import traceback
from dataclasses import dataclass, field
from importlib import import_module
from importlib.abc import SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import decode_source, spec_from_loader
from pathlib import Path
from types import ModuleType

from absa_bench.errors import BenchError
from absa_bench.hashing import digest
from absa_bench.own_model.source import code_hash, imported_names, is_installed, module_file, search_path

BY_PATH = "<file "  # begins the name of a file that the model runs by its path
NEVER_HASHED = ("absa_bench", "__main__")


def is_own(name: str) -> bool:
    return ":" in name


def target_name(given: str) -> str:
    """What results call it: `mine:Mine`, also for `some/folder/mine.py:Mine`."""
    module, _, class_name = given.rpartition(":")
    return f"{Path(module).stem}:{class_name}" if module.endswith(".py") else given


@dataclass(frozen=True)
class Code(SourceLoader):
    """The model's module, and every module that it imports from outside the installed libraries."""

    target: str
    root: Path
    files: dict[str, Path] = field(default_factory=dict)  # by module
    sources: dict[Path, bytes] = field(default_factory=dict)
    text_digest: str = ""  # the hash that version 0.1 stored: of the text of the modules beside the model

    @property
    def digest(self) -> str:
        return digest({name: code_hash(self.sources[file]) for name, file in self.files.items()})

    @property
    def class_name(self) -> str:
        return self.target.partition(":")[2]

    @property
    def folder(self) -> str | None:
        """Where it lies within the working folder, if it does. Unlike `root`, this tells nothing of the machine."""
        root, here = self.root.resolve(), Path.cwd().resolve()
        return root.relative_to(here).as_posix() if root.is_relative_to(here) else None

    def add(self, module: str, file: Path, roots: list[Path]) -> None:
        """With the modules below these roots that it names in its imports, and theirs."""
        waiting = [(module, file)]
        while waiting:
            name, file = waiting.pop()
            if name in self.files:
                continue
            try:
                self.files[name], self.sources[file] = file, file.read_bytes()
                imported = list(imported_names(self.sources[file], file, name))
            except (OSError, SyntaxError, ImportError, ValueError) as error:
                cause = "".join(traceback.format_exception_only(error)).rstrip()
                raise BenchError(f"Cannot read the model {self.target}:\n{cause}") from None
            waiting += [(each, found) for each in imported if (found := self._users_file(each, roots))]
            waiting += self._packages_above(name, file)

    def takes_in(self, module: str, file: Path) -> bool:
        """Whether this module is part of the model, if the model imports it."""
        top = module.partition(".")[0]
        # An installed model lies among libraries, of which only its own package is part of it.
        is_own_package = top == self.target.partition(":")[0].partition(".")[0]
        return is_own_package or (top not in NEVER_HASHED and not is_installed(file))

    def _users_file(self, module: str, roots: list[Path]) -> Path | None:
        for root in roots:
            if file := module_file(root, module):
                return file if self.takes_in(module, file) else None
            if module_file(root, module.partition(".")[0]):  # Python looks no further
                break
        return None

    def _packages_above(self, module: str, file: Path) -> list[tuple[str, Path]]:
        """Those that are plain folders are added at once, as empty packages."""
        packages = []
        folder = file.parent.parent if file.stem == "__init__" else file.parent
        while module := module.rpartition(".")[0]:
            opening = folder / "__init__.py"
            if opening.is_file():
                packages.append((module, opening))
            else:
                self.files[module], self.sources[opening] = opening, b""
            folder = folder.parent
        return packages

    def load(self) -> ModuleType:
        """The model's module, imported afresh. Python's own cache could still hold an earlier edit."""
        earlier = [finder for finder in sys.meta_path if isinstance(finder, Code)]
        sys.meta_path[:] = [self, *(finder for finder in sys.meta_path if not isinstance(finder, Code))]
        if str(self.root) not in sys.path:
            sys.path.append(str(self.root))
        for code in (self, *earlier):
            for name in code.files:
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
        users_frames = [index for index, frame in enumerate(report.stack) if Path(frame.filename) in self.sources]
        del report.stack[: min(users_frames, default=0)]
        report.stack[:] = [frame for frame in report.stack if Path(frame.filename).parent != Path(__file__).parent]
        return "".join(report.format()).rstrip()


def read_code(given: str, home: Path | None = None) -> Code:
    """Runs none of it."""
    target, place = target_name(given), given.rpartition(":")[0]
    module, _, class_name = target.partition(":")
    if module == "__main__" or not all(part.isidentifier() for part in (*module.split("."), class_name)):
        raise BenchError(f"Cannot use '{given}' as a model. Save the class in a file, and write mine:Mine for mine.py.")
    is_file = place.endswith(".py")
    home = Path(place).expanduser().absolute().parent if is_file else home or Path.cwd()
    for root in [home] if is_file else [home, *search_path()]:
        if file := module_file(root, module):
            break
    else:
        raise BenchError(f"Cannot find the model {given}: there is no {module.replace('.', '/')}.py in {home}.")

    beside = Code(target, root)
    beside.add(module, file, [root])
    texts = {name: decode_source(beside.sources[path]) for name, path in beside.files.items()}
    if root != home:
        texts = {name: text for name, text in texts.items() if name.partition(".")[0] == module.partition(".")[0]}
    code = Code(target, root, text_digest=digest(texts))
    code.add(module, file, [root, *search_path()])
    return code
