"""Operations on the columns of a matrix: checking, standardising and coding categories."""

from typing import Any

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.errors import InputError


def as_matrix(X: Any) -> FloatArray:
    """`X` as a matrix of finite floats, or an error that names the first cell that is not one."""
    matrix = np.asarray(X, dtype=float)
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(f"X must have rows and columns, but has shape {matrix.shape}")
    if cell := first_not_finite(matrix):
        raise InputError(f"X is missing or infinite in row {cell[0]}, column {cell[1]}")
    return matrix


def first_not_finite(values: FloatArray) -> tuple[int, ...] | None:
    """The index of the first value that is missing or infinite, if there is one."""
    flat = values.ravel(order="K")
    if np.isfinite(np.vdot(flat, flat)):  # one pass and no mask, unless the squares overflow
        return None
    faulty = ~np.isfinite(values)
    return tuple(map(int, np.unravel_index(faulty.argmax(), values.shape))) if faulty.any() else None


def varies(X: FloatArray) -> BoolArray:
    """Which columns hold more than one value."""
    differs = (X[1:4] != X[0]).any(axis=0)  # which settles most columns
    if not differs.all():
        differs = X.min(axis=0) != X.max(axis=0)
    return differs


def standardise(X: FloatArray) -> FloatArray:
    """Columns with mean 0 and mean square 1. A constant column becomes zeros."""
    centred = X - X.mean(axis=0)
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(X))
    centred /= np.where(varies(X), spread, np.inf)
    return centred


def expand_categories(X: FloatArray, categorical: BoolArray | None) -> tuple[FloatArray, IntArray]:
    """Replace each categorical column by one 0/1 column per level.

    Returns the new matrix and, for each of its columns, the column of `X` that it came from.
    """
    if categorical is None or not categorical.any():
        return X, np.arange(X.shape[1])
    blocks = [
        x[:, None] == np.unique(x) if coded else x[:, None] for x, coded in zip(X.T, categorical, strict=True)
    ]
    source = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    return np.hstack(blocks, dtype=float), source


def contrasts_of(X: FloatArray, categorical: BoolArray | None) -> tuple[FloatArray, IntArray]:
    """As `expand_categories`, without the first level of each categorical column."""
    terms, source = expand_categories(X, categorical)
    if categorical is None or not categorical.any():
        return terms, source
    reference = categorical[source] & (np.diff(source, prepend=-1) > 0)
    return terms[:, ~reference], source[~reference]
