"""Functions and objects that exist only in the user's process, as in a notebook.

Each is pickled, for the workers, under a `_target_` that holds a digest of its code and of all that the code
refers to. So results are keyed on the code, and a function that is defined again unchanged keeps its results.
"""

import hashlib
import inspect
import io
import pickle
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

from knockbench.config.sources import code_digest, module_file, search_path
from knockbench.errors import InputError, one_line

PREFIX = "__live__."
_LISTS = ("amplitudes", "sweep", "vary")  # under these keys an array is a list of values, and no object


class Live(NamedTuple):
    """A pickled object."""

    pickled: str  # in hexadecimal
    modules: list[str]  # those that it refers to


OBJECTS: dict[str, Live] = {}  # by `_target_`


def as_config(node: Any, listed: bool = False) -> Any:
    """A study written in Python as one that YAML could hold, in which each object is a `_target_`."""
    if isinstance(node, Mapping):
        return {
            key: _target(child)
            if key == "_target_" and not isinstance(child, str)
            else as_config(child, listed or key in _LISTS)
            for key, child in node.items()
        }
    if isinstance(node, list | tuple | range):
        return [as_config(child, listed) for child in node]
    if isinstance(node, Path):
        return str(node)
    if hasattr(node, "tolist") and (listed or node.ndim == 0):
        return node.tolist()
    return node if isinstance(node, str | int | float | None) else {"_target_": _target(node)}


def unpickled(target: str) -> Any:
    """A new copy of a live object."""
    if target not in OBJECTS:
        name = plain_name(target)
        raise InputError(f"{name} was defined in a notebook or script; run the study from there again")
    return pickle.loads(bytes.fromhex(OBJECTS[target].pickled))


def plain_name(target: str) -> str:
    """The name of the function or class behind any `_target_`."""
    return target.rpartition(".")[2]


def _target(thing: Any) -> str:
    import cloudpickle

    inner = getattr(thing, "func", thing)  # that of a partial
    named = inner if hasattr(inner, "__name__") else type(inner)
    home = sys.modules.get(getattr(named, "__module__", ""))
    file = getattr(home, "__file__", None)
    importable = bool(home and file and module_file(home.__name__, search_path([])) == Path(file))
    if home and importable and getattr(home, named.__name__, None) is thing:
        return f"{home.__name__}.{named.__name__}"
    packaged = home is not None and home.__name__.startswith("knockbench.")
    try:
        with _by_value(None if importable or packaged else home):
            digest, modules = _fingerprint(thing)
            pickled = cloudpickle.dumps(thing)
    except Exception as error:
        raise InputError(f"cannot send {named.__name__} to the workers: {one_line(error)}") from None
    target = f"{PREFIX}{digest}.{named.__name__.strip('<>')}"
    OBJECTS[target] = Live(pickled.hex(), modules)
    return target


@contextmanager
def _by_value(module: ModuleType | None) -> Iterator[None]:
    """Have a module's functions pickled with their code, since no worker could import it."""
    import cloudpickle

    if module:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        if module:
            cloudpickle.unregister_pickle_by_value(module)


def _fingerprint(thing: Any) -> tuple[str, list[str]]:
    """The digest of a pickle without what differs between sessions, and the modules that it refers to."""
    import cloudpickle

    modules = {"__main__"}

    class Pickler(cloudpickle.Pickler):
        def persistent_id(self, part: Any) -> bytes | None:
            if inspect.ismodule(part):
                modules.add(part.__name__)
            elif callable(part):
                modules.add(str(getattr(part, "__module__", "__main__")))
            if isinstance(part, CodeType):  # whose file is the notebook's cell
                return code_digest(part).encode()
            if type(part) in (set, frozenset) and all(isinstance(each, str) for each in part):
                return repr(sorted(part)).encode()
            if type(part) is dict and "__package__" in part:  # where a script lies
                return repr(sorted(part)).encode()
            return part.encode(errors="replace") if type(part) is str else None

        def reducer_override(self, part: Any) -> Any:
            reduced = super().reducer_override(part)
            if isinstance(part, type) and isinstance(reduced, tuple):  # its fifth argument is a random id
                return (reduced[0], reduced[1][:4], *reduced[2:])
            return reduced

    file = io.BytesIO()
    Pickler(file).dump(thing)
    return hashlib.sha256(file.getvalue()).hexdigest()[:16], sorted(modules)
