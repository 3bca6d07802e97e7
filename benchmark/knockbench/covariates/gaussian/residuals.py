"""What the Gaussian samplers model: X's standardised residuals, and estimates of their correlation."""

from dataclasses import dataclass

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, IntArray, Rng
from knockbench.data.columns import varies
from knockbench.data.design import Design
from knockbench.errors import NotApplicable
from knockbench.models.regression import explained_basis

# A correlation matrix with an eigenvalue below this is singular for our purposes.
SINGULAR = 1e-7


@dataclass(frozen=True)
class Residuals:
    """X less its regression on an intercept and any adjusters and strata, with unit variances.

    Knockoffs keep the fitted part, and get noise that is orthogonal to it. That conditions on the
    regression's sufficient statistic, so its unknown coefficients cost no exactness (Huang and Janson 2020).

    The columns of a group are replaced by their principal components. A diagonal D for the components is a
    block-diagonal D for the columns, so nothing else needs to know about groups.
    """

    design: Design
    z: FloatArray  # (n, r): the components that vary
    basis: FloatArray  # (n, a): orthonormal, and spans the intercept and `design.fixed`
    correlation: FloatArray | None  # (r, r): that of z, if X's covariance was given
    live: BoolArray  # (p,): which components are in z; the others are their own knockoffs
    spread: FloatArray  # (p,): the residuals' standard deviations
    loadings: list[tuple[IntArray, FloatArray]]  # each group's columns, and the map back from its components

    @property
    def X(self) -> FloatArray:
        """The columns, (n, p)."""
        return self.design.X

    @property
    def dof(self) -> int:
        """The degrees of freedom of each residual column."""
        return len(self.X) - self.basis.shape[1] - self.design.absorbed

    def gram(self) -> FloatArray:
        """The sample correlation matrix, or for p > n the (n, n) matrix with the same spectrum."""
        short = self.z if self.z.shape[1] > len(self.z) else self.z.T
        return short @ short.T / self.dof

    def noise(self, rng: Rng, copies: int) -> FloatArray:
        """Standard normal noise of shape (copies, n, r), orthogonal to `basis` and to any matched strata."""
        noise = rng.standard_normal((copies, *self.z.shape))
        for block in noise:
            block[:] = self.design.within(block)
            block -= np.dot(self.basis, self.basis.T @ block)
        return noise

    def moved(self, shift: FloatArray) -> FloatArray:
        """X after z has moved by `shift`, of shape (copies, n, r), which is overwritten."""
        if not self.live.all():
            part, shift = shift, np.zeros((len(shift), *self.X.shape))
            shift[..., self.live] = part
        for columns, loading in self.loadings:
            shift[..., columns] = shift[..., columns] @ loading
        shift *= self.spread
        shift += self.X
        return shift


def residuals(design: Design, covariance: FloatArray | None = None) -> Residuals:
    """Standardise X by its own variances, or by those of a given (p, p) `covariance`."""
    X = design.X
    basis = explained_basis(len(X), design.fixed)
    dof = len(X) - basis.shape[1] - design.absorbed
    if dof < 2:
        raise NotApplicable(f"needs at least {len(X) - dof + 2} rows, but has {len(X)}")
    z = X - X.mean(axis=0)
    total = np.einsum("ij,ij->j", z, z) / dof
    z = design.within(z)
    if design.fixed is not None:
        z -= basis @ (basis.T @ z)
    variance = np.einsum("ij,ij->j", z, z) / dof if covariance is None else covariance.diagonal()
    live = varies(X) & (variance > 1e-14 * total)
    spread = np.sqrt(variance)
    scale = 1 / np.where(live, spread, np.inf)
    z *= scale
    correlation = None if covariance is None else covariance * np.outer(scale, scale)

    loadings = []
    for columns in _members(design.groups):
        part = z[:, columns]
        block = part.T @ part / dof if correlation is None else correlation[np.ix_(columns, columns)]
        values, vectors = np.linalg.eigh(block)
        vectors *= np.where(np.arange(1, len(columns) + 1) ** 0.5 @ vectors < 0, -1, 1)  # a repeatable sign
        live[columns] = values > SINGULAR
        whiten = vectors / np.sqrt(np.where(live[columns], values, np.inf))
        z[:, columns] = part @ whiten
        if correlation is not None:
            correlation[:, columns] = correlation[:, columns] @ whiten
            correlation[columns] = whiten.T @ correlation[columns]
        loadings.append((columns, whiten.T * values[:, None]))
    if not live.any():
        raise NotApplicable("no column varies once the mean and any adjustment covariates are accounted for")
    if not live.all():
        z, correlation = z[:, live], None if correlation is None else correlation[np.ix_(live, live)]
    return Residuals(design, z, basis, correlation, live, spread, loadings)


def _members(groups: IntArray | None) -> list[IntArray]:
    """The columns of each group that has more than one."""
    if groups is None:
        return []
    order = np.argsort(groups, kind="stable")
    runs = np.split(order, np.unique(groups[order], return_index=True)[1][1:])
    return [columns for columns in runs if len(columns) > 1]


def shrinkage_intensity(data: Residuals, gram: FloatArray) -> float:
    """The weight L of the identity in (1 - L) R + L I (Schafer and Strimmer 2005), from `data.gram()`."""
    n, p = data.z.shape
    squares = data.z**2
    fourth = (np.sum(squares.sum(axis=1) ** 2) - np.vdot(squares, squares)) / n  # sum of mean(z_i^2 z_j^2)
    second = (np.vdot(gram, gram) - p) * (data.dof / n) ** 2  # sum of mean(z_i z_j)^2, both over i != j
    if second < 1e-12 * p:
        return 1.0
    return float(np.clip((fourth - second) / (data.dof * second), SINGULAR, 1))


def shrunk(correlation: FloatArray, intensity: float) -> FloatArray:
    """(1 - L) R + L I."""
    estimate = (1 - intensity) * correlation
    np.fill_diagonal(estimate, 1)
    return estimate
