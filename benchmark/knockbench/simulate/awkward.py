"""Outcomes that the usual likelihoods do not contain. Each is called as `outcome(eta, rng)`."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from knockbench.arrays import FloatArray, IntArray, Rng
from knockbench.checks import check_between, check_share
from knockbench.data.design import Design
from knockbench.data.survival import Survival
from knockbench.data.valued import Binary, Continuous, Count
from knockbench.errors import InputError
from knockbench.simulate.planning import Overdispersed
from knockbench.simulate.responses import Gaussian


@dataclass(frozen=True)
class Spread:
    """Normal values with mean 0, whose log variance is the centred predictor."""

    direction: ClassVar[int] = 0

    def __call__(self, eta: FloatArray, rng: Rng) -> Continuous:
        return Continuous(np.exp((eta - eta.mean()) / 2) * rng.standard_normal(len(eta)))


@dataclass(frozen=True)
class Outliers(Gaussian):
    """The predictor plus normal errors, of which a few are gross.

    Parameters
    ----------
    noise : float
        The standard deviation of the usual errors.
    outlier_share : float
        The share of the rows, rounded up, that have a gross error.
    outlier_size : float
        How many standard deviations of the outcome it adds or takes away.
    """

    outlier_share: float = 0.01
    outlier_size: float = 20.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_share("outlier_share", self.outlier_share)
        check_between("outlier_size", self.outlier_size, 0)

    def __call__(self, eta: FloatArray, rng: Rng) -> Continuous:
        y = super().__call__(eta, rng).values.copy()
        rows = _some_rows(len(y), self.outlier_share, rng)
        y[rows] += self.outlier_size * y.std() * rng.choice([-1, 1], len(rows))
        return Continuous(y)


@dataclass(frozen=True)
class MistypedCounts(Overdispersed):
    """Counts of which a few are replaced by 9999.

    Parameters
    ----------
    mean_count, excess
    outlier_share : float
        The share of the rows, rounded up, that are mistyped.
    """

    outlier_share: float = 0.002

    def __post_init__(self) -> None:
        super().__post_init__()
        check_share("outlier_share", self.outlier_share)

    def __call__(self, eta: FloatArray, rng: Rng) -> Count:
        y = super().__call__(eta, rng).values.copy()
        y[_some_rows(len(y), self.outlier_share, rng)] = 9999
        return Count(y)


@dataclass(frozen=True)
class ZeroInflated(Overdispersed):
    """Counts of which some are 0 whatever the predictor.

    Parameters
    ----------
    mean_count, excess
        Those of the other counts.
    zero_share : float
        The chance of such a zero.
    """

    zero_share: float = 0.4

    def __post_init__(self) -> None:
        super().__post_init__()
        check_between("zero_share", self.zero_share, 0, 1)

    def __call__(self, eta: FloatArray, rng: Rng) -> Count:
        return Count(super().__call__(eta, rng).values * (rng.random(len(eta)) >= self.zero_share))


@dataclass(frozen=True)
class CrossingHazards:
    """Times with the hazard exp(eta) at first and exp(-eta) later, for the centred predictor.

    Parameters
    ----------
    crossing : float
        The time at which the effects turn round.
    follow_up : float
        The mean of the exponential censoring times.
    """

    crossing: float = 0.7
    follow_up: float = 4.0

    direction: ClassVar[int] = 0

    def __post_init__(self) -> None:
        check_between("crossing", self.crossing, 0)
        check_between("follow_up", self.follow_up, 0)

    def __call__(self, eta: FloatArray, rng: Rng) -> Survival:
        hazard = np.exp(eta - eta.mean())
        early, late = rng.exponential(1 / hazard), self.crossing + rng.exponential(hazard)
        event = np.where(early < self.crossing, early, late)
        censoring = rng.exponential(self.follow_up, len(eta))
        return Survival(np.minimum(event, censoring), event <= censoring)


@dataclass(frozen=True)
class OneCase:
    """One case in each stratum, as in a matched study. An amplitude is a conditional log odds ratio."""

    def __call__(self, eta: FloatArray, rng: Rng, source_design: Design | None = None) -> Binary:
        if source_design is None or source_design.strata is None:
            raise InputError("one case in each set needs covariates with strata, such as matched")
        strata = source_design.strata
        # The largest of these falls on each row with a chance in proportion to exp(eta).
        utility = eta + rng.gumbel(size=len(eta))
        largest = np.full(strata.max() + 1, -np.inf)
        np.maximum.at(largest, strata, utility)
        return Binary(utility == largest[strata])


def _some_rows(n: int, share: float, rng: Rng) -> IntArray:
    return rng.choice(n, int(np.ceil(share * n)), replace=False)
