"""Noting, inside a worker, the modules, files and packages that its results may depend on.

It listens to Python's audit events (PEP 578) and reads the names of the loaded modules. It does not ask who
used what: all that the process has loaded or read so far counts for each result. `running.families` keeps
unrelated code in separate workers.
"""

import math
import os
import re
import shlex
import shutil
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

from knockbench.config.names import modules_of
from knockbench.config.sources import LIBRARIES, is_installed, module_file
from knockbench.config.targets import strings, targets
from knockbench.study.store import provenance, versions
from knockbench.study.store.provenance import FILE, IMPORT, KEPT, MODULE, PACKAGE, PACKAGED, Source

_SYSTEM = (
    *("/proc/", "/sys/", "/dev/", "/etc/", "/usr/share/", "/System/"),
    *("/lib/", "/lib64/", "/sbin/", "/usr/lib/", "/usr/lib64/", "/usr/sbin/"),
    os.path.join(sys.base_prefix, "lib", "lib"),  # conda's shared libraries, such as libopenblas
)
_SYSTEM_PROGRAMS = ("/bin/", "/usr/bin/")  # such as sh and uname, which differ between a cluster's nodes
_CLOCK_TICK = 0.02  # seconds by which a file's time may lag the clock
_R_SCRIPT = re.compile(r"""["']([^"'\n]+\.[Rr])["']""")  # as in source("helpers.R")
_R_SESSION = "knockbench.methods.rivals.r_session"
# The place of the command among the arguments of each event that starts a program.
_COMMAND_AT = {"subprocess.Popen": 1, "os.system": 0, "os.posix_spawn": 1, "os.spawn": 2}
_EVENTS = {"open", "exec", "import", "ctypes.dlopen", "sqlite3.connect", *_COMMAND_AT}

Inputs = set[tuple[Source, str]]


