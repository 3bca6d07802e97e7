"""`Covariates`: typed variables as one matrix, with categories as codes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.data.columns import contrasts_of
from knockbench.tables.apply import columns
from knockbench.tables.names import counted, quoted
from knockbench.tables.schema import LABELLED, Entry, Schema
from knockbench.tables.table import Column, Table


@dataclass(frozen=True)
class Covariates:
    """Variables that are ready for a `Design`."""

    X: FloatArray  # (n, p) and column-major, with NaN where a value is missing
    names: list[str]
    categorical: BoolArray  # (p,): columns that hold codes of three or more levels
    levels: Mapping[int, Sequence[str]] = field(default_factory=dict)  # the labels behind a column's codes
    notes: Sequence[str] = ()  # what was dropped or changed
    zero: float | None = None  # after a transform, the value of every part that was zero

    @property
    def sizes(self) -> IntArray:
        """How many rows have each level of a lone column of codes, such as the arms."""
        return np.bincount(self.X[:, 0].astype(int))

    def take(self, columns: Sequence[int] | IntArray) -> "Covariates":
        """These columns only."""
        levels = {new: self.levels[old] for new, old in enumerate(columns) if old in self.levels}
        return replace(coded(self.X[:, columns], [self.names[j] for j in columns], levels), zero=self.zero)


def coded(X: FloatArray, names: list[str], levels: Mapping[int, Sequence[str]]) -> Covariates:
    """Variables, given the labels of those columns that have any."""
    categorical = np.zeros(len(names), dtype=bool)
    categorical[[j for j, labels in levels.items() if len(labels) > 2]] = True
    return Covariates(X, names, categorical, {j: labels for j, labels in levels.items() if labels})


def read_covariates(table: Table, schema: Schema, names: list[str], notes: list[str]) -> Covariates:
    """The named columns, with the types and levels that the schema gives them."""
    extras = {column.name for column in table.extras}
    places = [table.places.get(name, 0) for name in names]  # an extra's stand-in is replaced below
    unusual = extras.union(name for name, entry in schema.columns.items() if entry.type != "number")
    marked = [name in unusual or j in table.special for name, j in zip(names, places, strict=True)]
    untouched = names == table.names and not any(marked)
    X, levels = np.asfortranarray(table.numbers if untouched else table.numbers[:, places]), {}
    for k in np.flatnonzero(np.array(marked, bool) | np.isinf(X).any(axis=0)).tolist():
        X[:, k], levels[k] = _read(table.named(names[k]), schema.entry(names[k]), notes)
    gaps = np.count_nonzero(np.isnan(X), axis=0)
    if holed := [names[k] for k in np.flatnonzero(gaps)]:
        values = counted(gaps.sum(), "missing value")
        notes.append(f"found {values} in {counted(len(holed), 'column')}: {quoted(holed)}")
    return coded(X, list(names), levels)


def factor(table: Table, schema: Schema, role: str, notes: list[str]) -> Covariates | None:
    """The arms, subjects or strata as one column of codes, if the table has them."""
    if (name := schema.named(role)) is None or name not in table.all_names:
        return None
    codes, levels = _read(table.named(name), replace(schema.entry(name), type="category"), notes)
    return coded(codes[:, None], [name], {0: levels})


def _read(column: Column, entry: Entry, notes: list[str]) -> tuple[FloatArray, list[str]]:
    if entry.type in LABELLED:
        levels = list(entry.levels or columns.levels_of(column, entry))
        if entry.role == "treatment" or len(levels) == 2:  # these are compared with code 0
            levels.sort(key=lambda level: level != entry.reference)
        return columns.read_codes(column, entry, levels, notes), levels
    if entry.type == "date":
        return columns.read_days(column), []
    advice = "; or name the column in --drop or --categorical"
    return columns.read_numbers(columns.within_limits(column, notes), advice), []


def dummies(covariates: Covariates) -> FloatArray | None:
    """The columns that vary, with each categorical one as dummies of all its levels but the first."""
    gaps = np.isnan(covariates.X)
    X, source = contrasts_of(
        np.where(gaps, np.fmin.reduce(covariates.X), covariates.X), covariates.categorical
    )
    varying = np.ptp(X, axis=0) > 0
    return np.where(gaps[:, source], np.nan, X)[:, varying] if varying.any() else None
