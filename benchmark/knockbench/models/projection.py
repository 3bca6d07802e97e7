"""Least squares on the rows of a matrix, by orthonormal bases in single precision."""

import numpy as np

from knockbench.arrays import FloatArray


def orthonormal(vectors: FloatArray, least: float) -> FloatArray:
    """An orthonormal basis of the directions in which `vectors` (any, rows) have over `least` squares."""
    return np.dot(whitening(vectors.astype(float) @ vectors.T, least), vectors).astype(np.float32)


def whitening(gram: FloatArray, least: float) -> FloatArray:
    """The combinations (any, vectors) that give that basis, from the vectors' Gram matrix."""
    sizes, rotation = np.linalg.eigh(gram)
    kept = sizes > least
    return (rotation[:, kept] / np.sqrt(sizes[kept])).T


def residual_on(values: FloatArray, basis: FloatArray) -> FloatArray:
    """What an orthonormal basis (any, rows) leaves of values (..., rows)."""
    return values - np.dot(values @ basis.T, basis)
