"""How the rows differ: in their spread, by weak factors that they share, and by their subjects."""

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.covariates.copula.margins import Copula
from knockbench.covariates.copula.matched import Contrasts
from knockbench.data.blocks import column_blocks


def less(variables: FloatArray, basis: FloatArray) -> FloatArray:
    """The residuals of each row of `variables` on an orthonormal basis."""
    basis = basis.astype(variables.dtype, copy=False)
    fitted = np.dot(variables @ basis, basis.T)
    return np.subtract(variables, fitted, out=fitted)


def residuals_of(copula: Copula, contrasts: Contrasts, basis: FloatArray) -> FloatArray:
    """Those of the contrasts of a copula's scores, (q, any) in single precision."""
    residuals = np.empty((len(copula.source), len(basis)), np.float32)
    for part in column_blocks(copula.n, len(residuals)):
        residuals[part] = less(contrasts.of(copula.scores(part)), basis)
    return residuals


def row_variance(innovations: FloatArray, basis: FloatArray) -> FloatArray:
    """How noisy each sample is, shrunk to 1 as far as sampling error explains the differences."""
    q, n = innovations.shape
    second, fourth = np.zeros((2, n))
    for part in column_blocks(n, q):
        squares = np.square(innovations[part])
        second, fourth = second + squares.sum(axis=0), fourth + np.square(squares).sum(axis=0)
    free = np.maximum(1 - np.vecdot(basis, basis), 1e-3)
    variance, fourth = second / q / free, fourth / q / free**2
    error = max((fourth - variance**2).mean(), 2.0) / q
    return (1 + max(0, 1 - error / max(variance.var(), 1e-12)) * (variance - variance.mean())).clip(0)


def row_root(innovations: FloatArray, basis: FloatArray, variance: FloatArray) -> FloatArray:
    """A root of the covariance between rows that all variables share: (n, n), or its diagonal if n is large.

    Weak factors remain in the innovations, and knockoffs without them would be told from their originals.
    """
    q, n = innovations.shape
    if n > q:
        return np.sqrt(variance, dtype=np.float32)
    sample = (innovations.T @ innovations).astype(float) / q
    target = less(less(np.diag(variance), basis).T, basis)
    shrinkage = min(1, np.trace(sample) ** 2 / q / max(np.square(sample - target).sum(), 1e-12))
    values, vectors = np.linalg.eigh(shrinkage * target + (1 - shrinkage) * sample)
    return ((vectors * np.sqrt(values.clip(0))) @ vectors.T).astype(np.float32)


def subject_means(variables: FloatArray, subject: IntArray) -> FloatArray:
    """Each variable's mean (q, subjects) over the rows of each subject, from (q, n)."""
    order, sizes = np.argsort(subject, kind="stable"), np.bincount(subject)
    return np.add.reduceat(variables[:, order], np.cumsum(sizes) - sizes, axis=1) / sizes


def shared_share(variables: FloatArray, subject: IntArray, freedom: int) -> FloatArray:
    """The share (q, 1) of each centred variable's variance that the rows of a subject have in common.

    `freedom` is the number of rows, less the matched strata within which the variables are centred.
    """
    within = variables - subject_means(variables, subject)[:, subject]
    own = np.vecdot(within, within) / (len(subject) - subject.max() - 1)
    return (1 - own / np.maximum(np.sum(variables**2, axis=1) / freedom, 1e-12)).clip(0, 1)[:, None]
