"""The arguments of `select`, be they arrays, data frames or names -> a `Dataset`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from knockbench.arrays import IntArray
from knockbench.data.outcome_types import as_outcome
from knockbench.data.outcomes import Outcome
from knockbench.errors import InputError
from knockbench.tables import leaks, repeats
from knockbench.tables.covariates import CONSTANT, IDENTIFIERS, MOSTLY_MISSING, unusable
from knockbench.tables.identifiers import is_fine
from knockbench.tables.names import counted, find
from knockbench.tables.responses import Response
from knockbench.tables.roles import Dataset, Roles, assemble, check_rows
from knockbench.tables.table import Column, Origin, Table, from_frame


class Arguments(NamedTuple):
    """A checked data set, and where its variables stand in the caller's X."""

    data: Dataset
    names: list[str]  # of all the columns of X
    kept: IntArray  # the positions of those that can be selected


def read_arguments(
    X: Any, y: Any, groups: Any = None, categorical: Any = None, transform: str | None = None, **given: Any
) -> Arguments:
    """Check the arguments of `select`, whose docstring describes them. The fields of `Roles` are `given`."""
    table = _table(X, "X")
    check_rows(len(table.numbers))
    _check_indexes(X=X, y=y, **given)
    outcome = _outcome(y)
    if len(outcome) != len(table.numbers):
        raise InputError(f"X has {counted(len(table.numbers), 'row')}, but y has {len(outcome):,}")
    labelled = [] if categorical is None else _positions(categorical, table.names)
    roles: dict[str, Any] = {}
    gone: set[int] = set()
    for role, value in given.items():
        found, places = _beside(table, value, role, labelled)
        if role != "adjust" and len(found) > 1:
            raise InputError(f"{role} must be one column, not {len(found):,}")
        roles[role] = found if role == "adjust" else next(iter(found), None)
        gone.update(places)

    reasons = unusable(table, gone, labelled)
    if all(j in gone or reasons.get(j) == CONSTANT for j in range(len(table.names))):
        raise InputError("X has no column that varies and could be selected")
    keys = {j: table.column(j) for j, reason in reasons.items() if reason == IDENTIFIERS}
    if not roles.get("subject"):
        repeats.check_identifiers(list(keys.values()))
    # The caller chose the columns, so constants stay, as does a site's code that only its name marks.
    sites = [j for j, key in keys.items() if not is_fine(key)]
    reasons = {j: why for j, why in reasons.items() if why != CONSTANT and j not in sites}
    reasons |= {j: why for j, why in leaks.leaking(table, outcome).items() if j not in gone}
    for j, why in reasons.items():
        if why == leaks.RESTATING:
            raise InputError(
                f"X still holds the outcome {table.names[j]!r}, or a copy of it; drop that column"
            )
        if why not in (MOSTLY_MISSING, ""):
            raise InputError(f"{table.names[j]!r} of X is a column {why}; drop it, or make it the index")
    response = Response(outcome, "y", outcome.kind)
    data, kept = assemble(table, response, Roles(**roles), gone, reasons, labelled, transform, [])
    return Arguments(
        data if groups is None else replace(data, groups=_groups(groups, table.names)[kept].tolist()),
        table.names,
        kept,
    )


def _table(data: Any, what: str) -> Table:
    """A matrix or a data frame as a table, which may share its memory."""
    if hasattr(data, "toarray"):
        raise InputError(f"{what} is sparse; pass {what}.toarray()")
    if hasattr(data, "to_pandas"):
        data = data.to_pandas()
    try:
        values: Any = data if hasattr(data, "iloc") else np.asarray(data)
    except ValueError:
        raise InputError(f"the rows of {what} differ in length") from None
    if np.ma.is_masked(data) and isinstance(values, np.ndarray):
        values = np.where(data.mask, np.nan, values if values.dtype.kind in "biuf" else values.astype(object))
    if values.ndim == 1 and what != "X":
        values = values.to_frame(values.name or what) if hasattr(values, "iloc") else values[:, None]
    if values.ndim != 2 or 0 in values.shape:
        raise InputError(f"{what} must be a matrix with a row for each sample, but has shape {values.shape}")
    origin = Origin(what, "position", np.arange(len(values)))
    if hasattr(values, "iloc"):
        return from_frame(values, origin)
    names = [f"x{j}" if what == "X" else f"{what}[{j}]" for j in range(values.shape[1])]
    if values.dtype.kind in "biuf":
        return Table(names, np.asarray(values, dtype=float, order="F"), origin)
    import pandas as pd

    return from_frame(pd.DataFrame(values, columns=names).infer_objects(), origin)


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


def _beside(table: Table, given: Any, what: str, labelled: list[int]) -> tuple[list[Column], list[int]]:
    """Columns given as values or as names of columns of X, and the columns of X that they take up."""
    n = len(table.numbers)
    given = [given] if isinstance(given, str) else [] if given is None else given
    if _are_names(given) and (len(given) != n or set(given) <= set(table.names)):
        places = [find(name, table.names, "X") for name in given]
        return [
            replace(table.column(j), kind="category") if j in labelled else table.column(j) for j in places
        ], places
    values = _table(given, what)
    if len(values.numbers) != n:
        raise InputError(f"X has {counted(n, 'row')}, but {what} has {len(values.numbers):,}")
    found = [values.column(k) for k in range(len(values.names))]
    places = []
    for column in found:
        same = (table.numbers == column.numbers[:, None]) | np.isnan(column.numbers)[:, None]
        alike = table.special if column.words.any() else np.flatnonzero(same.all(axis=0)).tolist()
        places += [j for j in alike if np.array_equal(table.column(j).labels, column.labels)]
    return found, places


def _groups(groups: Any, names: list[str]) -> np.ndarray:
    """A label, or None, for each column."""
    if hasattr(groups, "items") and (isinstance(groups, Mapping) or groups.index.dtype.kind not in "iu"):
        by_name = {str(name): label for name, label in groups.items()}
        for name in by_name.keys() - set(names):
            raise InputError(f"groups names {name!r}, which is not a column of X")
        groups = [by_name.get(name) for name in names]
    if np.shape(groups) != (len(names),):
        raise InputError(f"groups must have one label for each of the {len(names):,} columns of X")
    return np.asarray(groups, dtype=object)
