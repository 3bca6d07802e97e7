"""How far each knockoff is from its original: the vector s, on the correlation scale.

With m copies and c = (m + 1) / m, s is feasible when s >= 0 and c R - diag(s) is positive semidefinite.
Every criterion but the equicorrelated one is convex and is minimised by Newton's method, which needs about
ten matrix inversions where coordinate descent needs thousands of rank-one updates.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.linalg import eigvalsh, lapack

from knockbench.arrays import FloatArray
from knockbench.checks import check_choice, check_count
from knockbench.errors import InputError

S_METHODS = ("equi", "sdp", "mvr", "maxent")


def solve_s(correlation: FloatArray, method: str = "mvr", copies: int = 1) -> FloatArray:
    """The best s for a positive definite correlation matrix.

    Parameters
    ----------
    correlation : (p, p) array
    method : str
        "equi", the largest constant s; "sdp", the largest sum (both Barber and Candes 2015); "mvr", the least
        reconstructability (Spector and Janson 2022); "maxent", the most entropy (Gimenez and Zou 2019).
    copies : int
        The number of knockoffs of each variable.

    Returns
    -------
    (p,) array with values in (0, 1]
    """
    check_choice("s", method, S_METHODS)
    check_count("copies", copies)
    precision = inverse(correlation)
    if method == "equi":
        return np.full(len(correlation), constant_s(eigvalsh(correlation), method, copies))
    bound = (copies + 1) / copies * correlation
    s = 0.7 / np.diag(precision)  # s scales with each variable's variance given the others
    while _root(bound, 1.3 * s) is None:
        s /= 1.5
    if method == "sdp":
        for weight in np.logspace(1, 6, 6):
            s = _minimise(_Barrier(weight), bound, s, tolerance=1e-2)
        return s
    return _minimise((_Reconstructability if method == "mvr" else _Entropy)(copies), bound, s, tolerance=1e-3)


def constant_s(eigenvalues: FloatArray, method: str, copies: int = 1) -> float:
    """The best s among those that are equal for all variables. It depends only on the (p,) eigenvalues."""
    bound = (copies + 1) / copies * eigenvalues
    low, high = 0.0, min(1.0, float(bound.min()))
    if method in ("equi", "sdp"):
        return high
    power = 2 if method == "mvr" else 1
    for _ in range(40):  # bisection on the criterion's slope
        s = (low + high) / 2
        low, high = (s, high) if np.mean((s / (bound - s)) ** power) < copies**power else (low, s)
    return low


def inverse(matrix: FloatArray) -> FloatArray:
    """The inverse of a positive definite correlation matrix."""
    root = _root(matrix, np.zeros(len(matrix)))
    if root is None:
        raise InputError("the correlation matrix is not positive definite")
    return _inverse_from(root)


def _root(bound: FloatArray, s: FloatArray) -> FloatArray | None:
    """The upper Cholesky factor of bound - diag(s), if there is one."""
    slack = np.array(bound.T, dtype=float, order="F")
    np.fill_diagonal(slack, slack.diagonal() - s)
    root, failed = lapack.dpotrf(slack, overwrite_a=True)
    return None if failed else root


def _inverse_from(root: FloatArray) -> FloatArray:
    upper = lapack.dpotri(root)[0]
    whole = upper + upper.T
    np.fill_diagonal(whole, upper.diagonal())
    # Decaying correlations give entries whose products are subnormal, and so very slow.
    whole[np.abs(whole) < 1e-50] = 0
    return whole


class _Criterion(Protocol):
    """A convex function of s, given the Cholesky factor and the inverse M of c R - diag(s)."""

    def value(self, s: FloatArray, root: FloatArray, M: FloatArray) -> float: ...

    def derivatives(self, s: FloatArray, M: FloatArray) -> tuple[FloatArray, FloatArray]: ...


@dataclass(frozen=True)
class _Reconstructability:
    """The trace of the joint precision matrix of originals and copies."""

    copies: int

    def value(self, s: FloatArray, root: FloatArray, M: FloatArray) -> float:
        return self.copies**2 * np.sum(1 / s) + np.trace(M)

    def derivatives(self, s: FloatArray, M: FloatArray) -> tuple[FloatArray, FloatArray]:
        square, m = M @ M.T, self.copies
        return square.diagonal() - m**2 / s**2, _plus_diagonal(2 * M * square, 2 * m**2 / s**3)


@dataclass(frozen=True)
class _Entropy:
    """Minus the log determinant of the joint covariance."""

    copies: int

    def value(self, s: FloatArray, root: FloatArray, M: FloatArray) -> float:
        return -self.copies * np.log(s).sum() - 2 * np.log(root.diagonal()).sum()

    def derivatives(self, s: FloatArray, M: FloatArray) -> tuple[FloatArray, FloatArray]:
        return M.diagonal() - self.copies / s, _plus_diagonal(M * M, self.copies / s**2)


@dataclass(frozen=True)
class _Barrier:
    """The SDP with log barriers. Its minimiser's mean s is within 3 / weight of the SDP's."""

    weight: float

    def value(self, s: FloatArray, root: FloatArray, M: FloatArray) -> float:
        return _Entropy(1).value(s, root, M) - np.log1p(-s).sum() - self.weight * s.sum()

    def derivatives(self, s: FloatArray, M: FloatArray) -> tuple[FloatArray, FloatArray]:
        gradient, hessian = _Entropy(1).derivatives(s, M)
        return gradient + 1 / (1 - s) - self.weight, _plus_diagonal(hessian, 1 / (1 - s) ** 2)


def _plus_diagonal(matrix: FloatArray, diagonal: FloatArray) -> FloatArray:
    np.fill_diagonal(matrix, matrix.diagonal() + diagonal)
    return matrix


def _minimise(criterion: _Criterion, bound: FloatArray, s: FloatArray, tolerance: float) -> FloatArray:
    """Damped Newton steps from a strictly feasible s, until none moves by `tolerance` of its room to move."""
    ceiling = 1.0 if isinstance(criterion, _Barrier) else np.inf

    def evaluate(s: FloatArray) -> tuple[float, FloatArray]:
        root = _root(bound, s) if s.min() > 0 and s.max() < ceiling else None
        if root is None:
            return np.inf, bound
        M = _inverse_from(root)
        return criterion.value(s, root, M), M

    value, M = evaluate(s)
    for _ in range(100):
        gradient, hessian = criterion.derivatives(s, M)
        _, step, failed = lapack.dposv(hessian.T, -gradient, overwrite_a=True)
        if failed:
            break
        room = np.minimum(np.minimum(s, ceiling - s), 1 / M.diagonal())
        for length in 0.5 ** np.arange(30):
            lower, M = evaluate(s + length * step)
            if lower <= value + 0.25 * length * (gradient @ step):
                break
        else:  # rounding hides any further gain
            break
        s, value = s + length * step, lower
        if np.max(np.abs(step) / room) < tolerance:
            break
    return np.minimum(s, 1)
