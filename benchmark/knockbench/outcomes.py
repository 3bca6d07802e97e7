"""Outcome types, each with its loss, gradient and curvature."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from knockbench.arrays import FloatArray, IntArray, kernel
from knockbench.errors import InputError


class Derivatives(NamedTuple):
    """A loss and its derivatives with respect to a linear predictor of shape (..., n)."""

    loss: FloatArray  # (...,): minus the log likelihood, summed over rows
    residual: FloatArray  # (..., n): minus the gradient
    curvature: FloatArray  # (..., n): the diagonal of the Hessian


class HessianRoot(NamedTuple):
    """The whole Hessian H of each fit, in a form that costs O(n) to apply.

    Visit the rows in `order` with a running mean m that starts at 0. Each row adds (scale (x - m))^2 to
    x'Hx, and then moves m by share (x - m). Where rows are independent, every share is 0.
    """

    order: IntArray  # (n,)
    scale: FloatArray  # (..., n), in that order
    share: FloatArray  # (..., n), in that order


class Outcome(ABC):
    """An outcome, whose type picks the loss.

    Methods work on a stack of fits at once: `eta` and `weights` have shape (..., n), and a weight
    of 0 leaves a row out, as cross-validation needs.
    """

    kind: ClassVar[str]
    scale: ClassVar[str] = ""  # that of the linear predictor, unless it is the outcome's own
    has_intercept: ClassVar[bool] = True
    has_dispersion: ClassVar[bool] = True  # whether tests and intervals estimate one from the residuals
    index: Any = None  # the row labels of a pandas input, so that a mismatch with X can be refused

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    @abstractmethod
    def plain(self) -> Any:
        """What a user's plugin receives as y."""

    @abstractmethod
    def offset(self, weights: FloatArray) -> FloatArray:
        """The best constant predictor of each fit, with shape (...,)."""

    @abstractmethod
    def derivatives(self, eta: FloatArray, weights: FloatArray) -> Derivatives:
        """The weighted loss at `eta`, with its derivatives."""

    def hessian_root(self, eta: FloatArray, weights: FloatArray) -> HessianRoot:
        """The Hessian of the weighted loss at `eta`."""
        scale = np.sqrt(self.derivatives(eta, weights).curvature)
        return HessianRoot(np.arange(len(self)), scale, np.zeros(scale.shape))

    def null_fit(self) -> Derivatives:
        """The derivatives at the best constant predictor, on all rows."""
        ones = np.ones(len(self))
        return self.derivatives(self.offset(ones) * ones, ones)


class Valued(Outcome):
    """An outcome with one number a row."""

    def __init__(self, values: ArrayLike) -> None:
        self.values, self.index = _numbers("the outcome", values), _labels(values)
        if np.ptp(self.values) == 0:
            raise InputError(f"the outcome is constant: every value is {self.values[0]:g}")

    def __len__(self) -> int:
        return len(self.values)

    @property
    def plain(self) -> FloatArray:
        return self.values.copy()

    def _mean(self, weights: FloatArray) -> FloatArray:
        return weights @ self.values / weights.sum(axis=-1)


class Continuous(Valued):
    """A real-valued outcome. The loss is half the sum of squares."""

    kind = "continuous"

    def offset(self, weights: FloatArray) -> FloatArray:
        return self._mean(weights)

    def derivatives(self, eta: FloatArray, weights: FloatArray) -> Derivatives:
        error = self.values - eta
        residual = weights * error
        return Derivatives(np.vecdot(residual, error) / 2, residual, weights)


