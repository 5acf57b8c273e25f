"""What can be told from Python files without running them."""

import ast
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

from absa_bench.hashing import digest

PACKAGE = Path(__file__).parent.parent
STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))


@cache
def code_hash(source: bytes) -> str:
    """The same whatever the comments, docstrings and layout."""
    return digest(_plain_tree(ast.parse(source)))


def _plain_tree(node: object) -> object:
    """Unlike `ast.dump`, it leaves out the empty fields that versions of Python add."""
    if isinstance(node, list):
        return [_plain_tree(each) for each in node if not _is_docstring(each)]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.AST):
        fields = {name: _plain_tree(value) for name, value in ast.iter_fields(node)}
        return [type(node).__name__, {name: value for name, value in fields.items() if value not in (None, [])}]
    return node


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)


def imported_names(source: bytes, file: Path, module: str) -> Iterator[str]:
    """Every name that might be a module."""
    package = module if file.stem == "__init__" else module.rpartition(".")[0]
    for node in ast.walk(ast.parse(source, str(file))):
        match node:
            case ast.Import():
                yield from (alias.name for alias in node.names)
            case ast.ImportFrom():
                base = resolve_name("." * node.level + (node.module or ""), package)
                yield from (base, *(f"{base}.{alias.name}" for alias in node.names))
            case ast.Call(func=ast.Attribute(attr="import_module") | ast.Name(id="import_module"), args=[first]):
                if isinstance(first, ast.Constant) and isinstance(first.value, str):
                    yield first.value


def module_file(root: Path, module: str) -> Path | None:
    if not all(part.isidentifier() for part in module.split(".")):
        return None
    path = root.joinpath(*module.split("."))
    return next((file for file in (path / "__init__.py", path.with_suffix(".py")) if file.is_file()), None)


def search_path() -> list[Path]:
    return [Path(entry).absolute() for entry in sys.path]


def is_installed(file: Path) -> bool:
    """Whether it belongs to Python, to this package or to a library that an installer put in place."""
    libraries = [STANDARD_LIBRARY, PACKAGE, *filter(_holds_libraries, search_path())]
    return any(file.is_relative_to(folder) for folder in libraries)


@cache
def _holds_libraries(folder: Path) -> bool:
    return folder.name in ("site-packages", "dist-packages") or any(folder.glob("*.dist-info"))
