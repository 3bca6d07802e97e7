"""Compiling hot loops with numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])
# The one private option of numba's that we use. tests/test_compiled.py fails if it changes.
WITHOUT_REFERENCE_COUNTS = {"_nrt": False}


def kernel(function: _Function) -> _Function:
    """Compile `function` with numba, cached on disk wherever a folder can be written.

    A kernel may call only kernels of its own file, because numba's cache does not notice edits
    elsewhere. Sums may be reordered, so that they vectorise; NaN and infinity keep their meaning.
    """
    return _compiled(function)


def step(function: _Function) -> _Function:
    """A kernel that makes no array, for the hot loop of another. Its calls then count no references.

    That nearly halves the time of an MCMC sweep, where numba's public `forceinline` saves a twentieth.
    """
    return _compiled(function, **WITHOUT_REFERENCE_COUNTS)


def _compiled(function: _Function, **options: Any) -> _Function:
    from numba import njit

    options |= {"fastmath": {"reassoc", "contract"}, "error_model": "numpy", "nogil": True}
    try:
        return cast(_Function, njit(cache=True, **options)(function))
    except RuntimeError:  # a read-only install and no writable home
        return cast(_Function, njit(**options)(function))
