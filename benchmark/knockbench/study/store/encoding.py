"""A method's own output as text for the store. Nothing is pickled, so reading a store runs no code."""

import io
import json
import warnings
from base64 import b64decode, b64encode
from collections.abc import Mapping, Set
from typing import Any

import numpy as np


def encode(value: Any) -> str:
    """The text for numbers, text, arrays, and lists, sets and mappings of them. Others become None."""
    return json.dumps(_plain(value), separators=(",", ":"))


def decode(text: str) -> Any:
    """The inverse of `encode`. A tuple comes back as a list, and a pandas object as an array."""
    return json.loads(text, object_hook=_rebuilt)


def _plain(value: Any) -> Any:
    """A value in JSON's types, in which every object has one key that says what it stands for."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, Mapping):
        return {"mapping": [[_plain(key), _plain(each)] for key, each in value.items()]}
    if isinstance(value, Set):
        return {"set": [_plain(each) for each in value]}
    if isinstance(value, list | tuple | range):
        return [_plain(each) for each in value]
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.dtype.hasobject:
            return _plain(array.tolist())
        file = io.BytesIO()
        np.save(file, array, allow_pickle=False)
        return {"array": b64encode(file.getvalue()).decode()}
    warnings.warn(f"metrics get None for a detail of type {type(value).__name__}", stacklevel=1)
    return None


def _rebuilt(tagged: dict[str, Any]) -> Any:
    ((kind, content),) = tagged.items()
    if kind == "array":
        return np.load(io.BytesIO(b64decode(content)), allow_pickle=False)
    if kind == "set":
        return {_hashable(each) for each in content}
    return {_hashable(key): each for key, each in content}


def _hashable(key: Any) -> Any:
    if isinstance(key, list):
        return tuple(map(_hashable, key))
    return frozenset(key) if isinstance(key, set) else key
