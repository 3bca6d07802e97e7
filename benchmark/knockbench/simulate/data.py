"""Putting covariates, a signal and an outcome together, and checking what a user's own parts give."""

import inspect
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from knockbench.arrays import IntArray, Rng
from knockbench.contract.adapter import named_inputs
from knockbench.data.design import Design
from knockbench.data.outcome_types import as_outcome
from knockbench.data.outcomes import Outcome
from knockbench.errors import InputError
from knockbench.simulate.truth import as_effect, with_effect


@dataclass(frozen=True)
class Sample:
    """One draw of the covariates.

    Parameters
    ----------
    design : Design
        What the methods get.
    source : Design
        What the outcome is drawn from: the same rows and columns, before any value was lost or distorted.
    y : outcome of length n, optional
        The rows' real outcome, for a scenario whose signal and outcome are `observed`.
    truth : positions in `source`, optional
        The columns that count as true for that outcome; by default all.
    units : array with a label for each column of `design`, optional
        Columns with one label count as one finding. Unlike a design's `groups`, no method is told of them.
    places : array with a position in `design` for each column of `source`, optional
        Needed if the design has further columns. Those are never true.
    """

    design: Design
    source: Design
    y: Any = None
    truth: IntArray | None = None
    units: IntArray | None = None
    places: IntArray | None = None

    @property
    def scored(self) -> Design:
        """The design, with the groups by which findings are counted."""
        return self.design if self.units is None else replace(self.design, groups=self.units)


@dataclass(frozen=True)
class Observed:
    """As both signal and outcome: keep the covariates' real outcome. The amplitude plays no part."""


def as_sample(drawn: Any) -> Sample:
    """What a scenario's covariates return, which may be a matrix, a `Design` or a `Sample`."""
    if isinstance(drawn, Sample):
        return drawn
    design = drawn if isinstance(drawn, Design) else Design(drawn)
    return Sample(design, design)


def draw_design(covariates: Any, rng: Rng) -> Sample:
    """One draw of the covariates."""
    sample = as_sample(covariates(rng))
    n, p = sample.design.X.shape
    if sample.source.X.shape != (n, p if sample.places is None else len(sample.places)):
        raise InputError("a Sample's design and source must have the same rows and columns")
    source = _complete(sample.source)
    return replace(sample, design=source if sample.design is sample.source else sample.design, source=source)


def draw_outcome(
    sample: Sample, signal: Any, outcome: Any, amplitude: float, rng: Rng
) -> tuple[Outcome, IntArray, IntArray]:
    """An outcome, the sorted positions of the columns that truly matter, and the signs of their effects.

    Signs are those of a model's coefficients, so for survival they are effects on the hazard. An `outcome`
    that falls with the predictor on that scale has `direction = -1`, and one without a direction has 0.
    """
    if isinstance(signal, Observed) or isinstance(outcome, Observed):
        y, truth, signs = _observed(sample, signal, outcome)
    else:
        y, truth, signs = _planted(sample.source, signal, outcome, amplitude, rng)
    if len(y) != len(sample.source.X):
        raise InputError(f"the outcome has {len(y)} values for {len(sample.source.X)} rows")
    if sample.places is None:
        return y, truth, signs
    order = np.argsort(sample.places[truth])
    return y, sample.places[truth][order], signs[order]


def _observed(sample: Sample, signal: Any, outcome: Any) -> tuple[Outcome, IntArray, IntArray]:
    if not (isinstance(signal, Observed) and isinstance(outcome, Observed)):
        raise InputError("the signal and the outcome must both be `observed`, or neither")
    if sample.y is None:
        raise InputError("an observed outcome needs covariates that have one, such as real_table")
    truth = np.arange(sample.source.X.shape[1]) if sample.truth is None else np.unique(sample.truth)
    return as_outcome(sample.y, codes=False), truth, np.zeros(len(truth), np.intp)


def _planted(
    source: Design, signal: Any, outcome: Any, amplitude: float, rng: Rng
) -> tuple[Outcome, IntArray, IntArray]:
    n, p = source.X.shape
    inputs = named_inputs(signal, source) | _offer(signal, outcome_noise=getattr(outcome, "noise", 1.0))
    signal = partial(signal, **inputs)
    before = deepcopy(rng) if amplitude == 0 else rng
    effect = as_effect(signal(source.X, amplitude, rng), n, p)
    if amplitude == 0:
        effect = with_effect(effect, source.X, lambda X: signal(X, amplitude, deepcopy(before))[0])
    y = as_outcome(outcome(effect.eta, rng, **_offer(outcome, source_design=source)), codes=False)
    return y, effect.truth, effect.signs * getattr(outcome, "direction", 1)


def _complete(design: Design) -> Design:
    if not np.isfinite(design.X).all():
        raise InputError("covariates must be a finite (n, p) matrix, but have gaps")
    return replace(design, X=np.ascontiguousarray(design.X))


def _offer(part: Any, **offered: Any) -> dict[str, Any]:
    """Those of the `offered` arguments that a part names in its signature."""
    return {name: value for name, value in offered.items() if name in inspect.signature(part).parameters}
