"""Putting covariates, a signal and an outcome together, and checking what a user's own parts give."""

from dataclasses import replace
from typing import Any

import numpy as np

from knockbench.arrays import IntArray, Rng
from knockbench.contract.adapter import named_inputs
from knockbench.data.design import Design
from knockbench.data.outcome_types import as_outcome
from knockbench.data.outcomes import Outcome
from knockbench.errors import InputError


def draw_design(covariates: Any, rng: Rng) -> Design:
    """One draw of the covariates."""
    drawn = covariates(rng)
    design = drawn if isinstance(drawn, Design) else Design(drawn)
    if not np.isfinite(design.X).all():
        raise InputError("covariates must be a finite (n, p) matrix, but have gaps")
    return replace(design, X=np.ascontiguousarray(design.X))


def draw_outcome(
    design: Design, signal: Any, outcome: Any, amplitude: float, rng: Rng
) -> tuple[Outcome, IntArray]:
    """An outcome, and the positions of the columns that truly matter. At amplitude 0 none does."""
    n, p = design.X.shape
    eta, support = signal(design.X, amplitude, rng, **named_inputs(signal, design))
    eta, support = np.asarray(eta, dtype=float), np.asarray(support)
    truth = np.flatnonzero(support) if support.dtype == bool else np.unique(support).astype(np.intp)
    if eta.shape != (n,) or (len(truth) and not 0 <= truth[0] <= truth[-1] < p):
        raise InputError(f"a signal must return {n} values and positions from 0 to {p - 1}")
    y = as_outcome(outcome(eta, rng))
    if len(y) != n:
        raise InputError(f"the outcome has {len(y)} values for {n} rows")
    return y, truth if amplitude else truth[:0]
