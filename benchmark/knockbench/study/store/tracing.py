"""Noting, inside a worker, which modules, files and packages each plugin uses.

A worker serves many methods, and Python loads a module only once. So it is not enough to list what is loaded:
every import, also of a module that is there already, is noted as an edge from the importer. A file counts for
the modules that are reading it, since any of them may keep what it read. The provenance of a result is then
all that can be reached from its `_target_`s. An installed package counts as one node, by its version.
"""

import builtins
import importlib
import os
import re
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from importlib.machinery import SourceFileLoader
from itertools import accumulate, pairwise
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

import knockbench
from knockbench.config.names import modules_of
from knockbench.config.sources import LIBRARIES, is_installed, module_file
from knockbench.config.targets import strings, targets
from knockbench.study.store import provenance
from knockbench.study.store.provenance import ABSENT, FILE, MODULE, PACKAGE, PACKAGED, Source

_EVERY_RESULT = "knockbench.study.running.tasks"
# These call every plugin, and keep nothing that one of them reads.
_HARNESS = re.compile(r"knockbench($|\.(study|config|contract)\.|\.simulate\.data$|\.methods\.interface$)")
_SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/lib/", "/usr/share/")
_CACHES = (".pyc", ".nbi", ".nbc")  # Python's and numba's
_CLOCK_TICK = 0.02  # seconds by which a file's time may lag the clock


