"""Fixed-X knockoffs (Barber and Candes 2015)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from knockbench.arrays import FloatArray, IntArray, Rng
from knockbench.errors import NotApplicable, check_choice
from knockbench.knockoffs.conditional import Draw, dense_draws
from knockbench.knockoffs.covariance import SINGULAR, residuals
from knockbench.knockoffs.filter import Sampler
from knockbench.knockoffs.gaussian import check_dense
from knockbench.knockoffs.lasso_statistics import LassoEntry
from knockbench.knockoffs.s_solvers import S_METHODS, solve_s
from knockbench.outcomes import Outcome


@dataclass(frozen=True)
class FixedXSampler(Sampler):
    """Knockoffs that match X's sample covariance exactly, and assume nothing of its distribution.

    They need n > 2p, a linear model with Gaussian noise, and a statistic that depends on the data only
    through Z'Z and Z'y.

    Parameters
    ----------
    s : {"maxent", "mvr", "sdp", "equi"}
        See `solve_s`.
    """

    s: str = "maxent"
    fixed_x: ClassVar[bool] = True

    def __post_init__(self) -> None:
        check_choice("s", self.s, S_METHODS)

    def prepare(
        self,
        X: FloatArray,
        rng: Rng,
        copies: int = 1,
        groups: IntArray | None = None,
        adjust: FloatArray | None = None,
    ) -> Draw:
        """Solve for s on X, of shape (n, p). The result draws knockoffs of shape (copies, n, p)."""
        n, p = X.shape
        check_dense(p)
        data = residuals(X, adjust, groups)
        if data.dof < (copies + 1) * data.z.shape[1]:
            adjusted = f" + {n - data.dof - 1} adjustment covariates" * (adjust is not None)
            raise NotApplicable(f"needs n > {copies + 1}p{adjusted}, but n = {n} and p = {p}")
        correlation = data.gram()
        if np.linalg.eigvalsh(correlation)[0] < SINGULAR:
            raise NotApplicable("needs linearly independent columns, but some are collinear")
        return dense_draws(data, correlation, solve_s(correlation, self.s, copies), copies, exact=True)


@dataclass(frozen=True)
class SignedMaxEntry(LassoEntry):
    """Barber and Candes's statistic: the first entry point among a variable's copies, signed by its winner.

    The later copies get importance 0, so that the filter's difference is the signed maximum.
    """

    def prepare(
        self, Z: FloatArray, rng: Rng, adjust: FloatArray | None = None, copies: int = 1
    ) -> Callable[[Outcome, Rng], FloatArray]:
        """Prepare the lasso on Z, of shape (n, (copies + 1) p)."""
        entry_points = self._until_one_of(copies + 1, Z, adjust)

        def importances(y: Outcome, rng: Rng) -> FloatArray:
            entry = entry_points(y, rng).reshape(copies + 1, -1)
            return np.where(entry == entry.max(axis=0), entry, 0).ravel()

        return importances
