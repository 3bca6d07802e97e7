"""Columns that give the outcome or the treatment away, and so are no predictors."""

import re
from collections.abc import Sequence

import numpy as np

from knockbench.arrays import FloatArray
from knockbench.data.outcomes import Outcome
from knockbench.tables import columns
from knockbench.tables.table import Table

RESTATING, AFTER_THE_EVENT = "restating the outcome", "that the outcome decides whether to fill (a leak)"
_FEWEST_ROWS = 15  # with fewer, two columns may well agree by chance
_FOLLOW_UP = re.compile(
    r"(^|[\W_])(os|dss|dfs|pfs|rfs|pfi|dfi|event|death|vital|survival|censored|cnsr"
    r"|follow[ _]?up|last_contact)($|[\W_])",
    re.IGNORECASE,
)


def leaking(table: Table, outcome: Outcome) -> dict[int, str]:
    """The columns that give the outcome away, each with the words that follow "column"."""
    found = {j: RESTATING for part in outcome.parts for j in _restating(table, part)}
    if outcome.is_classes or outcome.is_timed:
        classes = outcome.parts[-1]
        found |= {j: RESTATING for j in table.special if _decides(_codes(table, j), classes)}
        found |= dict.fromkeys(_filled_by_class(table, classes), AFTER_THE_EVENT)
    return found


def revealing_arm(table: Table, arm: FloatArray) -> list[int]:
    """The columns from which the arm can be read off, such as a finer coding of the treatment."""
    if len(arm) < _FEWEST_ROWS:
        return []
    X, members = table.numbers, [arm == code for code in np.unique(arm)]
    lows, highs = (
        np.sort([extreme.reduce(X, where=rows[:, None], initial=np.nan) for rows in members], axis=0)
        for extreme in (np.fmin, np.fmax)
    )
    apart = (highs[:-1] < lows[1:]).all(axis=0)
    # A look at a few rows rules nearly every column out: it holds fractions, or a value occurs in two arms.
    first, second = (X[np.flatnonzero(rows)[:20]] for rows in members[:2])
    with np.errstate(invalid="ignore"):
        coded = ~(X[:20] % 1 > 0).any(axis=0) & ~(first[:, None] == second).any(axis=(0, 1))
    deciding = [j for j in np.flatnonzero(coded).tolist() if _decides(_codes(table, j), arm)]
    return [*np.flatnonzero(apart).tolist(), *deciding]


def follow_up_names(names: Sequence[str]) -> list[str]:
    """The names that suggest an endpoint rather than something known at baseline."""
    return [name for name in names if _FOLLOW_UP.search(name) or name.casefold() in ("cens", "status")]


def _restating(table: Table, values: FloatArray) -> list[int]:
    """The columns that, wherever they are filled, are `values` in other units."""
    order = np.argsort(values, kind="stable")
    # A look at a few rows rules nearly every column out.
    probe = order[np.linspace(0, len(order) - 1, 40).astype(int)]
    with np.errstate(invalid="ignore"):
        steps = np.diff(table.numbers[probe], axis=0)
        tied = np.diff(values[probe]) == 0
        mixed = (steps[~tied] > 0).any(axis=0) & (steps[~tied] < 0).any(axis=0)
        possible = ~mixed & ~(np.abs(steps[tied]) > 0).any(axis=0)
    found = []
    for j in np.flatnonzero(possible).tolist():
        rows = order[np.isfinite(table.numbers[order, j])]
        steps, rises = np.diff(table.numbers[rows, j]), np.diff(values[rows]) > 0
        monotone = (steps >= 0).all() or (steps <= 0).all()
        # Rounding may tie a few of its values.
        alike = not steps[~rises].any() and np.count_nonzero(steps) > rises.sum() / 2
        if len(rows) >= _FEWEST_ROWS and monotone and alike:
            found.append(j)
    return found


def _codes(table: Table, j: int) -> FloatArray:
    column = table.column(j)
    return columns.read_labels(column, [])[0] if column.words.any() else column.numbers


def _decides(codes: FloatArray, classes: FloatArray) -> bool:
    """Whether each of a few codes occurs in one class only, and between them they span the classes."""
    seen = np.isfinite(codes)
    levels = np.unique(codes[seen])
    pairs = set(zip(codes[seen].tolist(), classes[seen].tolist(), strict=True))
    few = seen.sum() >= _FEWEST_ROWS and len(levels) <= seen.sum() / 5
    return few and len(pairs) == len(levels) and len(np.unique(classes[seen])) > 1


def _filled_by_class(table: Table, classes: FloatArray) -> list[int]:
    """The columns that are filled for most of one class and hardly any other row, as is a cause of death."""
    filled = ~np.isnan(table.numbers)
    for j, column in table.special.items():
        filled[:, j] = column.filled
    found = np.zeros(filled.shape[1], bool)
    for inside in (classes == code for code in np.unique(classes)):
        if min(inside.sum(), (~inside).sum()) >= _FEWEST_ROWS / 2:
            # A few cells may be typed in the wrong row.
            found |= (filled[inside].mean(axis=0) > 0.75) & (filled[~inside].mean(axis=0) < 0.02)
    return np.flatnonzero(found).tolist()
