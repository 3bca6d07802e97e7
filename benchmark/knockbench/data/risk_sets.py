"""Sums over Cox's risk sets. Nested sets need one pass; strata and delayed entry need `RiskSets`.

Number the event times, one stratum after another. Each row is then at risk over one run of them, and all of
the partial likelihood comes from two sums: over the rows at risk at a time, and over the times of a row. Both
use a segment tree. A running total would have to subtract the rows that leave, which loses the small risks
once a large one has passed through.
"""

from dataclasses import dataclass

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.compiled import kernel


@dataclass(frozen=True)
class RiskSets:
    """Row i is at risk at the event times first[i] to stop[i] - 1. If it has an event, that is the last."""

    first: IntArray  # (n,)
    stop: IntArray  # (n,)
    count: int  # of the event times

    @classmethod
    def of(
        cls, time: FloatArray, event: BoolArray, entry: FloatArray | None, strata: IntArray | None
    ) -> "RiskSets":
        """The risk sets of rows that are followed after `entry` and up to `time`. All have shape (n,)."""
        clock = np.unique(time)
        origin = np.zeros(len(time), np.intp) if strata is None else strata * (len(clock) + 1)
        end = origin + np.searchsorted(clock, time, side="right")
        start = origin if entry is None else origin + np.searchsorted(clock, entry, side="right")
        moments = np.unique(end[event])
        first, stop = (np.searchsorted(moments, bound, side="right") for bound in (start, end))
        return cls(first, stop, len(moments))

    def at_risk(self, values: FloatArray) -> FloatArray:
        """At each event time, the sum of `values` (m, n) over the rows at risk, with shape (m, times)."""
        return _at_risk(np.ascontiguousarray(values, float), self.first, self.stop, self.count)

    def at_event(self, values: FloatArray) -> FloatArray:
        """At each event time, the sum over its events of `values` (m, n), which are 0 on censored rows."""
        return np.stack([np.bincount(self.stop, row, self.count + 1)[1:] for row in values])

    def while_followed(self, values: FloatArray) -> FloatArray:
        """For each row, the sum of `values` (m, times) over its times at risk, with shape (m, n)."""
        return _while_followed(np.ascontiguousarray(values, float), self.first, self.stop)


@kernel
def _at_risk(values: FloatArray, first: IntArray, stop: IntArray, count: int) -> FloatArray:
    tree = np.zeros((len(values), 2 * count))  # node k has the children 2k and 2k + 1; the times are leaves
    for m in range(len(values)):
        for i in range(len(first)):
            left, right = first[i] + count, stop[i] + count
            while left < right:
                if left % 2:
                    tree[m, left] += values[m, i]
                if right % 2:
                    tree[m, right - 1] += values[m, i]
                left, right = (left + 1) // 2, right // 2
        for node in range(2, 2 * count):
            tree[m, node] += tree[m, node // 2]
    return tree[:, count:]


@kernel
def _while_followed(values: FloatArray, first: IntArray, stop: IntArray) -> FloatArray:
    count = values.shape[1]
    tree, sums = np.zeros(2 * count), np.zeros((len(values), len(first)))
    for m in range(len(values)):
        for moment in range(count):
            tree[count + moment] = values[m, moment]
        for node in range(count - 1, 0, -1):
            tree[node] = tree[2 * node] + tree[2 * node + 1]
        for i in range(len(first)):
            left, right = first[i] + count, stop[i] + count
            while left < right:
                if left % 2:
                    sums[m, i] += tree[left]
                if right % 2:
                    sums[m, i] += tree[right - 1]
                left, right = (left + 1) // 2, right // 2
    return sums


@kernel
def nested_breslow(
    risk: FloatArray, events: FloatArray, order: IntArray, bounds: IntArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Breslow's terms for nested risk sets, in one pass over the runs of tied times.

    For each fit: the events' summed log risk-set totals, and each row's expected events and curvature.
    """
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


@kernel
def root_squared_times(X: FloatArray, order: IntArray, scale: FloatArray, share: FloatArray) -> FloatArray:
    """HX: the recursion that defines a `HessianRoot` and then its transpose, on all columns at once."""
    bent, mean, carried = np.empty(X.shape), np.zeros(X.shape[1]), np.zeros(X.shape[1])
    for i, row in enumerate(order):
        for j in range(len(mean)):
            deviation = X[row, j] - mean[j]
            bent[row, j] = scale[i] ** 2 * deviation
            mean[j] += share[i] * deviation
    for i in range(len(order) - 1, -1, -1):
        for j in range(len(mean)):
            bent[order[i], j] += share[i] * carried[j]
            carried[j] -= bent[order[i], j]
    return bent
