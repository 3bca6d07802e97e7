"""A Gaussian model after its fit, in the two forms that its correlation matrix can have."""

from dataclasses import dataclass

from knockbench.arrays import FloatArray, Rng
from knockbench.contract.protocols import Draw, FittedCovariates
from knockbench.covariates.gaussian.conditional import dense_draws, low_rank_draws
from knockbench.covariates.gaussian.residuals import Residuals
from knockbench.covariates.gaussian.s_solvers import solve_s


@dataclass(frozen=True)
class DenseFit(FittedCovariates):
    """The residuals are normal with a (p, p) `correlation`."""

    data: Residuals
    correlation: FloatArray
    s: str
    estimated: bool = False  # whether to match the sample's moments exactly, where the rows allow it

    def knockoffs(self, copies: int, rng: Rng) -> Draw:
        exact = self.estimated and self.data.dof >= (copies + 1) * len(self.correlation)
        return dense_draws(
            self.data, self.correlation, solve_s(self.correlation, self.s, copies), copies, exact
        )


@dataclass(frozen=True)
class LowRankFit(FittedCovariates):
    """For p > n: the correlation is the sample's, shrunk toward the identity with weight `intensity`."""

    data: Residuals
    gram: FloatArray  # (n, n)
    intensity: float
    s: str

    def knockoffs(self, copies: int, rng: Rng) -> Draw:
        return low_rank_draws(self.data, self.gram, self.intensity, self.s, copies)
