"""Draws from the Gaussian law of knockoffs given the originals.

With precision O, D = diag(s) and m copies, every copy is z - z O D, plus one shared draw from
N(0, (m + 1) / m D - D O D), plus its own N(0, D) draw less the mean of those m (Gimenez and Zou 2019).
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack, solve_triangular

from knockbench.arrays import FloatArray, Rng
from knockbench.contract.protocols import Draw
from knockbench.covariates.gaussian.residuals import Residuals
from knockbench.covariates.gaussian.s_solvers import constant_s, inverse


def dense_draws(
    data: Residuals, correlation: FloatArray, s: FloatArray, copies: int, exact: bool = False
) -> Draw:
    """Knockoffs from a (p, p) correlation matrix.

    With `exact`, the noise is made orthonormal and orthogonal to z, which takes (copies + 1) p degrees of
    freedom. If `correlation` is the sample's, originals and copies then have exactly the intended sample
    covariance. These are fixed-X knockoffs, and also exact model-X knockoffs for Gaussian rows of unknown
    covariance (Huang and Janson 2020).
    """
    precision = inverse(correlation)
    regression = data.z @ precision
    root_s = np.sqrt(s)
    shared = (copies + 1) / copies * np.eye(len(s)) - precision * np.outer(root_s, root_s)
    root = _semidefinite_root(shared) * root_s

    def draw(rng: Rng) -> FloatArray:
        noise = data.noise(rng, copies)
        if exact:
            wide = np.hstack(list(noise))
            wide -= regression @ (data.z.T @ wide / data.dof)
            lower = np.linalg.cholesky(wide.T @ wide / data.dof)
            wide = solve_triangular(lower, wide.T, lower=True, overwrite_b=True, check_finite=False).T
            noise = np.stack(np.hsplit(wide, copies))
        return _knockoffs(data, noise, root_s, lambda common: common @ root - regression * s)

    return draw


def low_rank_draws(data: Residuals, gram: FloatArray, intensity: float, method: str, copies: int) -> Draw:
    """Knockoffs from (1 - L) R + L I for p > n, with the best constant s, in O(n^2 p).

    The estimate has the eigenvalue L outside the span of z's rows, so any function f of it is
    f(L) I + z' U diag(g) U' z, where U holds the eigenvectors of the (n, n) matrix `gram`.
    """
    z = data.z
    values, vectors = np.linalg.eigh(gram)
    kept = values > 1e-10 * values[-1]
    values, vectors = values[kept], vectors[:, kept]
    spectrum = np.pad((1 - intensity) * values, (0, z.shape[1] - len(values))) + intensity
    s = constant_s(spectrum, method, copies)
    deviation = np.sqrt(np.maximum((copies + 1) / copies * s - s**2 / spectrum, 0))
    inside = slice(len(values))
    mean = (vectors * (-s / spectrum[inside])) @ vectors.T
    mixing = (vectors * ((deviation[inside] - deviation[-1]) / (data.dof * values))) @ vectors.T

    def shift(common: FloatArray) -> FloatArray:
        return (mean + common @ z.T @ mixing) @ z + deviation[-1] * common

    return lambda rng: _knockoffs(data, data.noise(rng, copies), np.sqrt(s), shift)


def _knockoffs(
    data: Residuals, noise: FloatArray, root_s: FloatArray, shift: Callable[[FloatArray], FloatArray]
) -> FloatArray:
    """The copies, given how standard normal noise becomes the `shift` that they share.

    The mean of the m noise matrices is independent of their deviations from it, so it serves as that noise.
    """
    if len(noise) == 1:
        return data.moved(shift(noise[0])[None])
    mean = noise.mean(axis=0)
    noise -= mean
    noise *= root_s
    noise += shift(np.sqrt(len(noise)) * mean)
    return data.moved(noise)


def _semidefinite_root(matrix: FloatArray) -> FloatArray:
    """C with C'C = `matrix`, which the equicorrelated s and the SDP's leave singular."""
    upper, failed = lapack.dpotrf(matrix + 1e-10 * np.eye(len(matrix)))
    if not failed:
        return upper
    values, vectors = np.linalg.eigh(matrix)
    return (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
