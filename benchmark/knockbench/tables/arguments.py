"""The arguments of `select`, be they arrays, data frames or names -> a `Design` and an outcome."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.data.columns import varies
from knockbench.data.design import Design
from knockbench.data.outcome_types import as_outcome
from knockbench.data.outcomes import Outcome
from knockbench.errors import InputError
from knockbench.tables.frames import Covariates, check_rows, dummies, encode, group_codes
from knockbench.tables.names import counted, find


@dataclass(frozen=True)
class Arguments:
    """A checked data set, and where its design's columns stand in the caller's X."""

    design: Design
    outcome: Outcome
    names: list[str]  # of all the columns of X
    kept: IntArray  # the positions of those that can be selected


def read_arguments(X: Any, y: Any, adjust: Any, treatment: Any, groups: Any, categorical: Any) -> Arguments:
    """Check the arguments of `select`, whose docstring describes them."""
    table = encode(X, "X")
    n, p = table.X.shape
    check_rows(n)
    _check_indexes(X=X, y=y, adjust=adjust, treatment=treatment)
    outcome = _outcome(y)
    if len(outcome) != n:
        raise InputError(f"X has {counted(n, 'row')}, but y has {len(outcome):,}")
    if hasattr(X, "iloc") and (name := getattr(y, "name", None)) in table.names and X[name].equals(y):
        raise InputError(f"X still holds the outcome {name!r}; drop that column")
    table = _with_codes(table, categorical)
    adjusted, adjust_columns = _beside(table, adjust, "adjust")
    arms, arm_columns = _beside(table, treatment, "treatment")
    kept = np.delete(np.arange(p), adjust_columns + arm_columns)
    candidates = table.take(kept) if len(kept) < p else table
    if not varies(candidates.X).any():
        raise InputError("X has no column that varies and could be selected")
    design = Design(
        candidates.X,
        categorical=candidates.categorical,
        groups=None if groups is None else _group_codes(groups, table.names)[kept],
        adjust=None if adjusted is None else dummies(adjusted),
        treatment=None if arms is None else _arm_codes(arms),
    )
    return Arguments(design, outcome, table.names, kept)


def _check_indexes(**arguments: Any) -> None:
    indexes: dict[str, Any] = {name: getattr(value, "index", None) for name, value in arguments.items()}
    labelled = [(name, index) for name, index in indexes.items() if hasattr(index, "equals")]
    for name, index in labelled[1:]:
        first, reference = labelled[0]
        if len(index) == len(reference) and not index.equals(reference):
            raise InputError(
                f"the indexes of {first} and {name} differ: align them with {name}.loc[{first}.index], "
                f"or pass {name}.to_numpy() to match rows by position"
            )


def _outcome(y: Any) -> Outcome:
    if hasattr(y, "to_records") and y.shape[1] == 2:
        return as_outcome(y.to_records(index=False))
    if hasattr(y, "isna") and (absent := np.flatnonzero(y.isna())).size:
        raise InputError(f"the outcome is missing at position {absent[0]}")
    return as_outcome(y)


def _with_codes(table: Covariates, categorical: Any) -> Covariates:
    """The table with the columns that the caller marked as categorical coded 0, 1, ..."""
    if categorical is None or not (positions := _positions(categorical, table.names)):
        return table
    X, marked = table.X.copy(), table.categorical.copy()
    for j in positions:
        levels, X[:, j] = np.unique(X[:, j], return_inverse=True)
        marked[j] = len(levels) > 2
    return replace(table, X=X, categorical=marked)


def _positions(columns: Any, names: list[str]) -> list[int]:
    chosen = np.atleast_1d(columns)
    if chosen.dtype == bool and chosen.shape == (len(names),):
        return np.flatnonzero(chosen).tolist()
    if _are_names(chosen.tolist()):
        return [find(name, names, "X") for name in chosen.tolist()]
    if chosen.ndim > 1 or chosen.dtype.kind not in "iu" or not np.isin(chosen, range(len(names))).all():
        raise InputError(f"categorical must be names, positions or a mask of the {len(names)} columns of X")
    if len(np.unique(chosen)) < len(chosen):
        raise InputError("categorical lists a position twice; a mask must hold booleans")
    return chosen.tolist()


def _are_names(values: Any) -> bool:
    return isinstance(values, list | tuple) and all(isinstance(value, str) for value in values)


def _beside(table: Covariates, given: Any, what: str) -> tuple[Covariates | None, list[int]]:
    """Covariates given as values or as names of columns of X, and the columns of X that they take up."""
    n = len(table.X)
    given = [given] if isinstance(given, str) else given
    if given is None or (_are_names(given) and not given):
        return None, []
    if _are_names(given) and (len(given) != n or set(given) <= set(table.names)):
        columns = [find(name, table.names, "X") for name in given]
        return table.take(columns), columns
    if np.ndim(given) == 1:
        given = given.to_frame() if hasattr(given, "to_frame") else np.asarray(given)[:, None]
    values = encode(given, what)
    if len(values.X) != n:
        raise InputError(f"X has {counted(n, 'row')}, but {what} has {len(values.X):,}")
    also_in_x = [np.flatnonzero((np.equal(table.X, column[:, None])).all(axis=0)) for column in values.X.T]
    return values, np.concatenate(also_in_x).tolist()


def _arm_codes(arms: Covariates) -> FloatArray:
    levels, codes = np.unique(arms.X, return_inverse=True)
    if arms.X.shape[1] != 1 or len(levels) != 2:
        raise InputError(f"the treatment must be one column with two arms, but has {len(levels):,} values")
    return codes.ravel().astype(float)


def _group_codes(groups: Any, names: list[str]) -> IntArray:
    """Codes in order of first appearance. A column without a label is a group of its own."""
    if hasattr(groups, "items") and (isinstance(groups, Mapping) or groups.index.dtype.kind not in "iu"):
        by_name = {str(name): label for name, label in groups.items()}
        for name in by_name.keys() - set(names):
            raise InputError(f"groups names {name!r}, which is not a column of X")
        groups = [by_name.get(name) for name in names]
    if np.shape(groups) != (len(names),):
        raise InputError(f"groups must have one label for each of the {len(names):,} columns of X")
    return group_codes(groups)
