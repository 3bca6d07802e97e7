"""Knockoffs from a Gaussian copula with a few latent factors and a sparse graph."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import ndtr, ndtri

from knockbench.arrays import FloatArray, IntArray, Rng
from knockbench.checks import check_count
from knockbench.contract.protocols import CovariateModel, Draw, FittedCovariates
from knockbench.covariates.copula import graph
from knockbench.covariates.copula.factors import find_factors
from knockbench.covariates.copula.margins import Copula
from knockbench.covariates.copula.resampling import Resampler
from knockbench.covariates.copula.rows import less, residuals_of, row_root, row_variance, shared_share
from knockbench.covariates.copula.sparse_knockoffs import SparseKnockoffs
from knockbench.data.coded import Coded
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

    takes = frozenset({"categorical", "groups", "adjust", "strata", "subject"})
    description = "a copula model with latent factors and a sparse graph of neighbouring variables"

    def __post_init__(self) -> None:
        if self.factors != "auto":
            check_count("factors", self.factors, least=0)

    def fit(self, design: Design, rng: Rng) -> "CopulaFit":
        return CopulaFit(
            Copula(Coded.of(design.X), design.categorical), design.groups, design, self.factors, rng
        )


class CopulaFit(FittedCovariates):
    """The fitted model, with one draw of its factors. Of `rows` it reads only what is known of the rows."""

    is_drawn = True

    def __init__(
        self, copula: Copula, groups: IntArray | None, rows: Design, count: int | str, rng: Rng
    ) -> None:
        self.copula, self.subject = copula, rows.subject
        n, given = copula.n, rows.fixed
        if given is None:
            given = np.empty((n, 0))
        else:  # the latent variables are normal scores, so a covariate may act on them through its own
            given = np.hstack([given, normal_scores(*rank_range(given.T)).T])
        self.basis = explained_basis(n, given)
        search = _search(copula, self.basis)
        factors = find_factors(search, count, rng)
        if factors.size:
            del search  # its memory serves the next
            self.basis = explained_basis(n, np.hstack([given, factors]))
            search = _search(copula, self.basis)
        self.parents, self.root = search.fit(dense=factors.size > 0)
        # With few variables a statistic can fit all their effects, and adjusting would only lose information.
        self._factors = factors if len(copula.source) > n else None
        labels = copula.source if groups is None else groups[copula.source]
        self.group = np.unique(labels, return_inverse=True)[1]

    @property
    def factors(self) -> FloatArray | None:
        return self._factors

    def knockoffs(self, copies: int, rng: Rng) -> Draw:
        """This also draws the latent values that ties hide."""
        latent, residuals, root = self._imputed(rng)
        knockoffs = SparseKnockoffs(root, self.group, copies, rng)
        latent, innovations = latent.astype(np.float32), (root @ residuals).astype(np.float32)
        (q, n), subject = latent.shape, self.subject
        variance = row_variance(innovations, self.basis)
        mixing = row_root(innovations, self.basis, variance) if subject is None else np.sqrt(variance)
        shared = 0 if subject is None else shared_share(innovations, subject)
        # Where samples differ in spread, ranks leave an extreme one far from normal, so it keeps its values.
        uneven = q >= _UNEVEN_COLUMNS and variance.std() > _UNEVEN_SPREAD
        row_values = np.sort(latent, axis=0) if uneven else None

        def draw(rng: Rng) -> FloatArray:
            noise = rng.standard_normal((copies, q, n), np.float32)
            for own in noise:
                if subject is not None:
                    common = rng.standard_normal((q, subject.max() + 1))[:, subject]
                    own[:] = np.sqrt(shared) * common + np.sqrt(1 - shared) * own
                own[:] = less(own @ mixing if mixing.ndim == 2 else own * mixing, self.basis)
            drawn = np.empty((copies, self.copula.p, n))
            for out, departure in zip(drawn, knockoffs.departures(innovations, noise), strict=True):
                moved = np.add(latent, departure, out=departure)
                if row_values is not None:
                    np.put_along_axis(moved, np.argsort(moved, axis=0), row_values, axis=0)
                out[:] = self.copula.observe(moved)
            return drawn.transpose(0, 2, 1)

        return draw

    def resample(self, code: IntArray, rng: Rng) -> None:
        """Fill `code` (p, n), as in `Coded`, with a copy of each column that is drawn given all the others.

        Each is a knockoff of its own column. Together they are no knockoff matrix.
        """
        self._resampler(code, rng)

    @property
    def own_share(self) -> FloatArray:
        """The share (p,) of each column's variance that is not explained by those outside its group."""
        source = self.copula.source
        return np.bincount(source, self._resampler.own_share) / np.bincount(source)

    def rows(self, n: int, rng: Rng) -> FloatArray:
        """New rows (n, p). Each takes the factors and adjusters of a random row of the data."""
        from scipy.sparse.linalg import spsolve

        latent, residuals, root = self._imputed(rng)
        new = (latent - residuals)[:, rng.integers(latent.shape[1], size=n)]
        new += spsolve(root.tocsc(), rng.standard_normal(new.shape)).reshape(new.shape)
        return self.copula.observe(new).T

    @cached_property
    def _resampler(self) -> Resampler:
        return Resampler(self.copula, self.root, self.group, self.basis, self.subject)

    def _imputed(self, rng: Rng) -> tuple[FloatArray, FloatArray, sparse.csr_array]:
        """The latent values with a draw of those that ties hide, their residuals and root (stochastic EM).

        Scores alone understate how strongly tied columns depend on the others.
        """
        latent, basis, root = self.copula.scores().astype(float), self.basis, self.root
        loose, lower, upper = self.copula.bounds()
        if not len(loose):
            return latent, less(latent, basis), root
        latent[loose] = ndtri(rng.uniform(ndtr(lower), ndtr(upper)).clip(1e-12, 1 - 1e-12))
        residuals = less(latent, basis)
        for _ in range(np.clip(_IMPUTED_CELLS // latent.size, *_IMPUTATIONS)):
            graph.impute(latent, residuals, root, loose, lower, upper, rng)
            residuals = less(latent, basis)
            root = graph.fit_root(residuals, self.parents, len(basis) - basis.shape[1])
        return latent, residuals, root


def _search(copula: Copula, basis: FloatArray) -> graph.Search:
    """The search for a graph of the residuals on `basis`."""
    n, terms = basis.shape
    if n - terms < 3:
        raise NotApplicable(f"{n} rows are too few for knockoffs given {terms - 1} other terms")
    return graph.Search(residuals_of(copula, basis), n - terms)
