"""A table -> its variables, with a note of everything that was left out or changed."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from knockbench.arrays import IntArray
from knockbench.errors import InputError
from knockbench.tables import columns
from knockbench.tables.frames import Covariates, coded
from knockbench.tables.identifiers import check_unique, key_columns
from knockbench.tables.names import check_names, counted, given, matches, quoted, split_names
from knockbench.tables.table import Table
from knockbench.tables.transforms import transformed

__all__ = ["Covariates", "load_covariates"]

IDENTIFIERS, MOSTLY_MISSING = "of identifiers", "with over half of the values missing"
CONSTANT = "with one value only (constant)"


def load_covariates(
    path: str | Path,
    id: str | None = None,
    drop: Sequence[str] = (),
    transpose: bool = False,
    transform: str | None = None,
    **reading: Any,
) -> Covariates:
    """Every usable variable of a file. The arguments are the options of `knockbench select`."""
    from knockbench.tables.files import Reading, read_table

    notes: list[str] = []
    table = read_table(path, Reading(id=id, drop=drop, transpose=transpose, **reading), notes, given(id))
    known = [*table.all_names, *table.set_aside]
    dropped = split_names(drop, known)
    check_names(given(id, *dropped), known, table.origin.source)
    check_unique([key for key in key_columns(table, id) if not matches(key.name, dropped)], id)
    gone = {*positions(table, dropped), *table.unwanted}
    reasons = unusable(table, gone) | dict.fromkeys(positions(table, given(id)), IDENTIFIERS)
    found = transformed(variables(table, gone, reasons, (), notes)[0], transform, notes)
    return replace(found, notes=notes)


def positions(table: Table, names: Collection[str]) -> list[int]:
    """The positions of all the columns with these names."""
    return [j for name in names for j in matches(name, table.names)]


def unusable(table: Table, gone: Collection[int], categorical: Collection[int] = ()) -> dict[int, str]:
    """The columns that cannot be predictors, each with the words that follow "column". No outcome is used."""
    X, reasons = table.numbers, {}
    present = len(X) - np.count_nonzero(np.isnan(X), axis=0)
    constant = np.fmin.reduce(X, axis=0) == np.fmax.reduce(X, axis=0)
    for j in {*table.special, *(j for j, name in enumerate(table.names) if columns.is_date_name(name))}:
        column = table.column(j)
        present[j] = column.filled.sum()
        constant[j] = len(columns.read_labels(column, [])[1]) == 1
        if j not in gone and j not in categorical and (held := columns.why_unusable(column)):
            reasons[j] = f"of {held}"
    reasons = dict.fromkeys(np.flatnonzero(constant).tolist(), CONSTANT) | reasons
    reasons |= dict.fromkeys(np.flatnonzero(present < len(X) / 2).tolist(), MOSTLY_MISSING)
    reasons |= {j: IDENTIFIERS for j in columns.identifiers(table) if j not in categorical}
    # A column with neither a name nor a value is the trace of a trailing separator, and needs no note.
    return {
        j: reason if present[j] or table.names[j] else "" for j, reason in reasons.items() if j not in gone
    }


def variables(
    table: Table,
    gone: Collection[int],
    reasons: Mapping[int, str],
    categorical: Collection[int],
    notes: list[str],
) -> tuple[Covariates, IntArray]:
    """The typed columns but for those `gone` and those with `reasons`, and their positions in the table."""
    names = [name or f"column {j + 1}" for j, name in enumerate(table.names)]
    for reason in filter(None, dict.fromkeys(reasons.values())):
        which = [names[j] for j in sorted(reasons) if reasons[j] == reason]
        notes.append(f"left out {counted(len(which), 'column')} {reason}: {quoted(which)}")
    kept = np.delete(np.arange(len(names)), [*gone, *reasons])
    if not len(kept):
        raise InputError("; ".join([f"{table.origin.source} has no usable variables", *notes]))
    marked = np.isin(kept, [*table.special, *categorical])
    untouched = len(kept) == len(names) and not marked.any()
    X = np.asfortranarray(table.numbers if untouched else table.numbers[:, kept])
    levels = {}
    for k in np.flatnonzero(marked | np.isinf(X).any(axis=0)).tolist():
        column = table.column(kept[k])
        if kept[k] in categorical:
            X[:, k], levels[k] = columns.read_labels(column, notes)
        else:
            X[:, k], levels[k] = columns.read_column(
                column, notes, "; or name the column in --drop or --categorical"
            )
    found = coded(X, [names[j] for j in kept], levels)
    note_gaps(found, notes)
    if found.levels:
        listed = quoted(found.names[j] for j in found.levels)
        notes.append(f"read {counted(len(found.levels), 'column')} as categories: {listed}")
    if repeated := [name for name, count in Counter(found.names).items() if count > 1]:
        notes.append(f"numbered the later columns that share a name, as in 'name (2)': {quoted(repeated)}")
        found = replace(found, names=_numbered(found.names))
    return found, kept


def note_gaps(covariates: Covariates, notes: list[str]) -> None:
    """Say how many values are missing, and where."""
    gaps = np.count_nonzero(np.isnan(covariates.X), axis=0)
    if holed := [covariates.names[j] for j in np.flatnonzero(gaps)]:
        values = counted(gaps.sum(), "missing value")
        notes.append(f"found {values} in {counted(len(holed), 'column')}: {quoted(holed)}")


def _numbered(names: Sequence[str]) -> list[str]:
    taken, seen, unique = set(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name} ({seen[name]})" in taken:
            seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return unique
