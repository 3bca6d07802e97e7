"""Censored times, drawn from a linear predictor, of which a larger value means a longer time."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from knockbench.arrays import FloatArray, Rng
from knockbench.checks import check_between, check_count
from knockbench.data.columns import standardise
from knockbench.data.design import Design
from knockbench.data.survival import Survival
from knockbench.errors import InputError


@dataclass(frozen=True)
class Weibull:
    """Weibull event times with scale `event_scale` exp(eta), censored by times with `censoring_scale`.

    The paper calls the two constants hazard rates; its authors' code, followed here, uses them as scales.
    """

    weibull_shape: float = 1.0
    event_scale: float = 0.002
    censoring_scale: float = 0.004

    direction: ClassVar[int] = -1  # a larger predictor lowers the hazard

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            check_between(name, value, 0)

    def __call__(self, eta: FloatArray, rng: Rng) -> Survival:
        event, censoring = rng.weibull(self.weibull_shape, (2, len(eta)))
        event, censoring = self.event_scale * np.exp(eta) * event, self.censoring_scale * censoring
        return Survival(np.minimum(event, censoring), event <= censoring)


@dataclass(frozen=True)
class Driven:
    """Times whose observation depends on the last `drivers` columns. That alone does not make them true."""

    drivers: int = 5

    direction: ClassVar[int] = -1  # a larger predictor lowers the hazard

    def __post_init__(self) -> None:
        check_count("drivers", self.drivers, 0)

    def _drive(self, n: int, design: Design | None) -> FloatArray:
        """The standardised sum of those columns, with shape (n,)."""
        if design is None or not self.drivers:
            return np.zeros(n)
        return standardise(standardise(design.X[:, -self.drivers :]).sum(axis=1, keepdims=True))[:, 0]


class DelayedEntry(Driven):
    """Times with the hazard 2 t exp(-eta), of patients who were alive at an entry that the `drivers` delay.

    Each is followed from entry for an exponential time with mean 2.
    """

    def __call__(self, eta: FloatArray, rng: Rng, source_design: Design | None = None) -> Survival:
        n = len(eta)
        entry = np.exp(0.5 * self._drive(n, source_design)) * rng.uniform(0, 1.5, n)
        event = np.sqrt(entry**2 + rng.exponential(np.exp(eta - eta.mean())))
        end = entry + rng.exponential(2, n)
        return Survival(_after(entry, np.minimum(event, end)), event <= end, entry=entry)


class CompetingRisks(Driven):
    """An event with the hazard exp(-eta), a competing one whose hazard the `drivers` raise, and dropout.

    The competing event counts as censoring, so the truth is about the cause-specific hazard.
    """

    def __call__(self, eta: FloatArray, rng: Rng, source_design: Design | None = None) -> Survival:
        event = rng.exponential(np.exp(eta - eta.mean()))
        competing = rng.exponential(2 * np.exp(-self._drive(len(eta), source_design)))
        end = np.minimum(competing, rng.exponential(4, len(eta)))
        return Survival(np.minimum(event, end), event <= end)


@dataclass(frozen=True)
class StartStop:
    """Recurrent events with the hazard exp(-eta). Each of a subject's rows starts where the last one stopped.

    Parameters
    ----------
    gap : float
        The mean time to the next visit, at which a row stops if no event has come first.
    """

    gap: float = 1.0

    direction: ClassVar[int] = -1  # a larger predictor lowers the hazard

    def __post_init__(self) -> None:
        check_between("gap", self.gap, 0)

    def __call__(self, eta: FloatArray, rng: Rng, source_design: Design | None = None) -> Survival:
        if source_design is None or source_design.subject is None:
            raise InputError("start-stop rows need covariates with subjects, such as visits")
        event, visit = rng.exponential(np.exp(eta - eta.mean())), rng.exponential(self.gap, len(eta))
        length = np.minimum(event, visit)
        start, clock = np.empty(len(eta)), np.zeros(source_design.subject.max() + 1)
        for row, subject in enumerate(source_design.subject):
            start[row] = clock[subject]
            clock[subject] += length[row]
        return Survival(_after(start, start + length), event <= visit, entry=start)


def _after(entry: FloatArray, time: FloatArray) -> FloatArray:
    """The times, of which none has been rounded down to its entry."""
    return np.maximum(time, np.nextafter(entry, np.inf))
