"""The columns of an outcome -> the outcome, and the words to describe it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from knockbench.arrays import BoolArray
from knockbench.data.multiclass import Multiclass
from knockbench.data.ordinal import Ordinal
from knockbench.data.outcome_types import valued_kinds
from knockbench.data.outcomes import Outcome
from knockbench.data.survival import Survival
from knockbench.data.valued import Binary
from knockbench.errors import InputError
from knockbench.tables.apply.columns import read_codes, read_numbers
from knockbench.tables.apply.rows import OUTCOME_ROLES, role_column
from knockbench.tables.names import counted, quoted
from knockbench.tables.schema import LABELLED, Entry, Schema
from knockbench.tables.table import Column, Table

_GIVEN = Entry(levels=("0", "1"), events=("1",), censored=("0",))  # the event that a censoring time implies


@dataclass(frozen=True)
class Response:
    """An outcome, and the words to describe it."""

    outcome: Outcome
    name: str
    description: str  # such as "binary: 52 'cancer' (coded 1) and 50 'healthy'"
    positive: str = ""  # the label that a binary outcome codes as 1; for survival, such as "status = 2"
    levels: tuple[str, ...] = ()  # the labels of a multiclass or ordinal outcome, in the order of its codes
    event: str = ""  # the name of the event's column
    entry: str = ""  # and that of the entry time's
    competing: BoolArray | None = None  # (n,): rows that another kind of event ended; they count as censored
    competing_labels: str = ""


def read_response(table: Table, schema: Schema, notes: list[str]) -> Response:
    """The outcome of a table that has one in every row."""
    column, event, start = (role_column(table, schema, role) for role in OUTCOME_ROLES)
    assert column is not None
    name, entry = column.name, schema.entry(column.name)
    if event:
        return _survival(column, event, schema.columns.get(event.name, _GIVEN), start, notes)
    if entry.type not in LABELLED:
        values = read_numbers(column)
        low, high = (_in_full(value) for value in (values.min(), values.max()))
        return Response(valued_kinds()[str(entry.type)](values), name, f"{entry.type}, from {low} to {high}")
    levels = entry.levels or ()
    codes = read_codes(column, entry, levels, notes).astype(int)
    if entry.type == Binary.kind:
        is_one = np.isin(levels, entry.events) if entry.events else np.array(levels) != entry.reference
        y, ones, zeros = is_one[codes], _some(levels, is_one), _some(levels, ~is_one)
        description = f"binary: {ones} in {counted(y.sum(), 'row')} (coded 1) and {zeros} in {(~y).sum():,}"
        return Response(Binary(y.astype(float)), name, description, ones)
    outcome = Ordinal(codes) if entry.type == Ordinal.kind else Multiclass(codes)
    order, rows = outcome.levels.tolist(), np.bincount(codes)
    shown = ", ".join(f"{levels[code]!r} in {counted(rows[code], 'row')}" for code in order)
    return Response(outcome, name, f"{outcome.kind}: {shown}", levels=tuple(levels[code] for code in order))


def _survival(
    column: Column, event: Column, coding: Entry, start: Column | None, notes: list[str]
) -> Response:
    time, levels = read_numbers(column), coding.levels or ()
    if (negative := time < 0).any():
        cell = column.cell(negative.argmax())
        raise InputError(f"{cell}, but survival times cannot be negative ({counted(negative.sum(), 'row')})")
    if np.ptp(time) == 0:
        raise InputError(f"the outcome {column.name!r} is constant: every time is {time[0]:g}")
    codes = read_codes(event, coding, levels, notes).astype(int)
    is_event, is_censored = (np.isin(levels, list(each or ())) for each in (coding.events, coding.censored))
    is_other = ~is_event & ~is_censored
    status, censored, competing = (flags[codes] for flags in (is_event, is_censored, is_other))
    if not status.any():
        held = _some(levels, ~is_event)
        raise InputError(f"there are no events: {event.name!r} is {held} in every row, which means censored")
    description = f"survival: {counted(status.sum(), 'event')} ({event.name!r} is {_some(levels, is_event)})"
    if competing.any():
        description += f", {counted(competing.sum(), 'competing event')} ({_some(levels, is_other)})"
        notes.append(
            f"follow-up ends at a competing event ({_some(levels, is_other)}), so hazards are cause-specific"
        )
    some_censored = f" and {censored.sum():,} censored ({_some(levels, is_censored)})"
    return Response(
        Survival(time, status, read_numbers(start) if start else None),
        column.name,
        description + (some_censored if censored.any() else " and none censored"),
        positive=f"{event.name} = {' or '.join(np.array(levels)[is_event])}",
        event=event.name,
        entry=start.name if start else "",
        competing=competing if competing.any() else None,
        competing_labels=_some(levels, is_other),
    )


def _some(levels: Sequence[str], chosen: BoolArray) -> str:
    return quoted(np.array(levels)[chosen])


def _in_full(value: float) -> str:
    """Four significant digits, or the whole part, with no exponent."""
    return f"{value:,.0f}" if abs(value) >= 1000 else np.format_float_positional(value, 4, True, False, "-")