class Tracer:
    """What this process has loaded and read. Paths are absolute."""

    def __init__(self) -> None:
        self.path, self.folder = list(sys.path), os.getcwd()
        self.packaged: Inputs = set()
        self.read: dict[str, set[str]] = defaultdict(set)  # the digests that each other file had when read
        self.relative: set[str] = set()  # those that were named from the working folder
        self.code: dict[str, set[str]] = {}  # those that were run as Python, with the words in each
        self.outputs: set[str] = set()  # files that plugins make, which are no inputs even if they read them
        self.writable: set[str] = set()  # opened to read and write: inputs for as long as they do not change
        self.unchecked: set[str] = set()  # newly read, and outputs if they are gone by the end of the task
        self.in_keys: set[str] = set()  # files whose content is in the cells' keys already
        self.imports: set[str] = set()  # top-level names, whether or not they were found
        self.named: dict[str, None] = {}  # the modules behind the `_target_`s, in order
        self.own_r = False  # whether a plugin runs R by itself, so that any R package may be in use
        self.started = time.time()
        self._thread = threading.local()
        self._texts: dict[Any, str] = {}  # provenances, until something new is noted

    def install(self) -> None:
        """Start to trace."""
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] == "knockbench" and module.__file__:
                self._note_read(module.__file__)
        sys.addaudithook(self._audit)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Ignore what this thread reads meanwhile."""
        self._thread.paused = True
        try:
            yield
        finally:
            self._thread.paused = False

    def expect(self, parts: list[dict[str, Any]], listed: Collection[str]) -> None:
        """Note the settings of a method and of scenarios' parts, and the files whose digests are in keys."""
        self.started = math.inf  # no file is a task's output yet
        self.named |= dict.fromkeys(module for target in targets(parts) for module in modules_of(target))
        with self.paused():
            for text in strings(parts):  # compiled readers open their files unseen
                if text in listed:
                    self.in_keys.add(text)
                else:
                    self._note_read(text)
                    self._note_r_scripts(text, "")
        self.begin()
        self._texts.clear()

    def begin(self) -> None:
        """Note that a task starts."""
        self.started = time.time()

    def provenance(self, kept: Collection[str]) -> str:
        """All that has been used so far, for a result that holds the method's outputs named in `kept`."""
        with self.paused():
            gone = {path for path in self.unchecked if not os.path.isfile(path)}
            changed = {path for path in self.writable if self.read[path] != {provenance.recent_digest(path)}}
            self._add(self.outputs, gone | changed)
            self.unchecked, self.writable = set(), self.writable - changed
            in_r = sys.modules[_R_SESSION].loaded_versions() if _R_SESSION in sys.modules else {}
            key = (len(sys.modules), *kept, *in_r.items())
            if key not in self._texts:
                inputs = self.packaged | self._files() | self._imports() | self._packages(in_r)
                self._texts[key] = provenance.as_text(inputs | {(Source(KEPT, name), KEPT) for name in kept})
            return self._texts[key]

    def _files(self) -> Inputs:
        """The user's modules, by name where an import would find them, and the other files by path."""
        modules = {path: name for path in self.code if (name := self._module_name(path))}
        homes = {name: os.path.dirname(path) for path, name in modules.items()}
        anchor = next((name for name in [*self.named, *homes] if name in homes), "")
        inputs = set()
        for path in (self.read.keys() - self.outputs - self.in_keys) | self.code.keys():
            if path in modules:
                source = Source(MODULE, modules[path])
            elif path in self.relative:
                source = Source(FILE, _relative(path, self.folder))
            elif anchor:
                source = Source(FILE, path, anchor, _relative(path, homes[anchor]))
            else:
                source = Source(FILE, path)
            inputs |= {(source, state) for state in self.read[path]}
        for name in self.named.keys() - homes.keys():  # a `_target_` in an installed package
            if (file := module_file(name, self.path)) and is_installed(file):
                inputs.add((Source(MODULE, name), provenance.recent_digest(file)))
        return inputs

    def _module_name(self, path: str) -> str | None:
        file = Path(path)
        last = file.parent.name if file.stem == "__init__" else file.stem
        names = (name for name in list(sys.modules) if name.rpartition(".")[2] == last)
        return next((name for name in names if module_file(name, self.path) == file), None)

    def _imports(self) -> Inputs:
        """Where the user's imports lead, since a plugin may go another way when a package is absent."""
        mentioned = self._top_names() & set().union(*self.code.values())
        return {(Source(IMPORT, name), provenance.import_state(name, self.path)) for name in mentioned}

    def _packages(self, in_r: dict[str, str]) -> Inputs:
        tops = self._top_names()
        found = {"python": versions.PYTHON} | versions.of_modules({"knockbench", *tops})
        found |= versions.named_for_r(in_r)
        if self.own_r or "rpy2" in tops:
            found = versions.of_r_in_worker() | found
        return {(Source(PACKAGE, name), version) for name, version in found.items()}

    def _top_names(self) -> set[str]:
        """Without those that Python loads for every program, such as _distutils_hack."""
        names = {name.partition(".")[0] for name in list(sys.modules)} | self.imports
        return {name for name in names - sys.stdlib_module_names - {"knockbench"} if name[:1] != "_"}

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _EVENTS or getattr(self._thread, "paused", False):
            return
        with self.paused():
            if event in _COMMAND_AT:
                folder = arguments[2] if event == "subprocess.Popen" else None
                self._note_program(command_words(arguments[_COMMAND_AT[event]]), os.fsdecode(folder or ""))
            elif event == "exec":
                self._note_code(getattr(arguments[0], "co_filename", ""))
            elif event == "import":
                self._add(self.imports, {arguments[0].partition(".")[0]})
                self._note_read(arguments[1] or "")  # the file of a compiled module
            elif isinstance(arguments[0], str | bytes | os.PathLike):
                flags = {"ctypes.dlopen": os.O_RDONLY, "sqlite3.connect": os.O_RDWR}.get(event, arguments[-1])
                self._note_open(os.fsdecode(arguments[0]), flags)

    def _note_open(self, given: str, flags: int) -> None:
        if f"{os.sep}__pycache__{os.sep}" in given or given.endswith((".nbi", ".nbc")):  # numba's too
            if given.endswith(".pyc") and not (is_installed(given) or _packaged_name(given)):
                # Bytecode misses an edit of equal length within one second. Python now compiles the source.
                raise PermissionError(f"a worker does not use the cached bytecode {given}")
            return
        path = os.path.abspath(given)
        if not flags & (os.O_WRONLY | os.O_RDWR):
            self._note_read(given)
        elif flags & (os.O_WRONLY | os.O_TRUNC) or not os.path.isfile(path):
            self.outputs.add(path)
            if path in self.read:
                self._texts.clear()
        else:
            self._note_read(given)
            self.writable |= {path} & self.read.keys()

    def _note_code(self, file: str) -> None:
        if file.endswith(".py"):
            self._note_read(file)
            if (path := os.path.abspath(file)) in self.read and os.path.isfile(path):
                self.code[path] = set(re.findall(r"\w+", Path(path).read_text("utf-8", "replace")))
                self._texts.clear()

    def _note_program(self, words: list[str], folder: str) -> None:
        """The program, and any file among its arguments, such as a script."""
        in_r = any(Path(word).stem in ("R", "Rscript") for word in words)
        if in_r and not any(map(_packaged_name, words)):
            self.own_r = True
            self._texts.clear()
        files = {os.path.join(folder, word) for word in words}
        if words and (program := shutil.which(words[0])) and not program.startswith(_SYSTEM_PROGRAMS):
            files.add(program)
        for file in files - {sys.executable}:
            if not (in_r and Path(file).stem in ("R", "Rscript")):  # R counts by its version
                self._note_read(file)

    def _note_read(self, given: str) -> None:
        if not os.path.isfile(given) or (path := os.path.abspath(given)) in self.outputs:
            return
        if name := _packaged_name(path):
            state = provenance.packaged_digest(name, Path(path).read_bytes())
            self._add(self.packaged, {(Source(PACKAGED, name), state)})
        elif is_installed(path) or path.startswith(_SYSTEM):  # a package's data count by its version
            self._add(self.imports, {top for part, top in pairwise(Path(path).parts) if part in LIBRARIES})
        elif path not in self.read and self._is_fresh(path):
            self.outputs.add(path)
        else:
            is_new = path not in self.read
            self._add(self.read[path], {provenance.recent_digest(path)})
            self._add(self.relative, set() if os.path.isabs(given) else {path})
            self.unchecked.add(path)
            if is_new and path.lower().endswith(".r"):
                self._note_r_scripts(Path(path).read_text("utf-8", "replace"), os.path.dirname(path))

    def _note_r_scripts(self, code: str, folder: str) -> None:
        """R opens its files unseen, so every script that some R code names counts."""
        for name in _R_SCRIPT.findall(code):
            self._note_read(name if os.path.isfile(name) else os.path.join(folder, name))

    def _is_fresh(self, path: str) -> bool:
        """Whether a file seems to be the work of a program, or of compiled code, that this task ran."""
        written_now = self.started - _CLOCK_TICK < os.path.getmtime(path) < time.time() + _CLOCK_TICK
        return written_now and not path.endswith(".py")

    def _add(self, known: set[Any], new: set[Any]) -> None:
        if not new <= known:
            known |= new
            self._texts.clear()


def command_words(command: Any) -> list[str]:
    """The words of a command, its program first. Windows and shells give a whole line as one string."""
    whole = isinstance(command, str | bytes | os.PathLike)
    given = [os.fsdecode(part) for part in ([command] if whole else command)]
    words = []
    for part in given:
        try:
            split = shlex.split(part, posix=False)  # which leaves backslashes alone
        except ValueError:
            split = part.split()
        words += [part] if os.path.isfile(part) else [word.strip("\"';") for word in split]
    return words + [word.partition("=")[2] for word in words if "=" in word]  # as in --file=fit.R


def _packaged_name(path: str) -> str | None:
    """A file's path within knockbench, if it is one of knockbench's own."""
    for start, folder in provenance.packaged_folders().items():
        if path.startswith(f"{folder}{os.sep}"):
            return start + Path(path).relative_to(folder).as_posix()
    return None


def _relative(path: str, folder: str) -> str:
    """On Windows, no relative path leads to another drive."""
    return os.path.relpath(path, folder) if Path(path).drive == Path(folder).drive else path
