"""A user's own Python files: finding them, and importing them as they are now."""

import ast
import hashlib
import importlib
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.machinery import PathFinder
from importlib.util import cache_from_source, resolve_name
from pathlib import Path
from types import CodeType
from typing import Any

from knockbench.errors import InputError

LIBRARIES = {"site-packages", "dist-packages"}
_STANDARD = sysconfig.get_path("stdlib")


def search_path(folders: Sequence[str]) -> list[str]:
    """Python's path with the config folders and the working folder added.

    The config folders beat all but the standard library, which a user's statistics.py must not displace.
    """
    standard = [entry for entry in sys.path if _standard(Path(entry))]
    return list(dict.fromkeys([*standard, *folders, *map(str, sys.path), str(Path.cwd())]))


@contextmanager
def path_kept() -> Iterator[None]:
    """Put Python's path back afterwards, so that what a plugin adds to it reaches no other study."""
    before = list(sys.path)
    try:
        yield
    finally:
        sys.path[:] = before


def module_file(name: str, path: Sequence[str]) -> Path | None:
    """The source file that importing a module would load, found without importing anything."""
    return dict(_modules(name, path)).get(name)


def code_digest(code: CodeType) -> str:
    """A digest of what compiled code does, whatever its file, its comments and its line numbers."""

    def plain(constant: Any) -> Any:
        if isinstance(constant, CodeType):
            return code_digest(constant)
        return sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant

    names = code.co_names, code.co_varnames, code.co_freevars, code.co_argcount, code.co_kwonlyargcount
    parts = code.co_code, code.co_exceptiontable, code.co_flags, names, [*map(plain, code.co_consts)]
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def is_installed(path: str | Path) -> bool:
    """Whether a file belongs to Python or to an installed package."""
    return bool(LIBRARIES & set(Path(path).parts)) or _standard(Path(path))


def source_files(targets: Sequence[str], folders: Sequence[str]) -> dict[str, Path]:
    """By module name, the file of each `_target_` outside knockbench and the user's files that it imports."""
    found: dict[str, Path] = {}
    waiting = [(target, True) for target in targets]
    while waiting:
        dotted, named = waiting.pop()
        for module, path in _modules(dotted, search_path(folders)):
            if module not in found and (named or not is_installed(path)):
                found[module] = path
                if not is_installed(path):
                    waiting += [(name, False) for name in _imports(module, path)]
    return found


def refresh(targets: Sequence[str], folders: Sequence[str]) -> None:
    """Make the next import of the user's files that `targets` name read them anew."""
    importlib.invalidate_caches()
    for top in {target.partition(".")[0] for target in targets} & sys.stdlib_module_names:
        if PathFinder.find_spec(top, list(folders)):
            raise InputError(f"Python has a module named {top} of its own, so rename your {top}.py")
    for module, path in source_files(targets, folders).items():
        if not is_installed(path):
            sys.path[:] = search_path(folders)
            sys.modules.pop(module, None)
            with suppress(OSError):  # bytecode misses an edit of equal length within the same second
                Path(cache_from_source(str(path))).unlink()


def _standard(path: Path) -> bool:
    return path.is_relative_to(_STANDARD) and not LIBRARIES & set(path.parts)


def _modules(dotted: str, search: Sequence[str]) -> Iterator[tuple[str, Path]]:
    """The modules along a dotted name, found without importing any."""
    top, *rest = dotted.split(".")
    if top in ("", "knockbench", "__main__", "__live__"):
        return
    spec = PathFinder.find_spec(top, list(search))
    if spec is None or spec.origin is None:  # an editable install has its own finder
        others = [finder for finder in sys.meta_path if finder is not PathFinder]
        spec = next(filter(None, (finder.find_spec(top, None) for finder in others)), spec)
    if spec is None:
        return
    if spec.origin and spec.origin.endswith(".py"):
        yield top, Path(spec.origin)
    for depth in range(1, len(rest) + 1):
        for folder in spec.submodule_search_locations or ():
            stem = Path(folder, *rest[:depth])
            for path in (stem / "__init__.py", stem.with_name(f"{stem.name}.py")):
                if path.is_file():
                    yield ".".join([top, *rest[:depth]]), path


def _imports(module: str, path: Path) -> Iterator[str]:
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    for node in ast.walk(ast.parse(path.read_bytes(), str(path))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            home = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{home}.{alias.name}" for alias in node.names)
