"""Censored times, and Cox's partial likelihood."""

from copy import copy
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from knockbench.arrays import FloatArray, IntArray
from knockbench.data.outcomes import Derivatives, HessianRoot, Outcome, as_numbers, centred_root, row_labels
from knockbench.data.strata import matched_strata
from knockbench.errors import InputError

if TYPE_CHECKING:  # it loads numba, so the methods import it only when they run
    from knockbench.data.risk_sets import RiskSets

# Stands for a risk set that a fold leaves empty. It is below any risk, and its square is in range.
_LEAST_TOTAL = 1e-150


class Survival(Outcome):
    """Right-censored times. The loss is Cox's partial likelihood, with Breslow's rule for ties.

    Parameters
    ----------
    time : array of shape (n,)
        The time of each row's event or censoring.
    event : array of shape (n,)
        1 for an event, and 0 for a censored row.
    entry : array of shape (n,), optional
        When each row came under observation. It is at risk after its entry and up to its time, so a
        patient's start-stop rows do not overlap.
    """

    kind, scale = "survival", "log hazard"
    has_intercept = has_dispersion = False
    is_timed = True
    strata: IntArray | None = None  # set by `stratified`

    def __init__(self, time: ArrayLike, event: ArrayLike, entry: ArrayLike | None = None) -> None:
        self.time = as_numbers("the survival time", time)
        status = as_numbers("the event indicator", event)
        if len(status) != len(self.time):
            raise InputError(f"there are {len(self.time)} times but {len(status)} event indicators")
        self.index = _shared_index(time=time, event=event, entry=entry)
        if self.time.min() < 0:
            raise InputError(f"survival times cannot be negative, but one is {self.time.min():g}")
        if not np.isin(status, (0, 1)).all():
            found = ", ".join(f"{value:g}" for value in np.unique(status)[:5])
            raise InputError(f"the event indicator must be 1 (event) or 0 (censored), but holds {found}")
        if not status.any():
            raise InputError("there are no events: every row is censored")
        self.event = status.astype(bool)
        self.entry = None if entry is None else _checked_entry(entry, self.time)

    def __len__(self) -> int:
        return len(self.time)

    @property
    def plain(self) -> "Survival":
        return Survival(self.time, self.event, self.entry)

    @property
    def parts(self) -> list[FloatArray]:
        return [self.time, self.event.astype(float)]

    @property
    def needs(self) -> frozenset[str]:
        return frozenset() if self.entry is None else frozenset({"entry"})

    def stratified(self, strata: IntArray | None) -> "Survival":
        if strata is None:
            return self
        outcome = copy(self)
        outcome.strata, outcome.matched = strata, matched_strata(strata)
        vars(outcome).pop("risk_sets", None)  # those of the outcome without strata
        return outcome

    def informative_rows(self) -> tuple[int, str]:
        return int(self.event.sum()), "events"

    @cached_property
    def risk_sets(self) -> "RiskSets":
        """Who is at risk at each event time."""
        from knockbench.data.risk_sets import RiskSets

        return RiskSets.of(self.time, self.event, self.entry, self.strata)

    @property
    def _is_nested(self) -> bool:
        """Whether each risk set holds all the later ones, which allows a quicker pass."""
        return self.entry is None and self.strata is None

    @cached_property
    def _runs(self) -> tuple[IntArray, IntArray]:
        """The rows in order of time, and the bounds of each run of tied times in that order."""
        order = np.argsort(self.time, kind="stable")
        return order, np.append(np.unique(self.time[order], return_index=True)[1], len(order))

    @property
    def _latest_first(self) -> IntArray:
        """The rows from the latest time to the earliest, one stratum after another."""
        order = self._runs[0][::-1].copy()
        return order if self.strata is None else order[np.argsort(self.strata[order], kind="stable")]

    def offset(self, weights: FloatArray) -> FloatArray:
        return np.zeros(weights.shape[:-1])

    def derivatives(self, eta: FloatArray, weights: FloatArray) -> Derivatives:
        from knockbench.data.risk_sets import nested_breslow

        shifted = _log_risk(eta, weights)
        events = weights * self.event
        stacked = (weights * np.exp(shifted)).reshape(-1, len(self)), events.reshape(-1, len(self))
        if self._is_nested:
            log_totals, expected, curvature = nested_breslow(*stacked, *self._runs)
        else:
            log_totals, expected, curvature = _breslow(*stacked, self.risk_sets)
        loss = log_totals.reshape(eta.shape[:-1]) - np.vecdot(events, shifted)
        return Derivatives(loss, events - expected.reshape(eta.shape), curvature.reshape(eta.shape))

    def hessian_root(self, eta: FloatArray, weights: FloatArray) -> HessianRoot:
        expected = weights * self.event - self.derivatives(eta, weights).residual
        if self.entry is not None or (self.strata is not None and self.matched is None):
            return centred_root(np.maximum(expected, 0), self.matched)
        # The Hessian sums a variance over nested risk sets, and Welford's update builds them all in one pass.
        order = self._latest_first
        expected = expected.take(order, axis=-1)
        risk = (weights * np.exp(_log_risk(eta, weights))).take(order, axis=-1)
        totals = risk.cumsum(axis=-1) if self.matched is None else self.matched.running_sums(risk)
        share = risk / np.maximum(totals, 1e-300)
        return HessianRoot(order, np.sqrt(np.maximum(expected * (1 - share), 0)), share)

    def hessian_times(self, X: FloatArray, eta: FloatArray, weights: FloatArray) -> FloatArray:
        from knockbench.data.risk_sets import root_squared_times

        if self._is_nested:
            return root_squared_times(np.ascontiguousarray(X), *self.hessian_root(eta, weights))
        return self._expected_deviations(X, eta, weights)[0].T

    def count_law(self, eta: FloatArray, weights: FloatArray) -> tuple[FloatArray, float]:
        """On the clock of its cumulative hazard, a row's events are a Poisson process."""
        return np.maximum(self.event - self.derivatives(eta, weights).residual, 0), 0.0

    def row_scores(self, X: FloatArray, eta: FloatArray, weights: FloatArray) -> FloatArray:
        """The score residuals of Lin and Wei (1989)."""
        expected, means = self._expected_deviations(X, eta, weights)
        observed = weights * self.event * (X.T - means[:, self.risk_sets.stop - 1])
        return (observed - expected).T

    def _expected_deviations(
        self, X: FloatArray, eta: FloatArray, weights: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Each row's hazard times x - mean(x), summed over its risk sets (k, n); and the means (k, times)."""
        sets, risk = self.risk_sets, weights * np.exp(_log_risk(eta, weights))
        totals = np.maximum(sets.at_risk(risk[None]), _LEAST_TOTAL)
        hazard = sets.at_event((weights * self.event)[None]) / totals
        means = sets.at_risk(risk * X.T) / totals
        return risk * (X.T * sets.while_followed(hazard) - sets.while_followed(hazard * means)), means


def _shared_index(**inputs: ArrayLike | None) -> Any:
    """The row labels of those inputs that have any, which must agree."""
    labelled = [(name, index) for name, each in inputs.items() if (index := row_labels(each)) is not None]
    for (first, index), (name, other) in pairwise(labelled):
        if not other.equals(index):
            raise InputError(
                f"the indexes of {first} and {name} differ: align them with {name}.loc[{first}.index]"
            )
    return labelled[0][1] if labelled else None


def _checked_entry(entry: ArrayLike, time: FloatArray) -> FloatArray:
    start = as_numbers("the entry time", entry)
    if len(start) != len(time):
        raise InputError(f"there are {len(time)} times but {len(start)} entry times")
    if (late := start >= time).any():
        row = late.argmax()
        raise InputError(
            f"a row must enter before its time, but position {row} enters at {start[row]:g} "
            f"and ends at {time[row]:g}"
        )
    return start


def _log_risk(eta: FloatArray, weights: FloatArray) -> FloatArray:
    """`eta` less its largest value on the rows in use, with a floor that keeps squared totals in range."""
    top = np.where(weights > 0, eta, -np.inf).max(axis=-1, keepdims=True)
    return np.minimum(np.maximum(eta - top, -300), 0)


def _breslow(
    risk: FloatArray, events: FloatArray, sets: "RiskSets"
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """For each fit: the events' summed log risk-set totals, and each row's expected events and curvature."""
    totals, counts = np.maximum(sets.at_risk(risk), _LEAST_TOTAL), sets.at_event(events)
    expected = risk * sets.while_followed(counts / totals)
    curvature = np.maximum(expected - risk**2 * sets.while_followed(counts / totals**2), 0)
    return np.vecdot(counts, np.log(totals)), expected, curvature
