"""Which columns truly matter, from whatever form a signal gives them in."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.errors import InputError


class Effect(NamedTuple):
    """What a signal adds to the outcome."""

    eta: FloatArray  # (n,): the linear predictor
    truth: IntArray  # (k,): the positions of the columns that it depends on
    signs: IntArray  # (k,): the direction of each one's effect on eta, or 0 if it has none


def as_effect(answer: Any, n: int, p: int) -> Effect:
    """A signal's `(eta, truth)` or `(eta, truth, signs)`, checked, and in the order of the positions."""
    if not isinstance(answer, tuple | list) or len(answer) not in (2, 3):
        raise InputError("a signal must return (predictor, truth) or (predictor, truth, signs)")
    eta = np.asarray(answer[0], dtype=float)
    if eta.shape != (n,):
        raise InputError(f"a signal must return {n} values for the predictor, not shape {eta.shape}")
    positions = answer.truth if isinstance(answer, Effect) else _positions(answer[1], p)
    signs = np.sign(np.asarray(answer[2], dtype=float)) if len(answer) == 3 else np.zeros(len(positions))
    if signs.shape not in (positions.shape, (p,)) or np.isnan(signs).any():
        raise InputError(
            f"a signal's signs must hold one number for each true column, or for each of all {p}"
        )
    if signs.shape != positions.shape:
        signs = signs[positions]
    truth, first = np.unique(positions, return_index=True)
    return Effect(eta, truth, signs[first].astype(np.intp))


def with_effect(effect: Effect, X: FloatArray, predictor: Callable[[FloatArray], Any]) -> Effect:
    """The effect, without the columns that `predictor(X)` names as true but does not depend on.

    An amplitude of 0 switches most signals off, but not fixed coefficients or a ratio in decibels. So each
    column is tried: it is true if moving its values to other rows changes the predictor.
    """
    matters = np.zeros(len(effect.truth), dtype=bool)
    if np.ptp(effect.eta) > 0:
        for place, column in enumerate(effect.truth):
            moved = X.copy()
            moved[:, column] = np.roll(X[:, column], 1)
            matters[place] = not np.array_equal(predictor(moved), effect.eta)
    return Effect(effect.eta, effect.truth[matters], effect.signs[matters])


def _positions(given: Any, p: int) -> IntArray:
    """Positions from themselves, or from one value a column: booleans, 0 and 1, or coefficients."""
    values = np.asarray(sorted(given) if isinstance(given, set | frozenset) else given).ravel()
    if values.dtype.kind not in "biuf" or not np.isfinite(values).all():
        raise InputError("a signal's truth must hold positions, or a boolean for each column")
    is_mask = values.dtype == bool
    numbers = values.astype(float)
    zero_or_one = np.isin(numbers, (0, 1)).all()
    in_range = ((numbers % 1 == 0) & (numbers >= 0) & (numbers < p)).all()
    distinct = len(np.unique(numbers)) == len(numbers)
    if len(numbers) == p:
        if is_mask or (zero_or_one and not (in_range and distinct)):
            return np.flatnonzero(numbers)
        if (numbers % 1 != 0).any() or (numbers < 0).any():
            return np.flatnonzero(numbers)
        if in_range and (zero_or_one or not distinct):
            raise InputError(
                f"a signal's truth of {p} whole numbers could be positions or one value a column: "
                "return a boolean for each column"
            )
    elif is_mask or (zero_or_one and len(numbers) > 2):
        raise InputError(f"a signal's mask must have one entry for each of {p} columns, not {len(numbers)}")
    if not in_range:
        raise InputError(f"a signal's true positions must be whole numbers from 0 to {p - 1}")
    return numbers.astype(np.intp)
