"""Censored times, and Cox's partial likelihood."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from knockbench.arrays import FloatArray, IntArray
from knockbench.compiled import kernel
from knockbench.data.outcomes import Derivatives, HessianRoot, Outcome, as_numbers, row_labels
from knockbench.errors import InputError


class Survival(Outcome):
    """Right-censored times. The loss is Cox's partial likelihood, with Breslow's rule for ties.

    Parameters
    ----------
    time : array of shape (n,)
        The time of each row's event or censoring.
    event : array of shape (n,)
        1 for an event, and 0 for a censored row.
    """

    kind, scale = "survival", "log hazard"
    has_intercept = has_dispersion = False
    is_timed = True

    def __init__(self, time: ArrayLike, event: ArrayLike) -> None:
        self.time = as_numbers("the survival time", time)
        status = as_numbers("the event indicator", event)
        if len(status) != len(self.time):
            raise InputError(f"there are {len(self.time)} times but {len(status)} event indicators")
        self.index, other = row_labels(time), row_labels(event)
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

    @property
    def parts(self) -> list[FloatArray]:
        return [self.time, self.event.astype(float)]

    def informative_rows(self) -> tuple[int, str]:
        return int(self.event.sum()), "events"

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
