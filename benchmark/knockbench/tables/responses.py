"""Columns of a table -> an outcome: its type, and which of its labels is the event."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from knockbench.arrays import BoolArray, FloatArray
from knockbench.checks import check_choice
from knockbench.data.multiclass import Multiclass
from knockbench.data.ordinal import Ordinal
from knockbench.data.outcome_types import as_outcome, valued_kinds
from knockbench.data.outcomes import Outcome
from knockbench.data.survival import Survival
from knockbench.data.valued import Binary
from knockbench.errors import InputError
from knockbench.tables import columns
from knockbench.tables.names import counted, quoted
from knockbench.tables.table import Column

_EVENT = re.compile(
    r"1(:.*)?|true|t|yes|y|event|dead|died|death|deceased|failed|failure|relapsed?|recurred|recurrence"
    r"|progressed|progression|recurred/progressed"
)
_CENSORED = re.compile(
    r"0(:.*)?|false|f|no|n|no event|censor(ed)?|alive|living|(disease|progression|event|relapse)[ -]?free"
    r"|lost( to follow[ -]?up)?|withdr[ae]wn?"
)
_FLAG = re.compile(r"[01]|true|false|yes|no|[tfyn]")
# In these columns 1 usually means the opposite of an event; CDISC's CNSR is one.
_REVERSED = re.compile(r"censor|cnsr|alive|living|survived", re.IGNORECASE)
_SMALLEST_CLASS = 3  # rows; a rarer label is more likely a slip of the keys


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


def read_response(
    column: Column, kind: str | None, event_values: Sequence[str], notes: list[str]
) -> Response:
    """An outcome with one value in every row. `kind` overrides the type that the values suggest."""
    name = column.name
    if kind is not None:
        check_choice("--outcome-type", kind, [*valued_kinds(), Survival.kind])
    if kind == Survival.kind:
        raise InputError("a survival outcome needs --event")
    as_labels = kind in (Binary.kind, Multiclass.kind, Ordinal.kind) or event_values
    if not as_labels and (kind or columns.is_date(column) or columns.is_numeric(column)):
        values = columns.read_numbers(column)
        if np.ptp(values) > 0:
            outcome = valued_kinds()[kind](values) if kind else as_outcome(values)
            if not outcome.is_classes:
                return Response(
                    outcome, name, f"{outcome.kind}, from {values.min():.4g} to {values.max():.4g}"
                )
    codes, labels = columns.read_labels(column, notes)
    if len(labels) == 1:
        fault = f"the outcome {name!r} is constant: every value is {labels[0]!r}"
        raise InputError("; ".join([fault, *(note for note in notes if "TCGA patient" in note)]))
    if len(labels) == 2 or event_values or kind == Binary.kind:
        return _binary(name, codes, labels, event_values)
    return _classes(column, codes, labels, kind, notes)


def _binary(name: str, codes: FloatArray, labels: list[str], event_values: Sequence[str]) -> Response:
    if not event_values and len(labels) != 2:
        raise InputError(
            f"the outcome {name!r} has {len(labels):,} labels ({quoted(labels)}), and a binary outcome "
            "has two; correct them, or name those that count as 1 with --event-value"
        )
    is_one = _named(name, labels, event_values) if event_values else np.array([False, True])
    if is_one.all():
        raise InputError(f"the outcome {name!r} is constant: --event-value names all of its labels")
    y, ones, zeros = is_one[codes.astype(int)], _some(labels, is_one), _some(labels, ~is_one)
    description = f"binary: {ones} in {counted(y.sum(), 'row')} (coded 1) and {zeros} in {(~y).sum():,}"
    return Response(Binary(y.astype(float)), name, description, ones)


def _classes(
    column: Column, codes: FloatArray, labels: list[str], kind: str | None, notes: list[str]
) -> Response:
    name, rows, worded = column.name, np.bincount(codes.astype(int)), column.words.any()
    if kind is None and worded and rows.min() < _SMALLEST_CLASS:
        raise InputError(
            f"the outcome {name!r} has {len(labels):,} labels, and {labels[rows.argmin()]!r} is in only "
            f"{counted(rows.min(), 'row')}; correct it, use --event-value, or give --outcome-type multiclass"
        )
    outcome: Multiclass | Ordinal
    if kind == Ordinal.kind or (kind is None and column.ranked):
        # An alphabetical order is more likely a default than a choice.
        if worded and not column.ranked and list(column.order) in ([], labels):
            raise InputError(f"the order of {quoted(labels)} in {name!r} is unknown; code them 1, 2, ...")
        outcome = Ordinal(codes, [labels.index(label) for label in column.order if label in labels] or None)
    else:
        outcome = Multiclass(codes)
        if kind is None:
            notes.append(
                f"took {name!r} as unordered classes; --outcome-type gives ordinal, count or continuous"
            )
    order = outcome.levels.astype(int).tolist()
    shown = ", ".join(f"{labels[code]!r} in {counted(rows[code], 'row')}" for code in order)
    return Response(outcome, name, f"{outcome.kind}: {shown}", levels=tuple(labels[code] for code in order))


def read_survival(
    column: Column, event: Column, entry: Column | None, event_values: Sequence[str], notes: list[str]
) -> Response:
    """A survival outcome. Labels that are neither the event nor a word for censoring are competing events."""
    for times in filter(None, [column, entry]):
        if not times.words.any() and columns.is_date(times):
            raise InputError(f"{times.name!r} holds dates; a survival time is a duration")
    time = columns.read_numbers(column)
    if (negative := time < 0).any():
        cell = column.cell(negative.argmax())
        raise InputError(f"{cell}, but survival times cannot be negative ({counted(negative.sum(), 'row')})")
    if np.ptp(time) == 0:
        raise InputError(f"the outcome {column.name!r} is constant: every time is {time[0]:g}")
    codes, labels = columns.read_labels(event, notes)
    is_event = _named(event.name, labels, event_values) if event_values else _event_labels(event.name, labels)
    is_censored = ~is_event & [bool(_CENSORED.fullmatch(columns.fold(label))) for label in labels]
    if not is_censored.any():
        is_censored = ~is_event
    is_other = ~is_event & ~is_censored
    status, censored, competing = (flags[codes.astype(int)] for flags in (is_event, is_censored, is_other))
    if not status.any():
        raise InputError(
            f"there are no events: {event.name!r} is {quoted(labels)} in every row, which means censored"
        )
    description = f"survival: {counted(status.sum(), 'event')} ({event.name!r} is {_some(labels, is_event)})"
    if competing.any():
        description += f", {counted(competing.sum(), 'competing event')} ({_some(labels, is_other)})"
        notes.append(
            f"follow-up ends at a competing event ({_some(labels, is_other)}), so hazards are cause-specific"
        )
    description += (
        f" and {censored.sum():,} censored ({_some(labels, is_censored)})"
        if censored.any()
        else " and none censored"
    )
    return Response(
        Survival(time, status, columns.read_numbers(entry) if entry else None),
        column.name,
        description,
        positive=f"{event.name} = {' or '.join(np.array(labels)[is_event])}",
        event=event.name,
        entry=entry.name if entry else "",
        competing=competing if competing.any() else None,
        competing_labels=_some(labels, is_other),
    )


def _event_labels(name: str, labels: list[str]) -> BoolArray:
    folded = list(map(columns.fold, labels))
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


def _some(labels: list[str], chosen: BoolArray) -> str:
    return quoted(np.array(labels)[chosen])
