"""Matched strata, each of which has its own mean of every latent variable.

Rows are the last axis throughout.
"""

import numpy as np

from knockbench.arrays import FloatArray
from knockbench.data.strata import Strata


class Contrasts:
    """The m - 1 orthonormal contrasts within each stratum of m rows, by a Householder reflection.

    Whatever the strata's means are, the contrasts behave as independent rows with mean 0. So a model for
    independent rows fits them, and knockoffs made from them keep those means. Without `strata`, the
    contrasts are the rows themselves.
    """

    def __init__(self, strata: Strata | None) -> None:
        self.strata = strata
        if strata is not None:
            self._first = strata.order[strata.bounds[:-1]]
            self._others = np.delete(np.arange(len(strata.codes)), self._first)
            self._codes = strata.codes[self._others]
            self._slope = 1 / (np.sqrt(strata.sizes[self._codes]) - 1)

    def of(self, values: FloatArray) -> FloatArray:
        """The contrasts (..., n - strata) of `values` (..., n)."""
        if self.strata is None:
            return values
        centred = self.strata.centred(values)
        contrasts = centred[..., self._others] + self._slope * centred[..., self._first[self._codes]]
        return np.ascontiguousarray(contrasts, values.dtype)

    def rows(self, contrasts: FloatArray) -> FloatArray:
        """The values (..., n) that have these contrasts, and mean 0 in each stratum."""
        if self.strata is None:
            return contrasts
        values = np.zeros((*contrasts.shape[:-1], len(self.strata.codes)), contrasts.dtype)
        values[..., self._others] = contrasts
        first = self.strata.sums(values) / np.sqrt(self.strata.sizes)
        values[..., self._first] = first
        values[..., self._others] -= self._slope * first[..., self._codes]
        return values
