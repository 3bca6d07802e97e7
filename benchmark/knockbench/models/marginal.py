"""Regressions on one column at a time, for very many columns."""

import math

import numpy as np
from scipy.special import fdtrc

from knockbench.arrays import FloatArray, kernel


def explained_squares(X: FloatArray, centred: FloatArray) -> FloatArray:
    """The sum of squares of `centred` that each column explains, in one pass. NaN for a constant one."""
    if X.flags.f_contiguous:
        return _down_columns(X.T, centred)
    return _across_rows(np.ascontiguousarray(X), centred)


@kernel
def _down_columns(columns: FloatArray, centred: FloatArray) -> FloatArray:
    explained = np.empty(len(columns))
    for j in range(len(columns)):
        total = squares = product = 0.0
        for i in range(len(centred)):
            x = columns[j, i] - columns[j, 0]  # so that a large mean costs no digits
            total, squares, product = total + x, squares + x * x, product + x * centred[i]
        explained[j] = product**2 / (squares - total**2 / len(centred))
    return explained


@kernel
def _across_rows(X: FloatArray, centred: FloatArray) -> FloatArray:
    """Four rows at a time. The first row, whose deviations are 0, pads the last four."""
    n, p = X.shape
    total, squares, product = np.zeros(p), np.zeros(p), np.zeros(p)
    for a in range(0, n, 4):
        b, c, d = (a + 1) * (a + 1 < n), (a + 2) * (a + 2 < n), (a + 3) * (a + 3 < n)
        ya, yb, yc, yd = centred[a], centred[b], centred[c], centred[d]
        for j in range(p):
            xa, xb, xc, xd = X[a, j] - X[0, j], X[b, j] - X[0, j], X[c, j] - X[0, j], X[d, j] - X[0, j]
            total[j] += xa + xb + xc + xd
            squares[j] += xa * xa + xb * xb + xc * xc + xd * xd
            product[j] += xa * ya + xb * yb + xc * yc + xd * yd
    for j in range(p):
        product[j] = product[j] ** 2 / (squares[j] - total[j] ** 2 / n)
    return product


def t_tail(squares: FloatArray, dof: FloatArray) -> FloatArray:
    """Two-sided p-values from the squares of t statistics."""
    tail = _near_normal_tail(squares, dof)
    rest = np.isnan(tail)
    tail[rest] = fdtrc(1, dof[rest], squares[rest])
    return tail


@kernel
def _near_normal_tail(squares: FloatArray, dof: FloatArray) -> FloatArray:
    """The tail to ten digits, or NaN where this series would not give them.

    With r = dof / 2 - 1 / 4, it is the integral of exp(-r s) (2 sinh(s / 2))^(-1/2) from log(1 + t^2 / dof),
    over its value from 0. The second factor's series in s makes that a sum of incomplete gamma functions.
    """
    tail = np.full(len(dof), np.nan)
    for j in range(len(dof)):
        if dof[j] >= 60 and 0 <= squares[j] < 0.1 * dof[j]:
            r = dof[j] / 2 - 0.25
            u = r * math.log1p(squares[j] / dof[j])
            root, inverse = math.sqrt(u), 1 / (r * r)
            # Gamma functions of order 1/2, 5/2, ..., over that of 1/2.
            above, density, whole, order = math.erfc(root), root * math.exp(-u) / math.sqrt(math.pi), 1.0, 0.5
            part, total, power = above, 1.0, 1.0
            for term in (-1 / 48, 1 / 2560, -61 / 7741440):
                above = (order + 1) * (order * above + density) + density * u
                whole, density, order = whole * order * (order + 1), density * u * u, order + 2
                power *= inverse
                part, total = part + term * power * above, total + term * power * whole
            tail[j] = part / total
    return tail