class Tracer:
    """The imports and reads of this process."""

    def __init__(self) -> None:
        self.path, self.folder = list(sys.path), os.getcwd()
        self.uses: dict[str, set[str]] = defaultdict(set)  # by module, or by package
        self.inputs: dict[str, set[tuple[Source, str]]] = defaultdict(set)
        # The user's modules, with the file of each that is on the path.
        self.own: dict[str, str | None] = {"__main__": None}
        self.loaded: set[str] = set()
        self.seen: dict[str, set[Source]] = defaultdict(set)  # by the path of a file that was read
        self.outputs: set[str] = set()  # files that plugins make, which are no inputs even if they read them
        self.newly_read: list[str] = []
        self.started, self.method = time.time(), _EVERY_RESULT
        self.known: dict[str, str] = {}  # provenances, until the graph grows

    def install(self) -> None:
        """Start to trace."""
        plain_import, plain_import_module = builtins.__import__, importlib.import_module
        plain_get_code = SourceFileLoader.get_code

        def traced_import(
            name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
        ) -> Any:
            importer = (globals or sys._getframe(1).f_globals).get("__name__") or _EVERY_RESULT
            if importer == "knockbench.config.targets":  # it fetches the adapter that one method needs
                importer = self.method
            try:
                module = plain_import(name, globals, locals, fromlist, level)
            except ModuleNotFoundError as error:  # a plugin may go another way without a package
                if self._is_own(importer) and error.name and "." not in error.name:
                    self._add(self.inputs[importer], {(Source(MODULE, error.name), ABSENT)})
                raise
            if self._is_own(importer) or importer == self.method:
                full = module.__name__ if level else name
                members = [f"{full}.{each}" for each in fromlist or () if f"{full}.{each}" in sys.modules]
                self._link([importer], [full, *members])
            elif not level and self._node(importer):
                self._add(self.uses[self._node(importer)], {self._node(name)})
            return module

        def traced_import_module(name: str, package: str | None = None) -> Any:
            module = plain_import_module(name, package)
            self._link(self._callers()[:1], [module.__name__])
            return module

        def traced_get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            self.loaded.add(os.path.abspath(loader.path))
            if name.startswith("knockbench."):
                self._add(self.inputs[name], self._packaged(loader.path))
            elif not is_installed(loader.path):
                return self._load_own(loader, name)
            return plain_get_code(loader, name)

        provenance.packaged_folders()
        builtins.__import__ = traced_import  # type: ignore[assignment]
        importlib.import_module = vars(knockbench)["import_module"] = traced_import_module
        SourceFileLoader.get_code = traced_get_code  # type: ignore[assignment, method-assign]
        sys.addaudithook(self._audit)

    def begin(self, settings: dict[str, Any]) -> None:
        """Note that a task starts, for the method with these settings."""
        self.started, self.method = time.time(), repr(settings)

    def provenance(self, parts: list[dict[str, Any]]) -> str:
        """All that the task's method and the scenario's parts, with these settings, have used so far."""
        key = repr(parts)
        while self.newly_read:
            if not os.path.isfile(path := self.newly_read.pop()):
                self._add(self.outputs, {path})
        if key not in self.known:
            modules = [module for target in targets(parts) for module in modules_of(target)]
            self.uses[key] |= {_EVERY_RESULT, self.method}
            self._link([key], modules)
            anchor = next((module for module in modules if self.own.get(module)), "")
            for text in strings(parts):  # compiled readers open their files unseen
                self._read(text, [key], anchor)
            named = [module for module in modules if not self._is_own(module) and self._node(module)]
            files = {module: module_file(module, self.path) for module in named}
            inputs = {
                (Source(MODULE, name), provenance.recent_digest(file)) for name, file in files.items() if file
            }
            self.known[key] = provenance.as_text(inputs | self._reached(key))
        return self.known[key]

    def _reached(self, root: str) -> set[tuple[Source, str]]:
        reached, waiting = set(), [root]
        while waiting:
            if (node := waiting.pop()) not in reached:
                reached.add(node)
                waiting += self.uses.get(node, ())
        inputs = {(Source(PACKAGE, "python"), provenance.PYTHON), *provenance.versions("knockbench")}
        for node in reached:
            inputs |= self.inputs.get(node, set()) | (
                set() if self._is_own(node) else provenance.versions(node)
            )
        made = {source for path in self.outputs for source in self.seen.get(path, ())}
        return {(source, state) for source, state in inputs if source not in made}

    def _load_own(self, loader: SourceFileLoader, name: str) -> CodeType:
        """Compile the very bytes that are noted: cached bytecode can miss an edit."""
        content, callers = loader.get_data(loader.path), self._callers()
        on_path = module_file(name, self.path) == Path(loader.path)
        self.own[name] = loader.path if on_path else None
        source = Source(MODULE, name) if on_path else self._file(loader.path, self._anchor(callers))
        self._add(self.inputs[name], {(source, provenance.content_digest(content))})
        self._link(callers, [name])
        return loader.source_to_code(content, loader.path)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            path = os.fsdecode(arguments[0])
            if path.endswith(_CACHES) or sys._getframe(1).f_globals.get("__name__") in _READERS:
                return
            if arguments[2] & (os.O_WRONLY | os.O_RDWR):
                self._wrote(os.path.abspath(path))
            else:
                self._read(path, self._callers())
        elif event == "subprocess.Popen":  # a script among the arguments, such as one of R's
            words = [os.fsdecode(word) for word in arguments[1]]
            for word in {*words, *" ".join(words).split()} - {sys.executable}:  # a shell's line is one word
                self._read(word, self._callers())

    def _wrote(self, path: str) -> None:
        if path in self.seen:
            self._add(self.outputs, {path})
        self.outputs.add(path)

    def _read(self, given: str, readers: list[str], anchor: str = "") -> None:
        path = os.path.abspath(given) if os.path.isfile(given) else ""
        if not path or path in self.loaded or path in self.outputs:
            return
        inputs = self._packaged(path)
        if not inputs and (is_installed(path) or path.startswith(_SYSTEM)):  # these count by their version
            self._link(readers, [after for part, after in pairwise(Path(path).parts) if part in LIBRARIES])
        elif not inputs and path not in self.seen and self._is_fresh(path):
            self.outputs.add(path)  # of a program that the plugin ran
        elif not inputs:
            source = self._file(given, anchor or self._anchor(readers))
            inputs = {(source, provenance.recent_digest(path))}
            self.seen[path].add(source)
            self.newly_read.append(path)
        for reader in readers or [_EVERY_RESULT]:
            self._add(self.inputs[reader], inputs)

    def _is_fresh(self, path: str) -> bool:
        return self.started - _CLOCK_TICK < os.path.getmtime(path) < time.time() + _CLOCK_TICK

    def _packaged(self, path: str) -> set[tuple[Source, str]]:
        """The input that one of knockbench's own files is. An __init__.py holds only a table of names."""
        for start, folder in provenance.packaged_folders().items():
            if path.startswith(f"{folder}{os.sep}") and not path.endswith("__init__.py"):
                name = start + Path(path).relative_to(folder).as_posix()
                with open(path, "rb") as file:
                    return {(Source(PACKAGED, name), provenance.packaged_digest(name, file.read()))}
        return set()

    def _file(self, given: str, anchor: str) -> Source:
        path, home = os.path.abspath(given), self.own.get(anchor)
        if not os.path.isabs(given):
            return Source(FILE, os.path.relpath(path, self.folder))
        return (
            Source(FILE, path, anchor, os.path.relpath(path, os.path.dirname(home)))
            if home
            else Source(FILE, path)
        )

    def _anchor(self, modules: list[str]) -> str:
        """The nearest of the user's modules on the stack that can be found by its name."""
        return next((name for name in [*modules, *(name for name, _ in _stack())] if self.own.get(name)), "")

    def _callers(self) -> list[str]:
        """Our modules on the stack, innermost first, up to one of the user's or one being imported."""
        found = []
        for name, frame in _stack():
            if self._is_own(name) and not _HARNESS.match(name):
                found.append(name)
                if name in self.own or frame.f_code.co_name == "<module>":
                    break
        return found

    def _is_own(self, module: str) -> bool:
        return module in self.own or module.partition(".")[0] == "knockbench"

    def _node(self, module: str) -> str:
        """A module's place in the graph. The standard library has none."""
        top = module.partition(".")[0]
        return module if self._is_own(module) else "" if top in sys.stdlib_module_names else top

    def _link(self, importers: Iterable[str], modules: list[str]) -> None:
        parents = (each for module in modules for each in accumulate(module.split("."), "{}.{}".format))
        nodes = {self._node(module) for module in parents}
        for importer in importers:
            self._add(self.uses[importer], nodes)

    def _add(self, known: set[Any], new: set[Any]) -> None:
        if not new <= known:
            known |= new
            self.known.clear()


_READERS = (__name__, provenance.__name__)


def _stack() -> Iterator[tuple[str, FrameType]]:
    frame: FrameType | None = sys._getframe()
    while frame and (name := frame.f_globals.get("__name__") or "") != "knockbench.study.running.worker":
        yield name, frame
        frame = frame.f_back