class Binary(Valued):
    """An outcome with two values, of which the later in sort order counts as 1. The loss is logistic."""

    kind, scale = "binary", "log odds"
    has_dispersion = False

    def __init__(self, values: ArrayLike) -> None:
        labels = _column("the outcome", values)
        if labels.dtype.kind in "biuf":
            labels = _numbers("the outcome", labels)
        elif any(label is None or label != label for label in labels.tolist()):
            raise InputError("the outcome has missing values")
        self.levels, codes = np.unique(labels, return_inverse=True)
        if len(self.levels) != 2:
            shown = ", ".join(map(str, self.levels[:5])) + ", ..." * (len(self.levels) > 5)
            raise InputError(f"a binary outcome has two values, but this one has {len(self.levels)}: {shown}")
        super().__init__(codes)
        self.index = _labels(values)

    def offset(self, weights: FloatArray) -> FloatArray:
        mean = np.clip(self._mean(weights), 1e-9, 1 - 1e-9)  # a fold may hold one class only
        return np.log(mean / (1 - mean))

    def derivatives(self, eta: FloatArray, weights: FloatArray) -> Derivatives:
        odds = np.exp(-np.abs(eta))
        chance = np.where(eta > 0, 1, odds) / (1 + odds)
        loss = np.log1p(odds) + np.maximum(eta, 0) - self.values * eta
        curvature = odds / (1 + odds) ** 2
        return Derivatives(np.vecdot(weights, loss), weights * (self.values - chance), weights * curvature)


class Count(Valued):
    """A count. The loss is Poisson, with a log link."""

    kind, scale = "count", "log mean"

    def __init__(self, values: ArrayLike) -> None:
        super().__init__(values)
        wrong = (self.values < 0) | (self.values % 1 != 0)
        if wrong.any():
            raise InputError(f"a count is a whole number of at least 0, not {self.values[wrong][0]:g}")

    def offset(self, weights: FloatArray) -> FloatArray:
        return np.log(np.maximum(self._mean(weights), 1e-9))  # a fold may hold zeros only

    def derivatives(self, eta: FloatArray, weights: FloatArray) -> Derivatives:
        mean = np.exp(np.minimum(eta, 300))
        loss = np.vecdot(weights, mean - self.values * eta)
        return Derivatives(loss, weights * (self.values - mean), weights * mean)


class Survival(Outcome):
    """Right-censored times, with `event` 1 for an event and 0 for a censored row.

    The loss is Cox's partial likelihood, with Breslow's rule for ties.
    """

    kind, scale = "survival", "log hazard"
    has_intercept = has_dispersion = False

    def __init__(self, time: ArrayLike, event: ArrayLike) -> None:
        self.time = _numbers("the survival time", time)
        status = _numbers("the event indicator", event)
        if len(status) != len(self.time):
            raise InputError(f"there are {len(self.time)} times but {len(status)} event indicators")
        self.index, other = _labels(time), _labels(event)
        if self.index is None:
            self.index = other
        elif other is not None and not other.equals(self.index):
            raise InputError("the indexes of time and event differ: align them with event.loc[time.index]")
        if self.time.min() < 0:
            raise InputError(f"survival times cannot be negative, but one is {self.time.min():g}")
        if not np.isin(status, (0, 1)).all():
            found = ", ".join(f"{value:g}" for value in np.unique(status)[:5])
            raise InputError(f"the event indicator must be 1 (event) or 0 (censored), but holds {found}")
        if not status.any():
            raise InputError("there are no events: every row is censored")
        self.event = status.astype(bool)

    def __len__(self) -> int:
        return len(self.time)

    @property
    def plain(self) -> "Survival":
        return Survival(self.time, self.event)

    @cached_property
    def risk_sets(self) -> tuple[IntArray, IntArray]:
        """The rows in order of time, and the bounds of each run of tied times in that order."""
        order = np.argsort(self.time, kind="stable")
        return order, np.append(np.unique(self.time[order], return_index=True)[1], len(order))

    def offset(self, weights: FloatArray) -> FloatArray:
        return np.zeros(weights.shape[:-1])

    def derivatives(self, eta: FloatArray, weights: FloatArray) -> Derivatives:
        shifted = _log_risk(eta, weights)
        events = weights * self.event
        n = len(self)
        log_totals, expected, curvature = _breslow(
            (weights * np.exp(shifted)).reshape(-1, n), events.reshape(-1, n), *self.risk_sets
        )
        loss = log_totals.reshape(eta.shape[:-1]) - np.vecdot(events, shifted)
        return Derivatives(loss, events - expected.reshape(eta.shape), curvature.reshape(eta.shape))

    def hessian_root(self, eta: FloatArray, weights: FloatArray) -> HessianRoot:
        # The Hessian sums a variance over nested risk sets, and Welford's update builds them all in one pass.
        order = self.risk_sets[0][::-1].copy()
        expected = (weights * self.event - self.derivatives(eta, weights).residual).take(order, axis=-1)
        risk = (weights * np.exp(_log_risk(eta, weights))).take(order, axis=-1)
        share = risk / np.maximum(risk.cumsum(axis=-1), 1e-300)
        return HessianRoot(order, np.sqrt(np.maximum(expected * (1 - share), 0)), share)


