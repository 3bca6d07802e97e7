"""Which columns are tested, and which are tested together. Nothing here sees the outcome."""

from dataclasses import dataclass

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.data.blocks import column_blocks
from knockbench.data.columns import standardise, varies
from knockbench.errors import NotApplicable


@dataclass(frozen=True)
class Units:
    """The things that a filter accepts or rejects: single columns, sets of duplicates, or groups."""

    kept: IntArray  # the columns that get knockoffs: those that vary, one of each set of duplicates
    label: IntArray  # (p,): each column's unit, or -1 for a constant column

    @property
    def count(self) -> int:
        return int(self.label.max()) + 1

    def spread(self, values: np.ndarray) -> np.ndarray:
        """One value a column, from one a unit. Constant columns get zero."""
        return np.append(values, np.zeros(1, values.dtype))[self.label]


def find_units(X: FloatArray, categorical: BoolArray | None, groups: IntArray | None) -> Units:
    """Set constant columns aside, and join duplicates and the members of each group."""
    live = np.flatnonzero(varies(X))
    if not len(live):
        raise NotApplicable("every column is constant")
    twin = _first_duplicate(X, categorical)
    label = np.full(X.shape[1], -1)
    if groups is None:
        joined = twin[live]
    else:
        _, first, member = np.unique(groups, return_index=True, return_inverse=True)
        joined = components(len(label), np.tile(live, 2), np.append(twin[live], first[member[live]]))[live]
    label[live] = np.unique(joined, return_inverse=True)[1]
    return Units(live[twin[live] == live], label)


def components(size: int, left: IntArray, right: IntArray) -> IntArray:
    """A label for each of `size` nodes, shared by those that the edges (left, right) connect."""
    from scipy.sparse import coo_array, csgraph

    graph = coo_array((np.ones(len(left)), (left, right)), shape=(size, size))
    return csgraph.connected_components(graph, directed=False)[1]


def _first_duplicate(X: FloatArray, categorical: BoolArray | None) -> IntArray:
    """For each column, the first that equals it up to a shift, a scale, a sign or the naming of levels."""
    n, p = X.shape

    def canonical(columns: IntArray) -> FloatArray:
        values = X.T[columns]
        for place in np.flatnonzero(categorical[columns]) if categorical is not None else ():
            _, first, level = np.unique(values[place], return_index=True, return_inverse=True)
            values[place] = first[level]
        return standardise(values.T)

    # Duplicates project alike on any direction, so only neighbours in that order need comparing.
    direction = np.random.default_rng(0).standard_normal(n) / np.sqrt(n)
    probe = np.abs(np.hstack([direction @ canonical(np.arange(p)[part]) for part in column_blocks(n, p)]))
    order = np.argsort(probe)
    twin = np.arange(p)
    close = np.diff(probe[order]) < 1e-7
    edges = np.flatnonzero(np.diff(close, prepend=False, append=False)).reshape(-1, 2)
    for start, stop in edges:
        run = np.sort(order[start : stop + 1])
        Z = canonical(run)
        while len(run) > 1 and Z[:, 0].any():
            same = np.abs(Z[:, 0] @ Z) / n > 1 - 1e-12
            same[0] = True
            twin[run[same]] = run[0]
            run, Z = run[~same], Z[:, ~same]
    return twin
