"""The five families: how each reads its outcome, and what it predicts.

In `expected` and `simulate`, `eta` has shape (draws, n) and `extras` has shape (draws, q).
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from numbers import Number
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from knockbench.arrays import FloatArray, Rng
from knockbench.checks import check_choice, check_count
from knockbench.data.outcome_types import as_outcome
from knockbench.data.survival import Survival
from knockbench.data.valued import Binary, Continuous, Count
from knockbench.errors import InputError
from knockbench.models.horseshoe import likelihoods

MOST_LEVELS = 100  # of an ordinal outcome, and intervals of a survival outcome


class Family(ABC):
    """An outcome of `n` rows, with the model for it."""

    extras: ClassVar[str] = ""  # the name of the family's own parameters
    has_intercept: ClassVar[bool] = True
    n: int

    @abstractmethod
    def expected(self, eta: FloatArray, extras: FloatArray) -> FloatArray:
        """The prediction of each draw."""

    @abstractmethod
    def simulate(self, eta: FloatArray, extras: FloatArray, rng: Rng) -> np.ndarray:
        """One new outcome for each draw and row."""


class Gaussian(Family):
    """Sampled on the standardised outcome, so that its unit does not matter."""

    extras = "sigma"

    def __init__(self, y: Any) -> None:
        values = Continuous(y).values
        self.n, self.centre, self.unit = len(values), values.mean(), values.std()
        self.standardised = (values - self.centre) / self.unit

    def expected(self, eta: FloatArray, extras: FloatArray) -> FloatArray:
        return eta

    def simulate(self, eta: FloatArray, extras: FloatArray, rng: Rng) -> np.ndarray:
        return rng.normal(eta, extras)


class Linked(Family):
    """A family that is not Gaussian."""

    @abstractmethod
    def likelihood(self, intercept_sd: float) -> likelihoods.Likelihood: ...


class Bernoulli(Linked):
    def __init__(self, y: Any) -> None:
        self.outcome = Binary(y)
        self.n = len(self.outcome)

    def likelihood(self, intercept_sd: float) -> likelihoods.Likelihood:
        return likelihoods.Logistic(self.outcome)

    def expected(self, eta: FloatArray, extras: FloatArray) -> FloatArray:
        return expit(eta)

    def simulate(self, eta: FloatArray, extras: FloatArray, rng: Rng) -> np.ndarray:
        return self.outcome.levels[rng.binomial(1, expit(eta))]


class NegativeBinomial(Linked):
    extras = "shape"

    def __init__(self, y: Any) -> None:
        self.counts = Count(y).values
        self.n = len(self.counts)

    def likelihood(self, intercept_sd: float) -> likelihoods.Likelihood:
        return likelihoods.NegativeBinomial(self.counts)

    def expected(self, eta: FloatArray, extras: FloatArray) -> FloatArray:
        return np.exp(eta)

    def simulate(self, eta: FloatArray, extras: FloatArray, rng: Rng) -> np.ndarray:
        rate = rng.gamma(extras, np.exp(eta) / extras)
        return rng.poisson(np.minimum(rate, 1e18))  # the most that an integer holds


class Ordinal(Linked):
    """The levels are an ordered categorical's, used or not, or else the distinct numbers."""

    extras, has_intercept = "thresholds", False

    def __init__(self, y: Any) -> None:
        categories = getattr(getattr(y, "dtype", None), "categories", None)
        if categories is not None and y.dtype.ordered:
            self.levels = np.asarray(categories)
            self.codes = Continuous(np.asarray(getattr(y, "cat", y).codes)).values.astype(np.intp)
            if self.codes.min() < 0:
                raise InputError(f"the outcome is missing at position {self.codes.argmin()}")
        elif any(isinstance(value, str) for value in np.ravel(y).tolist()):
            raise InputError("text levels need an order: use pandas.Categorical(y, levels, ordered=True)")
        else:
            _, first, self.codes = np.unique(Continuous(y).values, return_index=True, return_inverse=True)
            self.levels = np.ravel(y)[first]
        if len(self.levels) > MOST_LEVELS:
            raise InputError(f"an ordinal outcome has at most {MOST_LEVELS} levels, not {len(self.levels)}")
        self.n = len(self.codes)

    def likelihood(self, intercept_sd: float) -> likelihoods.Likelihood:
        return likelihoods.ProportionalOdds(self.codes, len(self.levels), intercept_sd)

    def expected(self, eta: FloatArray, extras: FloatArray) -> FloatArray:
        """Each level's probability, with shape (draws, n, levels)."""
        return np.diff(expit(extras[:, None] - eta[..., None]), prepend=0, append=1)

    def simulate(self, eta: FloatArray, extras: FloatArray, rng: Rng) -> np.ndarray:
        latent = rng.logistic(eta)
        return self.levels[sum(latent > threshold[:, None] for threshold in extras.T)]