def _log_risk(eta: FloatArray, weights: FloatArray) -> FloatArray:
    """`eta` less its largest value on the rows in use, with a floor that keeps squared totals in range."""
    top = np.where(weights > 0, eta, -np.inf).max(axis=-1, keepdims=True)
    return np.minimum(np.maximum(eta - top, -300), 0)


@kernel
def _breslow(
    risk: FloatArray, events: FloatArray, order: IntArray, bounds: IntArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """For each fit: the events' summed log risk-set totals, and each row's expected events and curvature."""
    log_totals = np.zeros(len(risk))
    expected, curvature = np.empty(risk.shape), np.empty(risk.shape)
    totals = np.empty(len(bounds) - 1)
    for fit in range(len(risk)):
        total = 0.0
        for run in range(len(totals) - 1, -1, -1):
            for place in range(bounds[run], bounds[run + 1]):
                total += risk[fit, order[place]]
            totals[run] = total
        hazard = second = 0.0
        for run in range(len(totals)):
            count = 0.0
            for place in range(bounds[run], bounds[run + 1]):
                count += events[fit, order[place]]
            if count > 0:
                log_totals[fit] += count * np.log(totals[run])
                hazard += count / totals[run]
                second += count / totals[run] ** 2
            for place in range(bounds[run], bounds[run + 1]):
                row = order[place]
                expected[fit, row] = risk[fit, row] * hazard
                curvature[fit, row] = max(expected[fit, row] - risk[fit, row] ** 2 * second, 0.0)
    return log_totals, expected, curvature


def valued_kinds() -> dict[str, type[Valued]]:
    """The outcome types with one number a row, by name."""
    return {each.kind: each for each in Valued.__subclasses__()}


def as_outcome(y: Any) -> Outcome:
    """`y` itself if it is an outcome; otherwise the type that its values suggest.

    Two values or labels are binary, whole numbers that start at 0 or 1 are counts, a structured
    array of (event, time) is survival, and other numbers are continuous.
    """
    if isinstance(y, Outcome):
        return y
    values = _column("the outcome", y)
    if values.dtype.names and len(values.dtype.names) == 2:
        first, second = values.dtype.names
        time_first = values.dtype[second].kind == "b" or "time" in first.lower()
        return Survival(*(values[name] for name in ((first, second) if time_first else (second, first))))
    if values.dtype.kind not in "biuf" and any(isinstance(value, str) for value in values.tolist()):
        return Binary(values)
    outcome = Continuous(values)
    levels = np.unique(outcome.values)
    if len(levels) == 2:
        return Binary(outcome.values)
    return Count(values) if levels[0] in (0, 1) and not (levels % 1).any() else outcome


def _labels(values: Any) -> Any:
    return values.index if hasattr(values, "iloc") else None


def _column(what: str, values: ArrayLike) -> np.ndarray:
    column = np.asarray(values)
    if column.ndim == 2 and column.shape[1] == 1:
        column = column[:, 0]
    if column.ndim != 1 or not len(column):
        raise InputError(f"{what} must have one value a row, but has shape {column.shape}")
    return column


def _numbers(what: str, values: ArrayLike) -> FloatArray:
    column = _column(what, values)
    try:
        numbers = column.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be numeric: {error}") from None
    if not np.isfinite(numbers).all():
        row = np.flatnonzero(~np.isfinite(numbers))[0]
        raise InputError(f"{what} is missing or infinite at position {row}")
    return numbers
