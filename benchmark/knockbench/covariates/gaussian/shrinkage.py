"""The sampler of Shen et al. (2019): Gaussian knockoffs from a shrunken correlation matrix."""

from dataclasses import dataclass

from knockbench.arrays import Rng
from knockbench.contract.protocols import CovariateModel, FittedCovariates
from knockbench.covariates.gaussian.fitted import DenseFit, LowRankFit
from knockbench.covariates.gaussian.residuals import residuals, shrinkage_intensity, shrunk
from knockbench.data.design import Design


@dataclass(frozen=True)
class ShrinkageSampler(CovariateModel):
    """Equicorrelated knockoffs from (1 - L) R + L I, with Schafer and Strimmer's L.

    For p > n, s = min(1, 2L) and no p x p matrix is formed. Strongly correlated columns give a small L, and
    so knockoffs that are near copies and have little power.
    """

    takes = frozenset({"groups", "adjust", "strata"})
    description = "a Gaussian model with a shrinkage estimate of the covariance"
    references = ("Shen et al. (2019), Cancers",)

    def fit(self, design: Design, rng: Rng) -> FittedCovariates:
        data = residuals(design)
        gram = data.gram()
        intensity = shrinkage_intensity(data, gram)
        if data.z.shape[1] > len(design.X):
            return LowRankFit(data, gram, intensity, "equi")
        return DenseFit(data, shrunk(gram, intensity), "equi")
