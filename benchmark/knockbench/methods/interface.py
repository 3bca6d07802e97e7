"""What a selection method is given, and what it must give back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from knockbench import plugins
from knockbench.arrays import BoolArray, FloatArray, IntArray, Rng
from knockbench.errors import InputError, NotApplicable
from knockbench.outcomes import Outcome


@dataclass(frozen=True)
class Selection:
    """A method's answer: column positions, one score per column if it has them, and anything else."""

    selected: IntArray
    scores: FloatArray | None = None
    details: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Design:
    """All that is known of a data set apart from its outcome."""

    X: FloatArray  # (n, p), finite
    categorical: BoolArray | None = None  # (p,): columns that hold codes of three or more unordered levels
    groups: IntArray | None = None  # (p,): columns with one label are selected together
    adjust: FloatArray | None = None  # (n, a): conditioned on and never selected; categories as dummies
    treatment: FloatArray | None = None  # (n,): the arm, 0 or 1
    covariance: Callable[[], FloatArray] | None = None  # builds the true (p, p) matrix, in a simulation


Selector = Callable[[Outcome, float, Rng], Selection]


def is_oracle(method: Any) -> bool:
    """Whether a method asks for the true covariance."""
    return "covariance" in plugins.inputs(method)


def prepare(method: Any, design: Design, fdr: float, rng: Rng) -> Selector:
    """Do a method's work that needs no outcome, and return the rest, which checks the method's answer."""
    for name, what in (("adjust", "adjustment covariates"), ("treatment", "a treatment")):
        if getattr(design, name) is not None and name not in plugins.inputs(method):
            raise NotApplicable(f"cannot take {what}")
    offered = {name: getattr(design, name) for name in ("categorical", "groups", "adjust", "treatment")}
    if is_oracle(method):
        if design.covariance is None:
            raise NotApplicable("needs the true covariance, which these data do not have")
        offered["covariance"] = design.covariance()
    if hasattr(method, "prepare"):
        offered["fdr"] = fdr
    select = plugins.prepare(method, design.X, rng, **offered)
    return lambda y, fdr, rng: _checked(select(y, fdr, rng), design.X.shape[1])


def _checked(answer: Any, p: int) -> Selection:
    """The answer as a `Selection` with sorted positions, or an error that says what is wrong with it."""
    found = answer if isinstance(answer, Selection) else Selection(answer)
    selected = np.asarray(sorted(found.selected) if isinstance(found.selected, set) else found.selected)
    if selected.dtype == bool and selected.shape == (p,):
        selected = np.flatnonzero(selected)
    if selected.ndim != 1 or (selected.size and selected.dtype.kind not in "iu"):
        raise InputError(
            f"a method must return integer positions or a mask of {p} booleans, "
            f"not {type(found.selected).__name__} of type {selected.dtype} and shape {selected.shape}"
        )
    outside = selected[(selected < 0) | (selected >= p)]
    if outside.size:
        raise InputError(f"the method selected position {outside[0]}, outside 0 to {p - 1}")
    positions = np.sort(selected).astype(np.intp)
    if (positions[1:] == positions[:-1]).any():
        raise InputError("the method returned a position twice; a mask must hold booleans")
    scores = None if found.scores is None else np.asarray(found.scores, dtype=float)
    if scores is not None and scores.shape != (p,):
        raise InputError(
            f"the method must return one score for each of {p} columns, not shape {scores.shape}"
        )
    return Selection(positions, scores, found.details)
