"""Products of a few fits, such as the folds of a cross-validation, with some of many columns."""

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.compiled import kernel


@kernel
def column_products(residual: FloatArray, columns: FloatArray, which: IntArray) -> FloatArray:
    """residual @ columns[which].T, five fits at a time. On so few, BLAS takes over twice as long."""
    out = np.empty((len(residual), len(which)), np.float32)
    grouped = len(residual) // 5 * 5
    for fit in range(0, grouped, 5):
        for j, column in enumerate(which):
            a = b = c = d = e = np.float32(0)
            for i in range(columns.shape[1]):
                x = columns[column, i]
                a += x * residual[fit, i]
                b += x * residual[fit + 1, i]
                c += x * residual[fit + 2, i]
                d += x * residual[fit + 3, i]
                e += x * residual[fit + 4, i]
            out[fit, j], out[fit + 1, j], out[fit + 2, j], out[fit + 3, j], out[fit + 4, j] = a, b, c, d, e
    for j, column in enumerate(which):
        for fit in range(grouped, len(residual)):
            a = np.float32(0)
            for i in range(columns.shape[1]):
                a += columns[column, i] * residual[fit, i]
            out[fit, j] = a
    return out


@kernel
def predictor(coef: FloatArray, columns: FloatArray, working: IntArray) -> FloatArray:
    """coef @ columns[working], reading only the columns of non-zero coefficients."""
    eta = np.zeros((len(coef), columns.shape[1]), np.float32)
    for j, column in enumerate(working):
        for fit in range(len(coef)):
            b = np.float32(coef[fit, j])
            if b != 0:
                for i in range(columns.shape[1]):
                    eta[fit, i] += b * columns[column, i]
    return eta
