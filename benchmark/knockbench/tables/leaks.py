"""Columns that give the outcome or the treatment away, and so are no predictors."""

import re
from collections.abc import Sequence

import numpy as np

from knockbench.arrays import FloatArray
from knockbench.tables import columns
from knockbench.tables.frames import Covariates
from knockbench.tables.table import Table

_FEWEST_ROWS = 15  # with fewer, two columns may well agree by chance
_FOLLOW_UP = re.compile(
    r"(^|[\W_])(os|dss|dfs|pfs|rfs|pfi|dfi|event|death|vital|survival|censored|cnsr"
    r"|follow[ _]?up|last_contact)($|[\W_])",
    re.IGNORECASE,
)


def restating(table: Table, values: FloatArray) -> list[int]:
    """The columns that, wherever they are filled, are `values` in other units or under other labels."""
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
        rows = order[table.filled[order, j]]
        column, target = table.numbers[rows, j], values[rows]
        if table.has_words[j]:
            texts = table.texts(j)
            labels, codes = np.unique([columns.fold(texts[i] or "") for i in rows], return_inverse=True)
            if len(labels) != 2:
                continue
            column = codes.astype(float)
        if len(rows) >= _FEWEST_ROWS and np.isfinite(column).all() and _same_order(column, target):
            found.append(j)
    return found


def _same_order(column: FloatArray, ascending: FloatArray) -> bool:
    """Whether a column rises or falls with a sorted one. Rounding may tie a few of its values."""
    steps, rises = np.diff(column), np.diff(ascending) > 0
    monotone = (steps >= 0).all() or (steps <= 0).all()
    return bool(monotone and not steps[~rises].any() and np.count_nonzero(steps) > rises.sum() / 2)


def revealing_arm(covariates: Covariates, arm: FloatArray) -> list[int]:
    """The columns from which the arm can be read off, such as a finer coding of the treatment."""
    if len(arm) < _FEWEST_ROWS:
        return []
    first, second = covariates.X[arm == 0], covariates.X[arm == 1]
    apart = (first.max(axis=0) < second.min(axis=0)) | (second.max(axis=0) < first.min(axis=0))
    for j in np.flatnonzero(~(covariates.X % 1).any(axis=0)):
        levels = np.unique(first[:, j]), np.unique(second[:, j])
        apart[j] |= sum(map(len, levels)) <= len(arm) / 5 and not np.isin(*levels).any()
    return np.flatnonzero(apart).tolist()


def follow_up_names(names: Sequence[str]) -> list[str]:
    """The names that suggest an endpoint rather than something known at baseline."""
    return [name for name in names if _FOLLOW_UP.search(name) or name.casefold() in ("cens", "status")]
