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
    """

    design: Design
    source: Design


def draw_design(covariates: Any, rng: Rng) -> Sample:
    """One draw of the covariates."""
    drawn = covariates(rng)
    if isinstance(drawn, Sample):
        if drawn.design.X.shape != drawn.source.X.shape:
            raise InputError("a Sample's design and source must have the same rows and columns")
        return Sample(drawn.design, _complete(drawn.source))
    design = _complete(drawn if isinstance(drawn, Design) else Design(drawn))
    return Sample(design, design)


def draw_outcome(
    sample: Sample, signal: Any, outcome: Any, amplitude: float, rng: Rng
) -> tuple[Outcome, IntArray, IntArray]:
    """An outcome, the sorted positions of the columns that truly matter, and the signs of their effects.

    Signs are those of a model's coefficients, so for survival they are effects on the hazard. An `outcome`
    that falls with the predictor on that scale says so with `direction = -1`.
    """
    source, (n, p) = sample.source, sample.source.X.shape
    inputs = named_inputs(signal, source) | _offer(signal, outcome_noise=getattr(outcome, "noise", 1.0))
    signal = partial(signal, **inputs)
    before = deepcopy(rng) if amplitude == 0 else rng
    effect = as_effect(signal(source.X, amplitude, rng), n, p)
    if amplitude == 0:
        effect = with_effect(effect, source.X, lambda X: signal(X, amplitude, deepcopy(before))[0])
    y = as_outcome(outcome(effect.eta, rng, **_offer(outcome, source_design=source)), codes=False)
    if len(y) != n:
        raise InputError(f"the outcome has {len(y)} values for {n} rows")
    return y, effect.truth, effect.signs * getattr(outcome, "direction", 1)


def _complete(design: Design) -> Design:
    if not np.isfinite(design.X).all():
        raise InputError("covariates must be a finite (n, p) matrix, but have gaps")
    return replace(design, X=np.ascontiguousarray(design.X))


def _offer(part: Any, **offered: Any) -> dict[str, Any]:
    """Those of the `offered` arguments that a part names in its signature."""
    return {name: value for name, value in offered.items() if name in inspect.signature(part).parameters}
