"""Columns of any kind as views of latent normal variables, and the way back."""

import numpy as np
from scipy.special import ndtri

from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.compiled import kernel
from knockbench.data.blocks import column_blocks
from knockbench.data.coded import Coded, look_up
from knockbench.data.ranks import row_order

_HEAVY_TIES = 0.01  # mean share of rows that tie with a row, above which its latent value is imputed


class Copula:
    """A numeric column is an increasing function of one latent variable, so ties only bound that variable.

    A categorical column with L levels has L - 1 latent variables. Each decides, among the rows not yet
    placed, which take the next level.

    Attributes
    ----------
    source : (q,)
        The column behind each latent variable. The numeric ones come first.
    levels : dict
        For each categorical column, its codes in the order in which they are placed, and their counts.
    """

    def __init__(self, coded: Coded, categorical: BoolArray | None) -> None:
        self.coded, (self.p, self.n) = coded, coded.code.shape
        is_categorical = np.zeros(self.p, bool) if categorical is None else categorical
        self.numeric = np.flatnonzero(~is_categorical)
        self.levels: dict[int, tuple[IntArray, IntArray]] = {}
        source, contrasts = self.numeric.tolist(), []
        for j in np.flatnonzero(is_categorical).tolist():
            _, first, counts = np.unique(coded.code[j], return_index=True, return_counts=True)
            order = np.lexsort((first, counts))  # rare levels first, which leaves the most rows informative
            self.levels[j] = order, counts[order]
            for takes, later, share in self._turns(j):
                contrast = takes * (1 - share) - later * share
                contrasts.append((contrast / np.sqrt(counts @ contrast**2 / self.n)).astype(np.float32))
                source.append(j)
        self.source = np.array(source, np.int64)
        self._table = np.concatenate([coded.score, *contrasts]) if contrasts else coded.score
        further = np.cumsum([len(coded.score), *map(len, contrasts)])[:-1]
        self._start = np.append(coded.start[self.numeric], further)

    def scores(self, which: slice | IntArray = slice(None)) -> FloatArray:
        """A standardised stand-in (any, n) for some of the latent variables, in single precision."""
        return look_up(self.coded.code, self.source[which], self._table, self._start[which])

    def bounds(self) -> tuple[IntArray, FloatArray, FloatArray]:
        """The latent variables (l,) that the data only bound, and the lower and upper bounds (l, n)."""
        coded, n = self.coded, self.n
        tied = np.flatnonzero(coded.mean(coded.count - 1.0)[self.numeric] > _HEAVY_TIES * n)
        limits = []
        for j in self.numeric[tied]:
            edges = ndtri(np.append(0, np.cumsum(coded.count[coded.entries(j)])) / n)
            limits.append([edges[:-1][coded.code[j]], edges[1:][coded.code[j]]])
        for j in self.levels:
            for takes, later, share in self._turns(j):
                lower, upper = np.where(takes, -ndtri(share), -np.inf), np.where(later, -ndtri(share), np.inf)
                limits.append([lower[coded.code[j]], upper[coded.code[j]]])
        lower, upper = np.ascontiguousarray(np.reshape(limits, (-1, 2, n)).transpose(1, 0, 2))
        return np.append(tied, np.arange(len(self.numeric), len(self.source))), lower, upper

    def observe(self, latent: FloatArray) -> FloatArray:
        """The columns (p, n) that `latent` (q, n) shows, using the originals' values.

        Each value keeps its share of the rows, also with another n than the data's.
        """
        coded, numeric, n = self.coded, len(self.numeric), latent.shape[1]
        code = np.empty((self.p, n), coded.code.dtype)
        ranks = (2 * np.arange(n) + 1) * self.n // (2 * n)
        for part in column_blocks(n, numeric):
            _place(
                row_order(latent[:numeric][part]), ranks, self.numeric[part], coded.start, coded.count, code
            )
        for j, (levels, counts) in self.levels.items():
            code[j], own = levels[-1], slice(numeric, numeric + len(levels) - 1)
            for level, count, order in zip(levels, counts, row_order(latent[own]), strict=False):
                unplaced = order[code[j, order] == levels[-1]]
                code[j, unplaced[len(unplaced) - count * n // self.n :]] = level
            numeric = own.stop
        return look_up(code, np.arange(self.p), coded.value, coded.start)

    def _turns(self, j: int) -> list[tuple[BoolArray, BoolArray, float]]:
        """For each latent variable of a categorical column: which code it places, which are placed later,
        and the share of the unplaced rows that it places."""
        levels, counts = self.levels[j]
        turn = np.argsort(levels)
        return [(turn == k, turn > k, counts[k] / counts[k:].sum()) for k in range(len(levels) - 1)]


@kernel
def _place(
    order: IntArray, ranks: IntArray, variable: IntArray, start: IntArray, count: IntArray, code: IntArray
) -> None:
    """Give the rows, in each variable's `order`, the codes that its original has at these `ranks`."""
    for k, j in enumerate(variable):
        counts, rows, out = count[start[j] :], order[k], code[j]
        level, through = 0, counts[0]
        for place in range(len(ranks)):
            while ranks[place] >= through:
                level += 1
                through += counts[level]
            out[rows[place]] = level