class PiecewiseExponential(Linked):
    """`intervals` is their number, each with an equal share of the events, or the times between them."""

    extras, has_intercept = "log_baseline", False

    def __init__(self, y: Any, intervals: int | ArrayLike) -> None:
        if not isinstance(y, Survival):
            if getattr(getattr(y, "dtype", None), "names", None) is None:
                raise InputError("the survival family needs kb.Survival(time, event) as its outcome")
            y = as_outcome(y)
        self.time, self.event, self.n = y.time, y.event, len(y)
        if not self.time.any():
            raise InputError("every survival time is 0")
        if isinstance(intervals, Number | str | None):
            check_count("intervals", intervals)
            shares = np.linspace(0, 1, min(int(intervals), MOST_LEVELS + 1) + 1)[1:-1]  # type: ignore
            cuts = np.quantile(self.time[self.event], shares)
        else:
            cuts = np.asarray(intervals, dtype=float)
            if cuts.ndim != 1 or not (np.diff(cuts, prepend=-1e-300) > 0).all():
                raise InputError(f"intervals must be a count, or increasing times, not {intervals!r}")
        self.cuts = np.unique(cuts[(cuts > 0) & (cuts < self.time.max())])
        if len(self.cuts) >= MOST_LEVELS:
            raise InputError(f"there can be at most {MOST_LEVELS} intervals")

    def likelihood(self, intercept_sd: float) -> likelihoods.Likelihood:
        crude = np.log(self.event.sum() / self.time.sum())
        return likelihoods.PiecewiseExponential(self.time, self.event, self.cuts, crude, intercept_sd)

    def expected(self, eta: FloatArray, extras: FloatArray) -> FloatArray:
        """The log relative hazard."""
        return eta

    def simulate(self, eta: FloatArray, extras: FloatArray, rng: Rng) -> np.ndarray:
        """Event times, uncensored. The last interval's hazard goes on for ever."""
        time, left = np.zeros(eta.shape), rng.exponential(np.exp(-eta))
        widths = np.diff(self.cuts, prepend=0, append=np.inf)
        for width, hazard in zip(widths, np.exp(extras.T)[..., None], strict=True):
            time += np.clip(left / hazard, 0, width)
            left -= hazard * width
        return time


_PLAIN: dict[str, Callable[[Any], Family]] = {
    "gaussian": Gaussian,
    "bernoulli": Bernoulli,
    "negative_binomial": NegativeBinomial,
    "ordinal": Ordinal,
}


def read_outcome(family: str, y: Any, intervals: int | Sequence[float]) -> Family:
    """The named family for `y`, or an error that says why they do not fit."""
    check_choice("family", family, [*_PLAIN, "survival"])
    if family == "survival":
        return PiecewiseExponential(y, intervals)
    if isinstance(y, Survival):
        raise InputError(f"a survival outcome needs family='survival', not {family!r}")
    return _PLAIN[family](y.values if isinstance(y, Binary | Continuous | Count) else y)
