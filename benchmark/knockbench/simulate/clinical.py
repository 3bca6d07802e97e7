"""Covariates as clinical studies have them: with gaps, visits, centres or a treatment that was chosen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from knockbench.arrays import Rng
from knockbench.checks import check_between, check_choice, check_count
from knockbench.data.design import Design
from knockbench.simulate.covariates import Correlated
from knockbench.simulate.data import Sample
from knockbench.simulate.families import Compositional
from knockbench.simulate.signals import check_positions


@dataclass(frozen=True)
class Incomplete(Correlated):
    """AR(1) columns with values missing at random. The outcome is drawn from the complete ones.

    Parameters
    ----------
    n, p, rho
    missing_share : float
        The chance that a value is missing, in a typical row.
    dependence : float
        If it is not 0, every other column is complete, and this is the slope of the log odds of a gap on the
        complete column to its left.
    """

    missing_share: float = 0.25
    dependence: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_between("missing_share", self.missing_share, 0, 1, closed=True)
        check_between("dependence", self.dependence)

    def _draw(self, rng: Rng) -> Sample:
        source = self._chain(rng)
        chance = np.full(source.X.shape, float(self.missing_share))
        if self.dependence:
            chance[:, ::2] = 0
            chance[:, 1::2] = expit(logit(self.missing_share) + self.dependence * source.X[:, :-1:2])
        return Sample(Design(np.where(rng.random(chance.shape) < chance, np.nan, source.X)), source)


@dataclass(frozen=True)
class Visits(Correlated):
    """AR(1) columns in runs of rows that share a subject.

    Parameters
    ----------
    n, p, rho
    visits : int
        The rows of each subject.
    likeness : float
        A column's correlation between two visits of one subject.
    """

    visits: int = 4
    likeness: float = 0.807

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("visits", self.visits)
        check_between("likeness", self.likeness, 0, 1, closed=True)

    def _draw(self, rng: Rng) -> Design:
        subject = np.arange(self.n) // self.visits
        lasting, passing = self._chain(rng), self._chain(rng)
        X = np.sqrt(self.likeness) * lasting.X[subject] + np.sqrt(1 - self.likeness) * passing.X
        return replace(lasting, X=X, subject=subject)


@dataclass(frozen=True)
class Observational(Correlated):
    """AR(1) markers, some of which decide who is treated.

    Parameters
    ----------
    n, p, rho
    deciders : list of positions
    preference : float
        The slope of the log odds of treatment on their sum.
    """

    deciders: Sequence[int] = (0,)
    preference: float = 0.7

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positions("deciders", self.deciders, self.p)
        check_between("preference", self.preference)

    def _draw(self, rng: Rng) -> Design:
        design = self._chain(rng)
        chance = expit(self.preference * design.X[:, list(self.deciders)].sum(axis=1))
        return replace(design, treatment=(rng.random(self.n) < chance).astype(float))


@dataclass(frozen=True)
class Centres(Correlated):
    """AR(1) columns from several centres or trials, each with its own means.

    Parameters
    ----------
    n, p, rho
    centres : int
    separation : float
        The standard deviation of a column's means among the centres.
    given_as : {"strata", "adjust"}
        How the methods learn of the centres. To adjust for them, they get a dummy for all but the first.
    """

    centres: int = 12
    separation: float = 0.7
    given_as: str = "strata"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("centres", self.centres, 2)
        check_between("centres", self.centres, 2, self.n // 2, closed=True)
        check_between("separation", self.separation, 0, closed=True)
        check_choice("given_as", self.given_as, ("strata", "adjust"))

    def _draw(self, rng: Rng) -> Design:
        centre = rng.permutation(self.n) % self.centres
        X = self._chain(rng).X + rng.normal(0, self.separation, (self.centres, self.p))[centre]
        if self.given_as == "strata":
            return Design(X, strata=centre)
        return Design(X, adjust=np.eye(self.centres)[centre, 1:])


@dataclass(frozen=True)
class Sequenced(Compositional):
    """Read counts at uneven depths. Signals are planted in their log counts per million.

    With `confounding`, the standardised log depth moves the outcome as a batch would. Methods get what
    `--transform log-cpm` makes of the counts: their logarithms, and the log depth to adjust for.

    Parameters
    ----------
    n, p, rho, unevenness
    reads : int
        The median depth.
    depth_spread : float
        The standard deviation of the log depth.
    raw : bool
        Give the methods the counts as they are.
    """

    depth_spread: float = 0.7
    raw: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_between("depth_spread", self.depth_spread, 0, 3, closed=True)
        check_choice("raw", self.raw, (False, True))

    def _draw(self, rng: Rng) -> Sample:
        from knockbench.tables.apply.transforms import log_depths, transformed
        from knockbench.tables.dataset import coded

        batch = rng.standard_normal(self.n)
        depth = np.ceil(self.reads * np.exp(self.depth_spread * batch)).astype(np.int64)
        counts = rng.multinomial(depth, self._shares(rng)).astype(float)
        table = coded(counts, [str(j) for j in range(self.p)], {})
        logged = transformed(table, "log-cpm", []).X
        given = Design(counts) if self.raw else Design(logged, adjust=log_depths(table))
        return Sample(given, Design(logged, adjust=batch))
