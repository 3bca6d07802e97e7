"""What the lasso's fits need of the covariates, worked out once for any number of outcomes."""

from dataclasses import dataclass

import numpy as np

from knockbench.arrays import FloatArray
from knockbench.data.blocks import column_blocks
from knockbench.data.columns import standardise


@dataclass(frozen=True)
class Training:
    """The columns, and the rows that each fit is trained on. The intercept's column comes first."""

    columns: FloatArray  # (p, n), standardised on all rows, in single precision
    weights: FloatArray  # (fits, n)
    spread: FloatArray  # (fits, p): each column's standard deviation on those rows; 0 if unpenalised
    exact: FloatArray | None = None  # the columns in double precision, for `GramSolver`
    gram: FloatArray | None = None  # (fits, p, p): their mean products on those rows
    whole_gram: FloatArray | None = None  # (p, p): for folds, their products summed over all rows

    @classmethod
    def on_all_rows(cls, free: FloatArray, X: FloatArray, gram: bool) -> "Training":
        """One fit, on the unpenalised columns `free` (any, n) and the penalised ones of X (n, any)."""
        n, p = X.shape
        columns: FloatArray = np.empty((len(free) + p, n), np.float64 if gram else np.float32)
        columns[: len(free)] = free
        for block in column_blocks(n, p):
            columns[len(free) :][block] = standardise(X[:, block]).T
        weights, spread = np.ones((1, n)), np.repeat([[0.0, 1.0]], [len(free), p], axis=1)
        if not gram:
            return cls(columns, weights, spread)
        return cls(columns.astype(np.float32), weights, spread, columns, (columns @ columns.T / n)[None])

    def split(self, weights: FloatArray) -> "Training":
        """The fits of the folds `weights`. Each measures its columns' spread anew, as glmnet does."""
        counts = weights.sum(axis=1, keepdims=True)
        variance, shares = np.empty((len(weights), len(self.columns))), weights / counts
        for block in column_blocks(*self.columns.T.shape):
            values = self.columns[block].T.astype(float)
            variance[:, block] = shares @ values**2 - (shares @ values) ** 2
        spread = np.sqrt(np.where(variance > 1e-12, variance, 1)) * self.spread
        if self.exact is None or self.gram is None:
            return Training(self.columns, weights, spread)
        total = self.gram[0] * weights.shape[1]
        gram = np.empty((len(weights), *total.shape))
        for fold, row in enumerate(weights):
            held_out = self.exact.compress(row == 0, axis=1)
            gram[fold] = (total - held_out @ held_out.T) / counts[fold]
        return Training(self.columns, weights, spread, self.exact, gram, total)
