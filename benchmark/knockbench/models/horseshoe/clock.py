"""The Nelson-Aalen clock, on which the time that passes is the cumulative hazard of all rows together.

Proportional hazards stay proportional on any clock. On this one the baseline is nearly constant, however
the real times are spread, so a few intervals fit it and no null column is needed to make up for a misfit.
"""

import numpy as np

from knockbench.arrays import BoolArray, FloatArray
from knockbench.data.risk_sets import RiskSets


class Clock:
    """The clock of rows that are at risk after `entry` and up to `time`. All arguments have shape (n,).

    With a relative hazard `risk` other than ones, it is Breslow's estimate of the baseline.
    """

    def __init__(self, entry: FloatArray, time: FloatArray, event: BoolArray, risk: FloatArray) -> None:
        self.times, events = np.unique(time[event], return_counts=True)
        at_risk = RiskSets.of(time, event, entry, None).at_risk(risk[None])[0]
        self.readings = np.append(0, np.cumsum(events / at_risk))

    def read(self, time: FloatArray) -> FloatArray:
        """The cumulative hazard up to and including each time."""
        return self.readings[np.searchsorted(self.times, time, side="right")]

    def time_at(self, reading: FloatArray) -> FloatArray:
        """The time of each reading, interpolated between events. It stops at the last event."""
        return np.interp(reading, self.readings, np.append(0, self.times))
