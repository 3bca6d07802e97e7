"""What a result really ran, and whether that is what would run now.

A cell's key holds its settings. Each result also carries a provenance: the modules that its worker had
loaded, the files that it had read and the versions of the packages. A stored result is used again only while
all of those are as they were.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from knockbench.config.sources import code_digest, is_installed, module_file, search_path
from knockbench.study.store import versions

# The kinds of source.
PACKAGED = "packaged"  # a file of knockbench's own
MODULE = "module"  # one of the user's, or the home of a `_target_`
IMPORT = "import"  # a name that the user's code imports
PACKAGE = "package"
FILE = "file"
KEPT = "kept"  # an output of the method that was stored because a metric reads it
UNKNOWN = "unknown"  # the code behind a result of format 1
ABSENT = "absent"


class Source(NamedTuple):
    """Something on which a result depends, named so that it can be found again after the project moves."""

    kind: str
    name: str  # a path within knockbench, a module, a package, or a file's path
    anchor: str = ""  # for a file, a module of the user's ...
    relative: str = ""  # ... and the way from that module's folder to the file


def as_text(inputs: Iterable[tuple[Source, str]]) -> str:
    """The provenance of a result, from each source with its digest or version."""
    return json.dumps(sorted([*source, state] for source, state in inputs), separators=(",", ":"))


def inputs_of(provenance: str) -> list[tuple[Source, str]]:
    """The inverse of `as_text`."""
    return [(Source(*source), state) for *source, state in json.loads(provenance or "[]")]


@cache
def identity(provenance: str) -> int:
    """The number of a provenance in any store. A failure has no provenance, and the number 0."""
    return int.from_bytes(hashlib.sha256(provenance.encode()).digest()[:7]) if provenance else 0


def file_digest(path: str | Path) -> str:
    """A digest of a file's content."""
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except OSError:
        return ABSENT


def recent_digest(path: str | Path) -> str:
    """A file's digest, which is worked out again only when the file has been touched."""
    try:
        status = os.stat(path)
    except OSError:
        return ABSENT
    return _digest(path, status.st_mtime_ns, status.st_ctime_ns, status.st_size)


@lru_cache(maxsize=4096)
def _digest(path: str | Path, *status: int) -> str:
    return file_digest(path)


def content_digest(content: bytes) -> str:
    """What `file_digest` gives for a file with this content."""
    return hashlib.sha256(content).hexdigest()[:32]


@cache
def packaged_digest(name: str, content: bytes) -> str:
    """A digest of one of knockbench's own files, in which comments and docstrings do not count."""
    if name.endswith(".py"):
        return code_digest(compile(content, name, "exec", optimize=2))
    return content_digest(b"\n".join(line for line in content.splitlines() if not line.startswith(b"#")))


@cache
def packaged_folders() -> dict[str, Path]:
    """The folders of knockbench's files, by the start of their names."""
    homes = {"conf/": "knockbench.conf", "scenarios/": "knockbench.scenarios", "": "knockbench"}
    return {start: Path(str(files(package))) for start, package in homes.items()}


def import_state(name: str, path: Sequence[str]) -> str:
    """Whether an import would find an installed package, a file of the user's, or nothing."""
    file = module_file(name, path)
    return ABSENT if file is None else "installed" if is_installed(file) else "own"


def kept_by(provenance: str) -> set[str]:
    """The method's outputs that results of this provenance hold in full."""
    return {source.name for source, _ in inputs_of(provenance) if source.kind == KEPT}


class Snapshot:
    """The state of each source when it is first looked at, so that one study never mixes two versions."""

    def __init__(self, folders: Sequence[str]) -> None:
        self._path = search_path(folders)
        self._states: dict[Source, str] = {}

    def differing(self, provenance: str) -> list[Source]:
        """The sources of a provenance that are not as they were."""
        inputs = inputs_of(provenance)
        self._states |= {source: self._state(source) for source, _ in inputs if source not in self._states}
        return [source for source, state in inputs if self._states[source] != state]

    @cached_property
    def _in_r(self) -> dict[str, str]:
        return versions.of_r()

    def _state(self, source: Source) -> str:
        if source.kind == KEPT:
            return KEPT
        if source.kind == IMPORT:
            return import_state(source.name, self._path)
        if source.kind == PACKAGED:
            start, folder = next(
                each for each in packaged_folders().items() if source.name.startswith(each[0])
            )
            path = folder / source.name.removeprefix(start)
            return packaged_digest(source.name, path.read_bytes()) if path.is_file() else ABSENT
        if source.kind == MODULE:
            file = module_file(source.name, self._path)
            return file_digest(file) if file else ABSENT
        if source.kind == PACKAGE:
            look_up = self._in_r.get if versions.is_of_r(source.name) else versions.of_package
            return look_up(source.name) or ABSENT
        if source.kind == FILE:
            # After a copy of the project, either its own file or the original could be the one that is read.
            anchor = module_file(source.anchor, self._path)
            places = {
                source.name,
                os.path.normpath(anchor.parent / source.relative) if anchor else source.name,
            }
            digests = {file_digest(place) for place in places} - {ABSENT}
            return digests.pop() if len(digests) == 1 else ABSENT
        return ABSENT
