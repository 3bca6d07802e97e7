"""Running any method on a `Design`: what it cannot take is refused, and its answer is checked."""

from dataclasses import replace
from typing import Any

import numpy as np

from knockbench.arrays import IntArray, Rng
from knockbench.contract.protocols import Method, Selector
from knockbench.contract.results import PER_COLUMN, Selection
from knockbench.covariates.imputation import completed
from knockbench.data.design import INPUTS, ORACLE_INPUTS, Design
from knockbench.errors import InputError, NotApplicable


def is_oracle(method: Method) -> bool:
    """Whether a method asks for the true covariance or density."""
    return not ORACLE_INPUTS.isdisjoint(method.takes)


def prepare(method: Method, design: Design, fdr: float, rng: Rng) -> Selector:
    """Fill any gaps, do a method's work that needs no outcome, and return the rest, checked."""
    design.require(method.takes)
    if lacking := ORACLE_INPUTS.intersection(method.takes).difference(design.given):
        raise NotApplicable(f"needs {INPUTS[min(lacking)]['noun']}, which these data do not have")
    design = completed(design)
    select = method.prepare(design, fdr, rng)
    return lambda y, fdr, rng: _checked(
        select(design.outcome_for(method.takes, y), fdr, rng), design.X.shape[1]
    )


def _checked(found: Selection, p: int) -> Selection:
    """The answer with sorted positions and with arrays, or an error that says what is wrong with it."""
    selected, *sets = (_positions(each, p) for each in (found.selected, *found.sets))
    reported = np.concatenate([selected, *sets])
    if len(np.unique(reported)) < len(reported):
        raise InputError("the method returned a position twice; a mask must hold booleans")
    if any(len(members) < 2 for members in sets):
        raise InputError("each of a method's sets must hold two or more positions")
    arrays: dict[str, Any] = {}
    for name in PER_COLUMN:
        if getattr(found, name) is not None:
            arrays[name] = np.asarray(getattr(found, name), dtype=None if name == "groups" else float)
            if arrays[name].shape != (p,):
                raise InputError(
                    f"the method's {name} must hold one value for each of {p} columns, "
                    f"not shape {arrays[name].shape}"
                )
    return replace(found, selected=selected, sets=sets, **arrays)


def _positions(given: Any, p: int) -> IntArray:
    selected = np.asarray(sorted(given) if isinstance(given, set) else given)
    if selected.dtype == bool and selected.shape == (p,):
        selected = np.flatnonzero(selected)
    if selected.ndim != 1 or (selected.size and selected.dtype.kind not in "iu"):
        raise InputError(
            f"a method must return integer positions or a mask of {p} booleans, "
            f"not {type(given).__name__} of type {selected.dtype} and shape {selected.shape}"
        )
    outside = selected[(selected < 0) | (selected >= p)]
    if outside.size:
        raise InputError(f"the method selected position {outside[0]}, outside 0 to {p - 1}")
    return np.sort(selected).astype(np.intp)
