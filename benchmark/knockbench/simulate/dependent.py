"""Covariates that depend on each other, on an adjuster or on a matched set, in ways that are not linear."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from knockbench.arrays import FloatArray, Rng
from knockbench.checks import check_between, check_choice, check_count
from knockbench.data.columns import standardise
from knockbench.data.design import Design
from knockbench.simulate.covariates import Correlated
from knockbench.simulate.data import Sample

_ACTIONS: dict[str, Callable[[FloatArray], FloatArray]] = {
    "curve": np.square,
    "steps": lambda a: np.digitize(a, [-1, 0, 1]) % 2.0,
    "wave": lambda a: np.sin(3 * a),
}


@dataclass(frozen=True)
class Derived(Correlated):
    """Log-normal AR(1) measurements, and then noisy ratios, sums, maxima and 0/1 flags of them.

    Unlike a decoy, a derived column can be true.

    Parameters
    ----------
    n, p, rho
    derived_share : float
        The share of the columns that are derived, each from two random measurements.
    blur : float
        The standard deviation of the noise on each one's logarithm. A flag is cut after the noise.
    """

    derived_share: float = 0.5
    blur: float = 0.15

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("p", self.p, 2)
        check_between("derived_share", self.derived_share, 0, 1)
        check_between("blur", self.blur, 0)

    def _draw(self, rng: Rng) -> Design:
        X = np.exp(0.5 * self._chain(rng).X)
        measured = max(2, round((1 - self.derived_share) * self.p))
        for turn, j in enumerate(range(measured, self.p)):
            a, b = X[:, rng.choice(measured, 2, replace=False)].T
            error = np.exp(self.blur * rng.standard_normal(self.n))
            forms = a / b * error, (a + b) * error, np.maximum(a, b) * error, a * error > 1.5
            X[:, j] = forms[turn % len(forms)]
        return Design(X)


@dataclass(frozen=True)
class Adjusted(Correlated):
    """AR(1) columns, of which some follow a function of one adjuster, such as age.

    The methods get the adjuster as it is. The signal's `confounding` is the outcome's slope on the
    standardised function.

    Parameters
    ----------
    n, p, rho
    acts_by : {"curve", "steps", "wave"}
        For a standard normal adjuster a: a^2; a level that goes up, down and up at -1, 0 and 1; or sin(3 a).
    share : float
        The share of the columns that follow it.
    loading : float
        Their slope on the standardised function.
    """

    acts_by: str = "curve"
    share: float = 0.5
    loading: float = 0.7

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("acts_by", self.acts_by, _ACTIONS)
        check_between("share", self.share, 0, 1, closed=True)
        check_between("loading", self.loading)

    def _draw(self, rng: Rng) -> Sample:
        adjuster = rng.standard_normal((self.n, 1))
        action = standardise(_ACTIONS[self.acts_by](adjuster))
        follows = rng.permutation(self.p) < round(self.share * self.p)
        X = self._chain(rng).X + self.loading * action * follows
        return Sample(Design(X, adjust=60 + 10 * adjuster), Design(X, adjust=action))


@dataclass(frozen=True)
class Matched(Correlated):
    """AR(1) columns in small matched sets, which are given as strata.

    Parameters
    ----------
    n, p, rho
        Rows that are left over join the last set.
    set_size : int
    likeness : float
        A column's correlation between two rows of one set.
    exposed : float, optional
        Makes the columns 0/1 exposures, with this share of ones.
    """

    set_size: int = 2
    likeness: float = 0.3
    exposed: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("set_size", self.set_size, 2)
        check_between("set_size", self.set_size, 2, self.n // 2, closed=True)
        check_between("likeness", self.likeness, 0, 0.99, closed=True)
        if self.exposed is not None:
            check_between("exposed", self.exposed, 0, 1)

    def _draw(self, rng: Rng) -> Design:
        strata = np.minimum(np.arange(self.n) // self.set_size, self.n // self.set_size - 1)
        shared, own = self._chain(rng).X[strata], self._chain(rng).X
        X = np.sqrt(self.likeness) * shared + np.sqrt(1 - self.likeness) * own
        return Design(X if self.exposed is None else ndtri(self.exposed) > X, strata=strata)
