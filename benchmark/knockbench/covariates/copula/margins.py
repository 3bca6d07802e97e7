"""Columns of any kind as views of latent normal variables, and the way back."""

from functools import cached_property

import numpy as np
from scipy.special import ndtri

from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.data.columns import standardise
from knockbench.data.ranks import normal_scores, rank_range

_HEAVY_TIES = 0.01  # mean share of rows that tie with a row, above which its latent value is imputed


class Copula:
    """A numeric column is an increasing function of one latent variable, so ties only bound that variable.

    A categorical column with L levels has L - 1 latent variables. Each decides, among the rows not yet
    placed, which take the next level.

    Attributes
    ----------
    source : (q,)
        The column behind each latent variable. The numeric ones come first.
    scores : (q, n)
        A standardised stand-in for the latent variables.
    loose, lower, upper : (l,), (l, n), (l, n)
        The latent variables that the data only bound, and those bounds.
    """

    def __init__(self, X: FloatArray, categorical: BoolArray | None) -> None:
        n, self.p = X.shape
        coded = np.zeros(self.p, bool) if categorical is None else categorical
        self.numeric = np.flatnonzero(~coded)
        numbers = X.T[self.numeric]
        self.X = X
        below, through = rank_range(numbers)
        scores = [normal_scores(below, through)]
        loose = [np.flatnonzero((through - below - 1).mean(axis=1) > _HEAVY_TIES * n)]
        edges = ndtri(np.arange(n + 1) / n)
        lower, upper = [edges[below[loose[0]]]], [edges[through[loose[0]]]]
        self.levels: dict[int, tuple[FloatArray, IntArray]] = {}
        source = self.numeric.tolist()
        for j in np.flatnonzero(coded).tolist():
            levels, first, counts = np.unique(X[:, j], return_index=True, return_counts=True)
            order = np.lexsort((first, counts))  # rare levels first, which leaves the most rows informative
            self.levels[j] = levels[order], counts[order]
            unplaced = np.ones(n, bool)
            for level in levels[order[:-1]]:
                takes = X[:, j] == level
                share = takes.sum() / unplaced.sum()
                scores.append(np.where(unplaced, takes - share, 0.0)[None])
                unplaced &= ~takes
                lower.append(np.where(takes, -ndtri(share), -np.inf)[None])
                upper.append(np.where(unplaced, -ndtri(share), np.inf)[None])
                loose.append(np.array([len(source)]))
                source.append(j)
        self.source, self.loose = np.array(source), np.concatenate(loose)
        self.scores = standardise(np.concatenate(scores).T).T
        self.lower, self.upper = np.concatenate(lower), np.concatenate(upper)

    def observe(self, latent: FloatArray, out: FloatArray) -> None:
        """Fill `out` (p, n) with the columns that `latent` (q, n) shows, using the originals' values.

        With another n than the data's, each value keeps its share of the rows.
        """
        order, row = np.argsort(latent, axis=1), len(self.numeric)
        known, n = len(self.X), latent.shape[1]
        values = self.ordered if n == known else self.ordered[:, (2 * np.arange(n) + 1) * known // (2 * n)]
        out[self.numeric[:, None], order[:row]] = values
        self._place_levels(order, out)

    def lenders(self, latent: FloatArray) -> IntArray:
        """For the columns that `latent` (q, n) shows: the row (p, n) of the original that has each value."""
        order, n = np.argsort(latent, axis=1), len(self.X)
        if self.levels:
            shown, numeric = np.empty((self.p, n)), order[: len(self.numeric)]
            self._place_levels(order, shown)
            order = np.empty((self.p, n), np.intp)
            order[self.numeric] = numeric
            for j in self.levels:
                order[j] = np.argsort(shown[j])
        rows = np.empty((self.p, n), np.int32)
        np.put_along_axis(rows, order, self._sorted_rows, axis=1)
        return rows

    @cached_property
    def ordered(self) -> FloatArray:
        """Each numeric column's values, from the least."""
        return np.sort(self.X.T[self.numeric], axis=1)

    @cached_property
    def _sorted_rows(self) -> IntArray:
        return np.argsort(np.ascontiguousarray(self.X.T), axis=1).astype(np.int32)

    def _place_levels(self, order: IntArray, out: FloatArray) -> None:
        """Fill the categorical rows of `out`, from the order (q, n) of each latent variable."""
        row, known, n = len(self.numeric), len(self.X), order.shape[1]
        for j, (levels, counts) in self.levels.items():
            out[j] = levels[-1]
            for level, count in zip(levels[:-1], counts[:-1], strict=True):
                unplaced = order[row][out[j, order[row]] == levels[-1]]
                out[j, unplaced[len(unplaced) - count * n // known :]] = level
                row += 1
