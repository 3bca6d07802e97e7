"""A table -> its variables, with a note of everything that was left out or changed."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from knockbench.arrays import FloatArray
from knockbench.errors import InputError
from knockbench.tables import columns
from knockbench.tables.frames import Covariates, has_levels
from knockbench.tables.identifiers import check_unique, find_identifiers
from knockbench.tables.names import counted, matches, quoted, split_names
from knockbench.tables.table import Table, read_table

__all__ = ["Covariates", "load_covariates"]


def load_covariates(
    path: str | Path, id: str | None = None, drop: Sequence[str] = (), transpose: bool = False
) -> Covariates:
    """Every usable variable of a file, without the identifier column `id` and the columns in `drop`."""
    table = read_table(path, transpose, [id] if id else (), id, drop)
    dropped = named_columns(table, drop)
    key = None if id is None or matches(id, table.set_aside) else table.find(id)
    labels = find_identifiers(table, key, dropped)
    notes = [*table.notes, *check_unique(table, labels, key)]
    found = variables(table, dropped, labels)
    return replace(found, notes=[*notes, *found.notes])


def named_columns(table: Table, names: Sequence[str]) -> list[int]:
    """The columns with these names. One entry may list several, with commas between them."""
    found = []
    for entry in names:
        for name in split_names(entry, [*table.names, *table.set_aside]):
            if not matches(name, table.set_aside):
                found += matches(name, table.names) or [table.find(name)]
    return found


def variables(
    table: Table, dropped: Collection[int], identifiers: Collection[int], categorical: Collection[int] = ()
) -> Covariates:
    """Type the columns, leave out those that cannot be predictors, and fill gaps. No outcome is used."""
    n, p = table.numbers.shape
    notes: list[str] = []
    left_out: defaultdict[str, list[int]] = defaultdict(list)
    X, levels = table.numbers.copy(), {}
    present, plain = table.filled.sum(axis=0), ~(table.has_words | np.isinf(X).any(axis=0))
    dropped, identifiers, categorical = set(dropped), set(identifiers), set(categorical)
    kept = np.zeros(p, dtype=bool)
    for j in range(p):
        if j in dropped or not (present[j] or table.names[j]):
            continue
        if j in identifiers:
            left_out["of identifiers"].append(j)
        elif present[j] < n / 2:
            left_out["with over half of the values missing"].append(j)
        elif j not in categorical and columns.is_date(table, j):
            left_out["of dates"].append(j)
        elif j not in categorical and not plain[j] and columns.is_free_text(table, j):
            left_out["of text with too many different labels"].append(j)
        else:
            kept[j] = True
            if j in categorical or not plain[j]:
                advice = "; or name the column in --drop, or in --categorical of select"
                X[:, j], levels[j] = columns.read_column(table, j, notes, j in categorical, advice)
    constant = kept & (np.fmin.reduce(X, axis=0) == np.fmax.reduce(X, axis=0))
    left_out["that are constant" if constant.sum() > 1 else "that is constant"] = list(
        np.flatnonzero(constant)
    )
    kept &= ~constant

    names = [name or f"column {j + 1}" for j, name in enumerate(table.names)]
    for reason, which in left_out.items():
        if which:
            notes.append(
                f"left out {counted(len(which), 'column')} {reason}: {quoted(names[j] for j in which)}"
            )
    if not kept.any():
        raise InputError("; ".join([f"{table.source} has no usable variables", *notes]))
    coded = has_levels(levels, p)
    labelled = {j: labels for j, labels in levels.items() if labels}
    found = Covariates(X, names, coded, labelled).take(np.flatnonzero(kept).tolist())
    notes += impute(found)
    if found.levels:
        listed = quoted(found.names[j] for j in found.levels)
        notes.append(f"read {counted(len(found.levels), 'column')} as categories: {listed}")
    if repeated := [name for name, count in Counter(found.names).items() if count > 1]:
        notes.append(f"numbered the later columns that share a name, as in 'name (2)': {quoted(repeated)}")
    return replace(found, names=_numbered(found.names), notes=notes)


def impute(covariates: Covariates) -> list[str]:
    """Fill each gap in place with its column's median or commonest label, and say so."""
    X: FloatArray = covariates.X
    gaps = np.isnan(X)
    holed = np.flatnonzero(gaps.any(axis=0)).tolist()
    for j in holed:
        seen = np.sort(X[~gaps[:, j], j])
        # The lower median is a value that occurs, so a 0/1 column stays one.
        typical = (
            np.bincount(seen.astype(int)).argmax() if j in covariates.levels else seen[(len(seen) - 1) // 2]
        )
        X[gaps[:, j], j] = typical
    if not holed:
        return []
    return [
        f"imputed {counted(gaps.sum(), 'missing value')} in {counted(len(holed), 'column')} by the column's "
        f"median or commonest label, without using the outcome: {quoted(covariates.names[j] for j in holed)}"
    ]


def _numbered(names: Sequence[str]) -> list[str]:
    taken, seen, unique = set(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name} ({seen[name]})" in taken:
            seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return unique
