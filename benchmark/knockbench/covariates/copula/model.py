"""Knockoffs from a Gaussian copula with a few latent factors and a sparse graph."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse
from scipy.special import ndtr, ndtri

from knockbench.arrays import FloatArray, IntArray, Rng
from knockbench.checks import check_count
from knockbench.contract.protocols import CovariateModel, Draw, FittedCovariates
from knockbench.covariates.copula import graph
from knockbench.covariates.copula.factors import find_factors
from knockbench.covariates.copula.margins import Copula
from knockbench.covariates.copula.sparse_knockoffs import SparseKnockoffs
from knockbench.data.design import Design
from knockbench.data.ranks import normal_scores, rank_range
from knockbench.errors import NotApplicable
from knockbench.models.regression import explained_basis

# Rounds of imputation. Small tables get more: they often hold columns that nearly determine each other.
_IMPUTATIONS, _IMPUTED_CELLS = (20, 400), 12_000_000
# A row's variance needs so many columns to be known, and matters once it varies by so much between rows.
_UNEVEN_COLUMNS, _UNEVEN_SPREAD = 100, 0.2


@dataclass(frozen=True)
class FactorGraphSampler(CovariateModel):
    """Knockoffs for numeric, tied, binary and categorical columns, with no p x p matrix.

    Each knockoff is a rearrangement of its original's values.

    Parameters
    ----------
    factors : int or "auto"
        The number of latent factors.
    """

    factors: int | str = "auto"

    takes = frozenset({"categorical", "groups", "adjust"})
    description = "a copula model with latent factors and a sparse graph of neighbouring variables"

    def __post_init__(self) -> None:
        if self.factors != "auto":
            check_count("factors", self.factors, least=0)

    def fit(self, design: Design, rng: Rng) -> FittedCovariates:
        return CopulaFit(design, self.factors, rng)


class CopulaFit(FittedCovariates):
    """The fitted model, with one draw of its factors and of the latent values that ties hide."""

    def __init__(self, design: Design, count: int | str, rng: Rng) -> None:
        copula, groups, adjust = Copula(design.X, design.categorical), design.groups, design.adjust
        latent = np.ascontiguousarray(copula.scores)
        n = latent.shape[1]
        # The latent variables are normal scores, so a covariate may act on them through its own.
        given = (
            np.empty((n, 0))
            if adjust is None
            else np.hstack([adjust, normal_scores(*rank_range(adjust.T)).T])
        )
        self.basis = explained_basis(n, given)
        search = _search(latent, self.basis)
        factors = find_factors(search, count, rng)
        if factors.size:
            del search  # its memory serves the next
            self.basis = explained_basis(n, np.hstack([given, factors]))
            search = _search(latent, self.basis)
        parents, root = search.fit(dense=factors.size > 0)
        # With few variables a statistic can fit all their effects, and adjusting would only lose information.
        self._factors = factors if len(latent) > n else None
        residuals = search.residuals
        if len(copula.loose):
            residuals, root = _impute(latent, copula, self.basis, parents, root, rng)

        self.group = np.unique(
            copula.source if groups is None else groups[copula.source], return_inverse=True
        )[1]
        self.copula, self.latent = copula, latent.astype(np.float32)
        self.innovations = (root @ residuals).astype(np.float32)
        self.root = root
        variance = _row_variance(self.innovations, self.basis)
        self.row_root = _row_root(self.innovations, self.basis, variance)
        # Where samples differ in spread, ranks leave an extreme one far from normal, so it keeps its values.
        uneven = len(latent) >= _UNEVEN_COLUMNS and variance.std() > _UNEVEN_SPREAD
        self.row_values = np.sort(self.latent, axis=0) if uneven else None

    @property
    def factors(self) -> FloatArray | None:
        return self._factors

    def knockoffs(self, copies: int, rng: Rng) -> Draw:
        return partial(self._draw, SparseKnockoffs(self.root, self.group, copies, rng))

    def _draw(self, knockoffs: SparseKnockoffs, rng: Rng) -> FloatArray:
        copies, (q, n) = knockoffs.copies, self.latent.shape
        noise = rng.standard_normal((copies, q, n), np.float32)
        for own in noise:
            own[:] = _less(
                own @ self.row_root if self.row_root.ndim == 2 else own * self.row_root, self.basis
            )
        drawn = np.empty((copies, self.copula.p, n))
        for out, departure in zip(drawn, knockoffs.departures(self.innovations, noise), strict=True):
            latent = np.add(self.latent, departure, out=departure)
            if self.row_values is not None:
                np.put_along_axis(latent, np.argsort(latent, axis=0), self.row_values, axis=0)
            self.copula.observe(latent, out)
        return drawn.transpose(0, 2, 1)


def _less(variables: FloatArray, basis: FloatArray) -> FloatArray:
    """The residuals of each row of `variables` on an orthonormal basis."""
    basis = basis.astype(variables.dtype, copy=False)
    fitted = np.dot(variables @ basis, basis.T)
    return np.subtract(variables, fitted, out=fitted)


def _search(latent: FloatArray, basis: FloatArray) -> graph.Search:
    """The search for a graph of the residuals on `basis`."""
    n, terms = basis.shape
    if n - terms < 3:
        raise NotApplicable(f"{n} rows are too few for knockoffs given {terms - 1} other terms")
    return graph.Search(_less(latent, basis), n - terms)


def _impute(
    latent: FloatArray, copula: Copula, basis: FloatArray, parents: IntArray, root: sparse.csr_array, rng: Rng
) -> tuple[FloatArray, sparse.csr_array]:
    """Draw the latent values that ties hide, in place, and return their residuals and root (stochastic EM).

    Scores alone understate how strongly tied columns depend on the others.
    """
    start = rng.uniform(ndtr(copula.lower), ndtr(copula.upper))
    latent[copula.loose] = ndtri(start.clip(1e-12, 1 - 1e-12))
    residuals = _less(latent, basis)
    for _ in range(np.clip(_IMPUTED_CELLS // latent.size, *_IMPUTATIONS)):
        graph.impute(latent, residuals, root, copula.loose, copula.lower, copula.upper, rng)
        residuals = _less(latent, basis)
        root = graph.fit_root(residuals, parents, len(basis) - basis.shape[1])
    return residuals, root


def _row_variance(innovations: FloatArray, basis: FloatArray) -> FloatArray:
    """How noisy each sample is, shrunk to 1 as far as sampling error explains the differences."""
    squares = np.square(innovations)
    free = np.maximum(1 - np.vecdot(basis, basis), 1e-3)
    variance = squares.mean(axis=0, dtype=float) / free
    fourth = np.einsum("ij,ij->j", squares, squares) / len(squares) / free**2
    error = max((fourth - variance**2).mean(), 2.0) / len(innovations)
    return (1 + max(0, 1 - error / max(variance.var(), 1e-12)) * (variance - variance.mean())).clip(0)


def _row_root(innovations: FloatArray, basis: FloatArray, variance: FloatArray) -> FloatArray:
    """A root of the covariance between rows that all variables share: (n, n), or its diagonal if n is large.

    Weak factors remain in the innovations, and knockoffs without them would be told from their originals.
    """
    q, n = innovations.shape
    if n > q:
        return np.sqrt(variance, dtype=np.float32)
    sample = (innovations.T @ innovations).astype(float) / q
    target = _less(_less(np.diag(variance), basis).T, basis)
    shrinkage = min(1, np.trace(sample) ** 2 / q / max(np.square(sample - target).sum(), 1e-12))
    values, vectors = np.linalg.eigh(shrinkage * target + (1 - shrinkage) * sample)
    return ((vectors * np.sqrt(values.clip(0))) @ vectors.T).astype(np.float32)
