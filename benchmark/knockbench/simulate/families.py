"""Simulated covariates with the structures of real measurements. Each is called as `covariates(rng)`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtri, softmax

from knockbench.arrays import FloatArray, Rng
from knockbench.checks import check_between, check_count
from knockbench.data.design import Design
from knockbench.errors import InputError
from knockbench.simulate.covariates import Correlated, Drawn, Sized, check_size
from knockbench.simulate.data import Sample

_ROUNDING = 1e-6  # on the correlation scale: a matrix that was saved with six decimals must pass


@dataclass(frozen=True)
class GivenCovariance(Drawn):
    """Gaussian rows with your own covariance.

    Parameters
    ----------
    n : int
    matrix : nested lists of shape (p, p), optional
    path : str, optional
        In place of `matrix`, a CSV file of its numbers. It may have row and column names, as R writes them.
    """

    n: int
    matrix: Sequence[Sequence[float]] | None = None
    path: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.matrix is None) == (self.path is None):
            raise InputError("give the covariance either as matrix or as path")
        check_size(self.n, len(self._root))

    @property
    def columns(self) -> int:
        """How many columns a draw has."""
        return len(self._root)

    @cached_property
    def _covariance(self) -> FloatArray:
        try:
            matrix = np.array(self.matrix, dtype=float) if self.path is None else _read_square(self.path)
        except (TypeError, ValueError):
            raise InputError("the covariance must be a square matrix of numbers") from None
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
            raise InputError(f"the covariance must be a square matrix, but has shape {matrix.shape}")
        if not np.isfinite(matrix).all() or not (matrix.diagonal() > 0).all():
            raise InputError("the covariance must be finite, with positive variances on its diagonal")
        return matrix

    @cached_property
    def _root(self) -> FloatArray:
        """A matrix R with R'R equal to the covariance, which may be singular."""
        spread = np.sqrt(self._covariance.diagonal())
        correlation = self._covariance / np.outer(spread, spread)
        if not np.allclose(correlation, correlation.T, rtol=0, atol=_ROUNDING):
            raise InputError("the covariance must be symmetric")
        values, vectors = np.linalg.eigh(correlation)
        if values[0] < -_ROUNDING * len(values):
            raise InputError("the covariance must be positive semidefinite, but has an eigenvalue below 0")
        return (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T * spread

    def _draw(self, rng: Rng) -> Design:
        X = rng.standard_normal((self.n, self.columns)) @ self._root
        return Design(X, covariance=lambda: self._covariance)


@dataclass(frozen=True)
class HeavyTailed(Correlated):
    """Multivariate t rows with unit variances and AR(1) correlations. Whole rows are extreme together.

    Parameters
    ----------
    n, p, rho
    df : float
        The degrees of freedom, above 2.
    """

    df: float = 4.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_between("df", self.df, 2)

    def _draw(self, rng: Rng) -> Design:
        chain = self._chain(rng)
        return replace(chain, X=chain.X * np.sqrt((self.df - 2) / rng.chisquare(self.df, (self.n, 1))))


@dataclass(frozen=True)
class Factor(Sized):
    """Shared factors with uneven loadings, modules, and noise whose size is uniform on 0.2 to 1.

    Parameters
    ----------
    n, p
    factors : int
    loading : float
        The standard deviation of the normal loadings.
    gamma_shape : float, optional
        Makes the factors skewed, with this gamma distribution in place of the standard normal.
    modules : int
        Each column also loads on one of so many further factors, with a loading uniform on 0 to 0.8.
    """

    factors: int = 3
    loading: float = 0.6
    gamma_shape: float | None = None
    modules: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("factors", self.factors, 0)
        check_count("modules", self.modules, 0)
        check_size(max(self.n, self.p), max(self.factors, self.modules, 1))
        check_between("loading", self.loading, 0, closed=True)
        if self.gamma_shape is not None:
            check_between("gamma_shape", self.gamma_shape, 0)

    def _draw(self, rng: Rng) -> Design:
        n, p, shape = self.n, self.p, (self.n, self.factors)
        scores = (
            rng.standard_normal(shape) if self.gamma_shape is None else rng.gamma(self.gamma_shape, 1, shape)
        )
        X = scores @ rng.normal(0, self.loading, (self.factors, p))
        if self.modules:
            membership = rng.integers(self.modules, size=p)
            X += rng.standard_normal((n, self.modules))[:, membership] * rng.uniform(0, 0.8, p)
        return Design(X + rng.standard_normal((n, p)) * rng.uniform(0.2, 1, p))


@dataclass(frozen=True)
class Mixture(Correlated):
    """AR(1) columns in unlabelled subpopulations, each with its own means.

    Parameters
    ----------
    n, p, rho
    components : int
    separation : float
        The standard deviation of a column's means among the components.
    """

    components: int = 3
    separation: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("components", self.components)
        check_between("components", self.components, 1, self.n, closed=True)
        check_between("separation", self.separation, 0, closed=True)

    def _draw(self, rng: Rng) -> Design:
        means = rng.normal(0, self.separation, (self.components, self.p))
        return Design(self._chain(rng).X + means[rng.integers(self.components, size=self.n)])


@dataclass(frozen=True)
class Genotypes(Correlated):
    """Counts of 0, 1 or 2 minor alleles. Each of two haplotypes is a thresholded AR(1) chain.

    Parameters
    ----------
    n, p, rho
    rarest : float
        The minor alleles' frequencies are uniform from this to a half.
    """

    rarest: float = 0.05

    def __post_init__(self) -> None:
        super().__post_init__()
        check_between("rarest", self.rarest, 0, 0.5)

    def _draw(self, rng: Rng) -> Design:
        cuts = ndtri(rng.uniform(self.rarest, 0.5, self.p))
        return Design(np.sum([cuts > self._chain(rng).X for _ in range(2)], axis=0))


@dataclass(frozen=True)
class Compositional(Correlated):
    """Proportions of log-normal AR(1) abundances in a sample of reads, so that rare ones have zeros.

    Parameters
    ----------
    n, p, rho
    unevenness : float
        The standard deviation of the columns' mean log abundances.
    reads : int
        In each row.
    """

    unevenness: float = 1.5
    reads: int = 1000

    def __post_init__(self) -> None:
        super().__post_init__()
        check_between("unevenness", self.unevenness, 0, closed=True)
        check_count("reads", self.reads)

    def _shares(self, rng: Rng) -> FloatArray:
        return softmax(self._chain(rng).X + rng.normal(0, self.unevenness, self.p), axis=1)

    def _draw(self, rng: Rng) -> Design | Sample:
        return Design(rng.multinomial(self.reads, self._shares(rng)) / self.reads)


@dataclass(frozen=True)
class Squares(Sized):
    """Independent normal columns, and then their blurred squares: dependence that no correlation shows.

    Parameters
    ----------
    n, p
    blur : float
        The standard deviation of the noise on each square.
    """

    blur: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        check_between("blur", self.blur, 0)

    def _draw(self, rng: Rng) -> Design:
        X, half = rng.standard_normal((self.n, self.p)), self.p // 2
        X[:, self.p - half :] = X[:, :half] ** 2 + self.blur * X[:, self.p - half :]
        return Design(X)


def _read_square(path: str) -> FloatArray:
    """The numbers of a square CSV file, which may have column names, or both row and column names."""
    import pandas as pd

    cells = pd.read_csv(path, header=None, dtype=str).to_numpy()
    has_row_names = pd.isna(pd.to_numeric(cells[0, 0], errors="coerce")) and len(cells) == cells.shape[1]
    p = cells.shape[1] - int(has_row_names)
    return cells[1:, -p:].astype(float) if len(cells) == p + 1 else cells.astype(float)
