"""The survival family: a hazard that is constant in intervals, of real time or of the data's own clock."""

from collections.abc import Sequence
from numbers import Number
from typing import Any

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, Rng
from knockbench.checks import check_count
from knockbench.errors import InputError
from knockbench.models.horseshoe import divergences, likelihoods
from knockbench.models.horseshoe.clock import Clock
from knockbench.models.horseshoe.families import Linked

MOST_INTERVALS = 100  # their baselines move jointly, at a cubic cost
# On the Nelson-Aalen clock, strong effects still bend the baseline. This many intervals follow the bend.
CLOCK_INTERVALS = 16
WIDEST = 12.0  # of a log relative hazard in a clock, so that a difference of two readings keeps some digits


class PiecewiseExponential(Linked):
    """A hazard of exp(baseline_k + eta) in interval k.

    Parameters
    ----------
    entry, time, event : arrays of shape (n,)
    cuts : array of shape (intervals - 1,)
        The times between the intervals, each of which includes its end.
    """

    extras, ratio, has_intercept = "log_baseline", "hazard_ratio", False

    def __init__(self, entry: FloatArray, time: FloatArray, event: BoolArray, cuts: FloatArray) -> None:
        self.values, self.cuts = np.column_stack((entry, time, event)), cuts
        self.crude = np.log(event.sum() / (time - entry).sum())

    @property
    def labels(self) -> list[str]:
        return [str(number) for number in range(1, len(self.cuts) + 2)]

    @property
    def exposure(self) -> FloatArray:
        """Each row's time at risk in each interval, with shape (n, intervals)."""
        entry, time, _ = self.values.T
        return np.diff(np.clip([0, *self.cuts, np.inf], entry[:, None], time[:, None]))

    @property
    def real_cuts(self) -> FloatArray:
        """The cuts in the outcome's own time."""
        return self.cuts

    def absorb(self, intercept: FloatArray, extras: FloatArray) -> tuple[FloatArray, FloatArray]:
        return np.zeros_like(intercept), extras + intercept[..., None]

    def likelihood(self, intercept_sd: float) -> likelihoods.Likelihood:
        time, event = self.values[:, 1], self.values[:, 2]
        last = np.searchsorted(self.cuts, time)
        return likelihoods.PiecewiseExponential(self.exposure, event, last, self.crude, intercept_sd)

    def expected(self, eta: FloatArray, extras: FloatArray) -> FloatArray:
        """The log relative hazard."""
        return eta

    def simulate(self, eta: FloatArray, extras: FloatArray, rng: Rng) -> np.ndarray:
        """Event times from time 0, uncensored. The last interval's hazard goes on for ever."""
        time, left = np.zeros(eta.shape), rng.exponential(np.exp(-eta))
        widths = np.diff(self.cuts, prepend=0, append=np.inf)
        for width, hazard in zip(widths, np.exp(extras.T)[..., None], strict=True):
            time += np.clip(left / hazard, 0, width)
            left -= hazard * width
        return time

    def log_likelihood(self, eta: FloatArray, extras: FloatArray) -> FloatArray:
        _, time, event = self.values.T
        log_hazard = eta + extras[:, np.searchsorted(self.cuts, time)]
        return event * log_hazard - np.exp(eta) * (np.exp(extras) @ self.exposure.T)

    def divergence(self, eta: FloatArray, extras: FloatArray) -> divergences.Divergence:
        hazard = np.exp(eta).T @ np.exp(extras) / len(eta)
        return divergences.Rates(hazard, self.exposure, extras.mean(axis=0))


