"""One R process for each Python process, which runs requests in turn, and ends when its input closes."""

import os
import shutil
import subprocess
import warnings
from collections.abc import Mapping
from functools import cache
from numbers import Real
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any

import numpy as np

from knockbench.arrays import FloatArray
from knockbench.errors import InputError, NotApplicable

_DONE = b"knockbench: done"  # serve.R prints this after each request; other output is the user's
_SERVER = Path(__file__).with_name("serve.R")
_TURN = Lock()
_LOADED: dict[str, str] = {}


class RWarning(UserWarning):
    """A warning that R gave."""


def ask(request: Mapping[str, Any], arrays: Mapping[str, FloatArray]) -> dict[str, FloatArray]:
    """Hand serve.R a request with its vectors and matrices, and return the vectors that it gives back.

    Each distinct warning of R's is repeated as an `RWarning`. An error has R's traceback as its note.
    """
    with _TURN, TemporaryDirectory() as name:
        folder = Path(name)
        for key, array in arrays.items():
            np.asarray(array, dtype=float).ravel(order="F").tofile(folder / f"{key}.in")
        (folder / "request.R").write_text(as_r(request), encoding="utf-8")
        _exchange(folder)

        def note(name: str) -> str:
            return (folder / name).read_text(encoding="utf-8", errors="replace").strip()

        _LOADED.update(_versions(note("versions")))
        for message in note("warnings").splitlines():
            warnings.warn(f"in R: {message}", RWarning, stacklevel=2)
        if (folder / "skipped").exists():
            raise NotApplicable(note("skipped"))
        if (folder / "failed").exists():
            error = RuntimeError(f"in R: {note('failed')}")
            if calls := note("traceback").splitlines():
                error.add_note(f"R traceback: {' > '.join(calls)}")
            raise error
        return {path.stem: np.fromfile(path) for path in folder.glob("*.out")}


def loaded_versions() -> dict[str, str]:
    """The versions of "R" and of the packages that this process's R has loaded. Empty if it never ran."""
    return dict(_LOADED)


def installed_versions() -> dict[str, str]:
    """The versions of "R" and of every package that a new R would load now. Empty without R."""
    if (program := shutil.which("Rscript")) is None:
        return {}
    done = subprocess.run([program, str(_SERVER), "--installed"], capture_output=True, check=False)
    return _versions(done.stdout.decode(errors="replace"))


def _versions(text: str) -> dict[str, str]:
    """From serve.R's lines of a name, a tab and a version. A user's .Rprofile may print other lines."""
    return dict(line.split("\t", 1) for line in text.splitlines() if "\t" in line)


def as_r(value: Any) -> str:
    """R code for a setting: a mapping becomes a list, and a list of plain values a vector."""
    if value is None:
        return "NULL"
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, Real):
        return repr(float(value)).replace("inf", "Inf").replace("nan", "NaN")
    if isinstance(value, str):  # by its code points, so that no character needs escaping in any locale
        return f"intToUtf8(as.integer({as_r([ord(character) for character in value])}))"
    if isinstance(value, Mapping):
        return f"setNames(list({_items(value.values())}), {as_r([str(key) for key in value])})"
    if isinstance(value, list | tuple):
        is_nested = any(isinstance(each, list | tuple | Mapping | None) for each in value)
        return f"{'list' if is_nested else 'c'}({_items(value)})"
    raise InputError(f"R can be given numbers, text, lists and mappings, not {type(value).__name__}")


def _items(values: Any) -> str:
    return ",\n".join(map(as_r, values))


def _exchange(folder: Path) -> None:
    """Have R run the request in `folder`. If R ends or we are interrupted, the next gets a new process."""
    process = _process(os.getpid())
    assert process.stdin is not None and process.stdout is not None
    try:
        process.stdin.write(os.fsencode(folder) + b"\n")
        process.stdin.flush()
        if not any(line.rstrip().endswith(_DONE) for line in process.stdout):
            raise RuntimeError(f"R ended with status {process.wait()}")
    except BaseException:
        _process.cache_clear()
        process.kill()
        process.wait()
        raise


@cache
def _process(owner: int) -> "subprocess.Popen[bytes]":
    """The R of the process whose id is `owner`, so that a forked child does not share its parent's."""
    program = shutil.which("Rscript")
    if program is None:
        raise NotApplicable("needs R, but Rscript is not on the PATH: conda install -c conda-forge r-base")
    return subprocess.Popen([program, str(_SERVER)], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
