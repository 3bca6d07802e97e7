"""The share of patients who have had the event, over time, by the levels of a variable."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from knockbench.analysis.terms import Variable, short_number
from knockbench.arrays import BoolArray, FloatArray, IntArray

_MOST_LEVELS = 4  # in one panel; the commonest are drawn


@dataclass(frozen=True)
class FollowUp:
    """Rows that are at risk after `entry`, up to and including `time`. Every array has shape (n,)."""

    entry: FloatArray
    time: FloatArray
    event: BoolArray
    competing: BoolArray  # ended by another kind of event

    def take(self, rows: BoolArray) -> "FollowUp":
        """These rows only."""
        return FollowUp(self.entry[rows], self.time[rows], self.event[rows], self.competing[rows])

    def at_risk(self, times: FloatArray) -> IntArray:
        """How many rows are at risk at each of `times`."""
        return np.searchsorted(np.sort(self.entry), times) - np.searchsorted(np.sort(self.time), times)

    def incidence(self) -> tuple[FloatArray, FloatArray]:
        """The times of the events of any kind, and Aalen and Johansen's cumulative incidence at each.

        Without competing events, this is one minus the Kaplan-Meier estimate.
        """
        ended = self.event | self.competing
        times, which, endings = np.unique(self.time[ended], return_inverse=True, return_counts=True)
        events = np.bincount(which, self.event[ended], len(times))
        at_risk = self.at_risk(times)
        free_before = np.append(1, np.cumprod(1 - endings / at_risk))[:-1]
        return times, np.cumsum(free_before * events / at_risk)


@dataclass(frozen=True)
class Cohort:
    """The rows behind one curve."""

    label: str
    level: int  # its place among the panel's levels
    arm: int
    follow_up: FollowUp


def cohorts(follow_up: FollowUp, variable: Variable | None, arms: Variable | None) -> list[Cohort]:
    """The rows split by a variable's levels or thirds; with a treatment, by arm and half.

    Rows in which the variable was not measured are left out.
    """
    everyone = [("", np.ones(len(follow_up.time), dtype=bool))]
    by_arm = everyone if arms is None else [(arms.label(code), arms.x == code) for code in arms.values]
    by_level = everyone if variable is None else _levels(variable, 3 if arms is None else 2)
    found = []
    for level, (level_label, in_level) in enumerate(by_level):
        for arm, (arm_label, in_arm) in enumerate(by_arm):
            if (rows := in_level & in_arm).any():
                label = ", ".join(filter(None, [level_label, arm_label and f"arm {arm_label}"]))
                found.append(Cohort(label or "all", level, arm, follow_up.take(rows)))
    return found


def median_follow_up(time: FloatArray, ended: BoolArray) -> float:
    """The median time to censoring, with rows that `ended` taken as censored; infinity if there is none."""
    from lifelines import KaplanMeierFitter

    return float(KaplanMeierFitter().fit(time, ~ended).median_survival_time_)


def _levels(variable: Variable, parts: int) -> Sequence[tuple[str, BoolArray]]:
    x, values = variable.x, variable.values
    if variable.labels or len(values) <= parts + 1:
        counts = np.unique(variable.observed, return_counts=True)[1]
        commonest = np.sort(values[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]])
        return [(variable.label(value), variable.measured & (x == value)) for value in commonest]
    cuts = np.unique(np.minimum(variable.quantiles(np.arange(1, parts) / parts), values[-2]))
    ends = [short_number(cut) for cut in cuts]
    between = [f"{low} to {high}" for low, high in zip(ends, ends[1:], strict=False)]
    labels, part = [f"≤ {ends[0]}", *between, f"> {ends[-1]}"], np.searchsorted(cuts, x)
    return [(label, variable.measured & (part == k)) for k, label in enumerate(labels)]
