"""Fixed-X knockoffs (Barber and Candes 2015)."""

from dataclasses import dataclass

import numpy as np

from knockbench.arrays import Rng
from knockbench.checks import check_choice
from knockbench.contract.protocols import CovariateModel, Draw, FittedCovariates
from knockbench.covariates.gaussian.fitted import DenseFit
from knockbench.covariates.gaussian.residuals import SINGULAR, Residuals, residuals
from knockbench.covariates.gaussian.s_solvers import S_METHODS
from knockbench.covariates.gaussian.second_order import check_dense
from knockbench.data.design import Design
from knockbench.errors import NotApplicable


@dataclass(frozen=True)
class FixedXSampler(CovariateModel):
    """Knockoffs that match X's sample covariance exactly, and assume nothing of its distribution.

    They need n > 2p, a linear model with Gaussian noise, and a statistic that depends on the data only
    through Z'Z and Z'y.

    Parameters
    ----------
    s : {"maxent", "mvr", "sdp", "equi"}
        See `solve_s`.
    """

    s: str = "maxent"

    takes = frozenset({"groups", "adjust", "strata"})
    description = "the fixed-X construction"
    fixed_x = True

    def __post_init__(self) -> None:
        check_choice("s", self.s, S_METHODS)

    def fit(self, design: Design, rng: Rng) -> FittedCovariates:
        check_dense(design.X.shape[1])
        return _FixedFit(residuals(design), self.s)


@dataclass(frozen=True)
class _FixedFit(FittedCovariates):
    data: Residuals
    s: str

    def knockoffs(self, copies: int, rng: Rng) -> Draw:
        n, p = self.data.X.shape
        if self.data.dof < (copies + 1) * self.data.z.shape[1]:
            terms = n - self.data.dof - 1
            adjusted = f" + {terms} terms for adjusters and strata" if terms else ""
            raise NotApplicable(f"needs n > {copies + 1}p{adjusted}, but n = {n} and p = {p}")
        correlation = self.data.gram()
        if np.linalg.eigvalsh(correlation)[0] < SINGULAR:
            raise NotApplicable("needs linearly independent columns, but some are collinear")
        return DenseFit(self.data, correlation, self.s, estimated=True).knockoffs(copies, rng)
