"""Gaussian knockoffs from an estimated or a given covariance."""

from collections.abc import Set
from dataclasses import dataclass
from typing import Any

import numpy as np

from knockbench.arrays import FloatArray, Rng
from knockbench.checks import check_choice
from knockbench.contract.protocols import CovariateModel, FittedCovariates
from knockbench.covariates.gaussian.fitted import DenseFit, LowRankFit
from knockbench.covariates.gaussian.residuals import (
    SINGULAR,
    Residuals,
    residuals,
    shrinkage_intensity,
    shrunk,
)
from knockbench.covariates.gaussian.s_solvers import S_METHODS
from knockbench.data.design import Design
from knockbench.errors import InputError, NotApplicable

DENSE_LIMIT = 5000  # columns; a p x p matrix then takes 200 MB, and solving for s takes minutes
_CHEAP = 500  # up to so many columns, a full s costs little even when p > n


@dataclass(frozen=True, eq=False)
class GaussianSampler(CovariateModel):
    """Second-order Gaussian knockoffs.

    Parameters
    ----------
    s : {"maxent", "mvr", "sdp", "equi"}
        See `solve_s`. The last two can lose their power on equicorrelated columns.
    covariance : "estimate", "true" or a (p, p) array
        "true" takes a simulation's own matrix, and makes the method an oracle. "estimate" takes the sample
        covariance when n > 2p, and the knockoffs are then exact for Gaussian rows. With fewer rows it shrinks
        the correlations toward 0, as much as `ShrinkageSampler` once p >= n. When p exceeds both n and 500,
        s is the best constant for its criterion, so that no p x p matrix is needed.
    """

    s: str = "maxent"
    covariance: Any = "estimate"

    description = "a second-order Gaussian model"

    def __post_init__(self) -> None:
        check_choice("s", self.s, S_METHODS)
        if self.covariance is True:  # how YAML reads the bare word
            object.__setattr__(self, "covariance", "true")
        if isinstance(self.covariance, str):
            check_choice("covariance, unless it is a matrix,", self.covariance, ("estimate", "true"))
        else:
            object.__setattr__(self, "covariance", _checked(self.covariance))

    @property
    def takes(self) -> Set[str]:
        """A known covariance says nothing of the law given adjusters or strata, so it cannot take them."""
        if not isinstance(self.covariance, str):
            return {"groups"}
        return {"groups", "covariance"} if self.covariance == "true" else {"groups", "adjust", "strata"}

    def fit(self, design: Design, rng: Rng) -> FittedCovariates:
        n, p = design.X.shape
        if "adjust" in self.takes:
            if p <= n:
                check_dense(p)
            return self._estimated(residuals(design))
        check_dense(p)
        known = design.input("covariance") if "covariance" in self.takes else self.covariance
        if known is None:
            raise NotApplicable("needs the true covariance, which these data do not have")
        if len(known) != p:
            raise InputError(
                f"the covariance is {len(known)} x {len(known)}, but X has {p} columns "
                "that are neither constant nor duplicates"
            )
        data = residuals(design, known)
        assert data.correlation is not None
        return DenseFit(data, shrunk(data.correlation, SINGULAR), self.s)

    def _estimated(self, data: Residuals) -> FittedCovariates:
        n, p = data.z.shape
        gram = data.gram()
        # Shrinking biases the correlations between originals and knockoffs, which inflates the FDR. So it
        # sets in only as the sample covariance nears singularity, where the knockoffs would be near copies.
        need = min(2 - data.dof / p, 1)
        # The floor lets exactly collinear columns be their own knockoffs, and leaves the others alone.
        intensity = max(need * shrinkage_intensity(data, gram), SINGULAR) if need > 0 else SINGULAR
        if p > max(n, _CHEAP):
            return LowRankFit(data, gram, intensity, self.s)
        correlation = shrunk(gram if p <= n else data.z.T @ data.z / data.dof, intensity)
        return DenseFit(data, correlation, self.s, estimated=True)


def check_dense(p: int) -> None:
    """Refuse p x p work past the limit."""
    if p > DENSE_LIMIT:
        raise NotApplicable(f"needs a p x p matrix, which is limited to {DENSE_LIMIT:,} columns, not {p:,}")


def _checked(covariance: Any) -> FloatArray:
    try:
        matrix = np.array(covariance, dtype=float)
    except (TypeError, ValueError):
        raise InputError("covariance must be estimate, true or a square matrix of numbers") from None
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(
            f"covariance must be estimate, true or a square matrix, but has shape {matrix.shape}"
        )
    if not np.isfinite(matrix).all() or not (matrix.diagonal() > 0).all():
        raise InputError("the covariance must be finite, with positive variances on its diagonal")
    spread = np.sqrt(matrix.diagonal())
    if (np.abs(matrix - matrix.T) > 1e-6 * np.outer(spread, spread)).any():
        raise InputError("the covariance must be symmetric")
    return matrix
