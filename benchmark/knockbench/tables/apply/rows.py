"""Missing values, and the rows that can be analysed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from knockbench.arrays import BoolArray
from knockbench.errors import InputError
from knockbench.tables.apply.columns import as_stored, levels_of, named_levels, read_codes, read_numbers
from knockbench.tables.names import counted, fold, matches, quoted
from knockbench.tables.schema import Entry, Schema
from knockbench.tables.table import Column, Table

FEWEST_ROWS = 10
OUTCOME_ROLES = ("outcome", "event", "entry")


def where(tables: Sequence[Table], conditions: Sequence[str], notes: list[str]) -> list[Table]:
    """Each table's rows that meet conditions such as "arm=A". Those on one column are alternatives."""
    wanted: dict[str, list[str]] = {}
    for name, _, value in (condition.partition("=") for condition in conditions):
        wanted.setdefault(name.strip(), []).append(value.strip())
    tables = list(tables)
    for name, values in wanted.items():
        for k in (k for k, table in enumerate(tables) if matches(name, table.all_names)):
            column = tables[k].named(name)
            entry = tables[k].declared.get(column.name, Entry())
            levels = levels_of(column, entry)
            chosen = named_levels(values, entry, levels, f"no row meets --where: {column.name!r}")
            meets = np.isin(read_codes(column, entry, levels, []), list(map(levels.index, chosen)))
            rows = f"{meets.sum():,} of the {counted(len(meets), 'row')} of {column.origin.source}"
            notes.append(f"kept {rows}, where {column.name!r} is {quoted(chosen)}")
            tables[k] = tables[k].take(np.flatnonzero(meets))
    return tables


def cleared(table: Table, schema: Schema) -> Table:
    """The table with a gap for each missing code, and a value for each blank of a flag."""
    shared = schema.default.missing or ()
    own = {name for name, entry in schema.columns.items() if entry.missing or entry.blank}
    if not shared and not own:
        return table

    def clear(column: Column) -> Column:
        entry = schema.columns.get(column.name, Entry())
        if entry.blank:
            column = column.put(~column.filled, *_cell(entry.blank))
        codes = [*shared, *(entry.missing or ())]
        folded = set(map(fold, codes))
        codes += [code for code, label in (entry.codes or {}).items() if fold(label) in folded]
        gone = np.isin(column.numbers, [_cell(code)[0] for code in codes])
        return column.put(gone | (column.texts is not None and np.isin(column.texts, codes)))

    X, special = np.require(table.numbers, requirements="W"), dict(table.special)
    for j in {*(special if shared else ()), *(table.places[name] for name in own if name in table.places)}:
        column = clear(table.column(j))
        X[:, j] = column.numbers
        if column.texts is not None:
            special[j] = column
    for code in shared:
        X[_cell(code)[0] == X] = np.nan
    return replace(table, numbers=X, special=special, extras=list(map(clear, table.extras)))


def _cell(value: str) -> tuple[float, str]:
    try:
        return float(as_stored(value)), ""
    except ValueError:
        return np.nan, value


def role_column(table: Table, schema: Schema, role: str) -> Column | None:
    """The column with a role. A censoring time fills the outcome's gaps, and may stand for the event."""
    name, last = schema.named(role), schema.named("censor_time")
    if not last or role not in ("outcome", "event") or (role == "event" and name):
        return table.named(name) if name else None
    time = table.named(schema.named("outcome") or "")
    if role == "event":
        return Column(f"{time.name} is given", time.filled.astype(float), time.origin)
    merged = np.where(time.filled, read_numbers(time), read_numbers(table.named(last)))
    return Column(time.name, merged, time.origin)


def complete_rows(table: Table, schema: Schema, roles: Sequence[str], notes: list[str]) -> BoolArray:
    """Which rows have a value in the columns with these roles, and some time at risk."""
    columns = {role: column for role in roles if (column := role_column(table, schema, role))}
    if last := schema.named("censor_time"):
        time = table.named(columns["outcome"].name)
        rows = counted((table.named(last).filled & ~time.filled).sum(), "row")
        notes.append(f"took the time from {last!r} in {rows} without {time.name!r}")
    complete = np.ones(len(table), dtype=bool)
    for column in columns.values():
        if not column.filled.any():
            raise InputError(f"{column.name!r} is missing in every row")
        if absent := (complete & ~column.filled).sum():
            notes.append(f"left out {counted(absent, 'row')} with a missing value of {column.name!r}")
        complete &= column.filled
    if "event" in columns:
        statuses = columns["event"].labels
        lost, left = Counter(filter(None, statuses[~complete])), set(statuses[complete])
        missed = [status for status in lost if lost[status] >= 5 and status not in left]
        if len(left) == 1 and missed:
            raise InputError(
                f"{columns['outcome'].name!r} is missing in every row whose status is {quoted(missed)}; "
                "name the column that holds the last follow-up of the censored rows with --censor-time"
            )
    if "entry" in columns:
        if (late := complete & (columns["entry"].numbers >= columns["outcome"].numbers)).any():
            name = columns["entry"].name
            notes.append(f"left out {counted(late.sum(), 'row')} that {name!r} leaves no time at risk")
        complete &= ~late
    return complete


def check_rows(n: int, notes: Sequence[str] = ()) -> None:
    """Refuse too few rows for any selection, repeating the notes that say where rows went."""
    if n < FEWEST_ROWS:
        fault = f"too few rows: {counted(n, 'sample')}, and selection needs at least {FEWEST_ROWS}"
        raise InputError("; ".join([fault, *(note for note in notes if " row" in note)]))
