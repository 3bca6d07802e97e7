"""Columns of any kind as views of latent normal variables, and the way back."""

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
        self.ordered = np.sort(numbers, axis=1)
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
        """Fill `out` (p, n) with the columns that `latent` (q, n) shows, using the originals' values."""
        order = np.argsort(latent, axis=1)
        row = len(self.numeric)
        out[self.numeric[:, None], order[:row]] = self.ordered
        for j, (levels, counts) in self.levels.items():
            out[j] = levels[-1]
            for level, count in zip(levels[:-1], counts[:-1], strict=True):
                unplaced = order[row][out[j, order[row]] == levels[-1]]
                out[j, unplaced[-count:]] = level
                row += 1
