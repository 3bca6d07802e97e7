"""Columns of a table -> an outcome: its type, and which of its labels is the event."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from knockbench.arrays import BoolArray, FloatArray
from knockbench.checks import check_choice
from knockbench.data.outcome_types import as_outcome, valued_kinds
from knockbench.data.outcomes import Outcome
from knockbench.data.survival import Survival
from knockbench.data.valued import Binary
from knockbench.errors import InputError
from knockbench.tables import columns
from knockbench.tables.names import counted, quoted
from knockbench.tables.table import Table

Column = tuple[Table, int]

_EVENT = re.compile(
    r"1(:.*)?|true|t|yes|y|event|dead|died|death|deceased|failed|failure|relapsed?|recurred|recurrence"
    r"|progressed|progression|recurred/progressed"
)
_CENSORED = re.compile(
    r"0(:.*)?|false|f|no|n|no event|censor(ed)?|alive|living|(disease|progression|event|relapse)[ -]?free"
)
_FLAG = re.compile(r"[01]|true|false|yes|no|[tfyn]")
# In these columns 1 usually means the opposite of an event; CDISC's CNSR is one.
_REVERSED = re.compile(r"censor|cnsr|alive|living|survived", re.IGNORECASE)


@dataclass(frozen=True)
class Response:
    """An outcome, and the words to describe it."""

    outcome: Outcome
    name: str
    description: str  # such as "binary: 52 'cancer' (coded 1) and 50 'healthy'"
    positive: str = ""  # the label that a binary outcome codes as 1


def read_response(
    column: Column, event: Column | None, kind: str | None, event_values: Sequence[str], notes: list[str]
) -> Response:
    """The outcome in rows where it is present. `kind` overrides the type that its values suggest."""
    table, j = column
    name = table.names[j]
    if kind is not None:
        check_choice("--outcome-type", kind, [*valued_kinds(), Survival.kind])
    if (kind == "survival" and not event) or (event and kind not in (None, "survival")):
        raise InputError("--event goes with a survival outcome, and a survival outcome needs --event")
    if event:
        return _survival(column, event, event_values, notes)
    numeric = kind not in (None, "binary") or columns.is_date(table, j)
    values, labels = (columns.read_numbers(table, j), []) if numeric else columns.read_column(table, j, notes)
    if np.ptp(values) == 0:
        raise InputError(f"the outcome {name!r} is constant: every value is {quoted(table.texts(j)[:1])}")
    if labels or event_values or kind == "binary" or (not kind and len(np.unique(values)) == 2):
        return _binary(name, *((values, labels) if labels else _labelled(column, notes)), event_values)
    outcome = valued_kinds()[kind](values) if kind else as_outcome(values)
    description = f"{outcome.kind}, from {values.min():.4g} to {values.max():.4g}"
    return Response(outcome, name, description)


def _labelled(column: Column, notes: list[str]) -> tuple[FloatArray, list[str]]:
    return columns.read_column(*column, notes, labelled=True)


def _binary(name: str, codes: FloatArray, labels: list[str], event_values: Sequence[str]) -> Response:
    if not event_values and len(labels) != 2:
        raise InputError(
            f"the outcome {name!r} has {len(labels):,} labels ({quoted(labels)}), and a binary outcome "
            "has two; correct them, or name those that count as 1 with --event-value"
        )
    is_one = _named(name, labels, event_values) if event_values else np.array([False, True])
    if is_one.all():
        raise InputError(f"the outcome {name!r} is constant: --event-value names all of its labels")
    y, (ones, zeros) = is_one[codes.astype(int)], _sides(labels, is_one)
    description = f"binary: {ones} in {counted(y.sum(), 'row')} (coded 1) and {zeros} in {(~y).sum():,}"
    return Response(Binary(y.astype(float)), name, description, ones)


def _survival(column: Column, event: Column, event_values: Sequence[str], notes: list[str]) -> Response:
    table, j = column
    if not table.has_words[j] and columns.is_date(table, j):
        raise InputError(f"{table.names[j]!r} holds dates; a survival time is a duration")
    time = columns.read_numbers(table, j)
    if (time < 0).any():
        cell = table.cell(int(np.argmax(time < 0)), j)
        raise InputError(
            f"{cell}, but survival times cannot be negative ({counted((time < 0).sum(), 'row')})"
        )
    if np.ptp(time) == 0:
        raise InputError(f"the outcome {table.names[j]!r} is constant: every time is {time[0]:g}")
    name = event[0].names[event[1]]
    codes, labels = _labelled(event, notes)
    is_event = _named(name, labels, event_values) if event_values else _event_labels(name, labels)
    status, (events, censored) = is_event[codes.astype(int)], _sides(labels, is_event)
    if not status.any():
        raise InputError(f"there are no events: {name!r} is {censored} in every row, which means censored")
    description = f"survival: {counted(status.sum(), 'event')} ({name!r} is {events})"
    description += f" and {(~status).sum():,} censored ({censored})" if censored else " and none censored"
    return Response(Survival(time, status), table.names[j], description)


def _event_labels(name: str, labels: list[str]) -> BoolArray:
    folded = [re.sub(r"^([01])\.0+$", r"\1", columns.fold(label)) for label in labels]
    known = all(_EVENT.fullmatch(label) or _CENSORED.fullmatch(label) for label in folded)
    reversed_flag = _REVERSED.search(name) and any(map(_FLAG.fullmatch, folded)) and len(labels) > 1
    if not known or reversed_flag:
        raise InputError(
            f"the event coding is ambiguous: {name!r} holds {quoted(labels)}; "
            "name the value that means an event with --event-value"
        )
    return np.array([bool(_EVENT.fullmatch(label)) for label in folded])


def _named(name: str, labels: list[str], values: Sequence[str]) -> BoolArray:
    folded = list(map(columns.fold, labels))
    for value in values:
        if columns.fold(value) not in folded:
            raise InputError(f"there are no events: {name!r} is never {value!r}; it holds {quoted(labels)}")
    return np.isin(folded, [columns.fold(value) for value in values])


def _sides(labels: list[str], is_one: BoolArray) -> tuple[str, str]:
    return quoted(np.array(labels)[is_one]), quoted(np.array(labels)[~is_one])
