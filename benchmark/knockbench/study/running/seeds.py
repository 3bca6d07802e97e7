"""Random streams that depend on names alone, never on what else runs or in which order."""

import hashlib
import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from knockbench.arrays import Rng


def stream(*names: str | float) -> Rng:
    """The generator for these names. It also seeds the global generators, for plugins that use them."""
    digest = hashlib.sha256(repr(names).encode()).digest()
    np.random.seed(int.from_bytes(digest[:4]))  # noqa: NPY002
    random.seed(int.from_bytes(digest[4:8]))
    return np.random.default_rng(int.from_bytes(digest[16:]))


@contextmanager
def global_generators_kept() -> Iterator[None]:
    """Put the global generators back afterwards, for streams that are drawn in the user's own process."""
    numpy_state, python_state = np.random.get_state(), random.getstate()  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(numpy_state)  # noqa: NPY002
        random.setstate(python_state)