class OnOwnClock(PiecewiseExponential):
    """The same model on the Nelson-Aalen clock, so that only the order of the times matters.

    The arguments are those of `Clock`. What a user reads is turned back into real time.
    """

    def __init__(self, entry: FloatArray, time: FloatArray, event: BoolArray, risk: FloatArray) -> None:
        self.rows, self.clock, self.end = (entry, time, event), Clock(entry, time, event, risk), time.max()
        self._real_cuts = _cuts_at_events(time[event])
        cuts = self.clock.read(self._real_cuts)
        super().__init__(self.clock.read(entry), self.clock.read(time), event, cuts)
        # How fast the clock runs in each interval, on average.
        self.pace = np.diff([0, *cuts, self.clock.readings[-1]]) / np.diff([0, *self._real_cuts, self.end])

    @property
    def real_cuts(self) -> FloatArray:
        return self._real_cuts

    def given(self, eta: FloatArray) -> "OnOwnClock":
        """The family on Breslow's clock for a first fit `eta`, of shape (n,).

        Strong effects bend the baseline on the Nelson-Aalen clock. Holding it straight would shrink them.
        """
        family = OnOwnClock(*self.rows, np.exp(np.clip(eta - eta.mean(), -WIDEST, WIDEST)))
        family.offset = self.offset
        # The clock is the baseline of the mean row, so that row's hazard on it is 1.
        family.crude = 0.0
        return family

    def reported(self, extras: FloatArray) -> FloatArray:
        """The log of each interval's mean hazard in real time."""
        return extras + np.log(self.pace)

    def simulate(self, eta: FloatArray, extras: FloatArray, rng: Rng) -> np.ndarray:
        reading = super().simulate(eta, extras, rng)
        beyond = reading - self.clock.readings[-1]
        return np.where(beyond > 0, self.end + beyond / self.pace[-1], self.clock.time_at(reading))


def read_survival(y: Any, intervals: int | Sequence[float] | None) -> PiecewiseExponential:
    """The family for a timed outcome. `intervals` is as in `HorseshoeRegression`."""
    if not y.time.any():
        raise InputError("every survival time is 0")
    if intervals is None:
        # Without an entry time, a row is at risk even of an event at time 0.
        entry = np.full(len(y), -np.inf) if y.entry is None else y.entry
        if y.strata is None:
            return OnOwnClock(entry, y.time, y.event, np.ones(len(y)))
        return _on_a_clock_for_each(y, entry)
    if isinstance(intervals, Number | str):
        check_count("intervals", intervals)
        shares = np.linspace(0, 1, min(int(intervals), MOST_INTERVALS + 1) + 1)[1:-1]  # type: ignore
        cuts = np.quantile(y.time[y.event], shares)
    else:
        cuts = np.asarray(intervals, dtype=float)
        if cuts.ndim != 1 or not ((cuts >= 0).all() and (np.diff(cuts) > 0).all()):
            raise InputError(f"intervals must be a count, or increasing times, not {intervals!r}")
    cuts = np.unique(cuts[(cuts > 0) & (cuts < y.time.max())])
    if len(cuts) >= MOST_INTERVALS:
        raise InputError(f"there can be at most {MOST_INTERVALS} intervals")
    entry = np.zeros(len(y)) if y.entry is None else np.maximum(y.entry, 0)
    return PiecewiseExponential(entry, y.time, y.event, cuts)


def _on_a_clock_for_each(y: Any, entry: FloatArray) -> PiecewiseExponential:
    """Each stratum's clock gives its baseline a shape of its own. Its level needs a dummy column."""
    start, stop = np.empty(len(y)), np.empty(len(y))
    for stratum in np.unique(y.strata):
        rows = y.strata == stratum
        clock = Clock(entry[rows], y.time[rows], y.event[rows], np.ones(rows.sum()))
        start[rows], stop[rows] = clock.read(entry[rows]), clock.read(y.time[rows])
    return PiecewiseExponential(start, stop, y.event, _cuts_at_events(stop[y.event]))


def _cuts_at_events(times: FloatArray) -> FloatArray:
    """Those of the events' times that part them into about equal shares."""
    cuts = np.quantile(times, np.linspace(0, 1, CLOCK_INTERVALS + 1)[1:-1], method="inverted_cdf")
    return np.unique(cuts[(cuts > 0) & (cuts < times.max())])
