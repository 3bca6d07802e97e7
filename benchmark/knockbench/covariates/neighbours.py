"""Each column's most correlated columns, and clusters of them, with no p x p matrix."""

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.compiled import kernel
from knockbench.data.columns import standardise
from knockbench.data.units import components

_BLOCK = 1024  # columns; a block of their products takes 4 MB


def nearest(columns: FloatArray, count: int) -> tuple[IntArray, FloatArray]:
    """The `count` others with the largest absolute inner product, and those products, largest first.

    `columns` has shape (p, n), a variable in each row. Both results have shape (p, count).
    """
    columns = np.ascontiguousarray(columns, dtype=np.float32)
    p = len(columns)
    index = np.zeros((p, count), np.int64)
    strength = np.full((p, count), -1, np.float32)
    for top in range(0, p if count else 0, _BLOCK):
        for left in range(top, p, _BLOCK):
            products = columns[top : top + _BLOCK] @ columns[left : left + _BLOCK].T
            _keep_largest(products, top, left, index, strength)
    return index, strength


@kernel
def _keep_largest(products: FloatArray, top: int, left: int, index: IntArray, strength: FloatArray) -> None:
    floor = strength[:, -1].copy()
    for row in range(products.shape[0]):
        for column in range(row + 1 if top == left else 0, products.shape[1]):
            value, i, j = abs(products[row, column]), top + row, left + column
            if value > floor[i] or value > floor[j]:
                for own, other in ((i, j), (j, i)):
                    if value > floor[own]:
                        place = index.shape[1] - 1
                        while place > 0 and strength[own, place - 1] < value:
                            strength[own, place] = strength[own, place - 1]
                            index[own, place] = index[own, place - 1]
                            place -= 1
                        strength[own, place], index[own, place] = value, other
                        floor[own] = strength[own, -1]


def cluster(X: FloatArray, correlation: float) -> IntArray:
    """Label the columns by average linkage, joining clusters whose mean absolute correlation is that high."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    p = X.shape[1]
    columns = (standardise(X).T / np.sqrt(len(X))).astype(np.float32)
    index, strength = nearest(columns, min(p - 1, 20))
    own, place = np.nonzero(strength >= correlation)
    # No cluster reaches beyond a connected set of strong pairs, so each such set is split alone.
    connected = components(p, own, index[own, place])
    label = connected.astype(np.int64) * p
    for part in np.flatnonzero(np.bincount(connected) > 2):
        members = np.flatnonzero(connected == part)
        distance = 1 - np.abs(squareform(columns[members] @ columns[members].T, checks=False))
        label[members] += fcluster(linkage(distance.clip(0), "average"), 1 - correlation, "distance") - 1
    return np.unique(label, return_inverse=True)[1]
