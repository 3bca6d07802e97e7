"""Identifiers: refusing repeats, and joining two tables by them, never by position."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from knockbench.errors import InputError
from knockbench.tables import columns
from knockbench.tables.names import (
    IDENTIFIER,
    PERSON,
    POSITION,
    ROW_LABEL,
    SAMPLE_ID,
    counted,
    given,
    is_called,
    matches,
    quoted,
)
from knockbench.tables.table import Column, Table

Keys = Sequence[str]
Spelling = Callable[[Keys, Keys], tuple[Keys, Keys]]
BARCODE = re.compile(r"tcga-\w\w-\w{4}(-\d\d.*)?")
PATIENT, SAMPLE = 12, 15  # lengths of TCGA-3N-A9WB and TCGA-3N-A9WB-06


def key_columns(table: Table, id: str | None) -> list[Column]:
    """The identifiers, with the one called `id` first, and without the row numbers of R and pandas."""
    found = [column for column in table.extras if columns.is_identifier(column, column is table.extras[0])]
    found += map(table.column, columns.identifiers(table))
    named = [table.named(id)] if id and matches(id, table.all_names) else []
    return named + [key for key in found if not _is_position(key) and not matches(key.name, given(id))]


def check_unique(keys: Sequence[Column], id: str | None) -> None:
    """Refuse a table in which the identifier called `id` repeats, or in which none tells the rows apart."""
    unique = any(map(is_unique, keys))
    for key in filter(repeated, keys):
        if (not unique and (is_fine(key) or is_called(key.name, ROW_LABEL))) or matches(key.name, given(id)):
            raise repeat_error(key, "keep one row for each or, if this column is no identifier, use --drop")


def is_unique(key: Column) -> bool:
    """Whether an identifier tells the rows apart."""
    return key.filled.mean() > 0.5 and not repeated(key)


def is_fine(key: Column) -> bool:
    """Whether an identifier has too many labels to be that of a site or a study."""
    return len(set(key.labels)) > key.filled.sum() / 5


def repeat_error(key: Column, advice: str, values: Keys = ()) -> InputError:
    """The error for an identifier that repeats."""
    shown = quoted(values or repeated(key), 3)
    return InputError(
        f"{key.origin.source} has repeated identifiers in column {key.name!r}: {shown}; {advice}"
    )


def join(
    left: Table, right: Table, used: Sequence[Column], id: str | None, subject: str | None, notes: list[str]
) -> Table:
    """The matched rows of `left`, with the `used` columns of `right` as extras.

    The pair of identifiers that matches most rows decides. One may repeat on the right if its rows agree.
    """
    candidates = [_join_keys(left, right, used, id, subject), _join_keys(right, left, used, id, subject)]
    options = product(candidates[0], candidates[1], _SPELLINGS)
    first, second, spelling = max(options, key=lambda option: _merit(*option))
    ours, theirs = spelling(list(first.labels), list(second.labels))
    shared = set(filter(None, ours)) & set(theirs)
    if not shared:
        raise _no_match(left, first, second)
    sources = left.origin.source, right.origin.source
    notes.append(
        f"joined {first.name!r} of {sources[0]} to {second.name!r} of {sources[1]}{_SPELLINGS[spelling]}"
    )
    for key, keys, source in zip((first, second), (ours, theirs), sources, strict=True):
        if lone := [label for label, each in zip(key.labels, keys, strict=True) if each not in shared]:
            notes.append(f"left out {counted(len(lone), 'row')} of {source} with no match: {quoted(lone, 3)}")

    place: dict[str, int] = {}
    for i in (i for i, key in enumerate(theirs) if key in shared):
        k = place.setdefault(theirs[i], i)
        for name in (column.name for column in used if column.labels[i] != column.labels[k]):
            raise repeat_error(
                second, f"its rows differ in {name!r}, so keep one of them", [second.labels[i]]
            )
    if merged := sum(key in shared for key in theirs) - len(place):
        notes.append(f"merged {counted(merged, 'row')} of {sources[1]} into others that agree with them")
    taken = {second.name, *(column.name for column in used)}
    if unused := [name for name in right.all_names if name and name not in taken]:
        notes.append(f"did not use {counted(len(unused), 'other column')} of {sources[1]}: {quoted(unused)}")

    rows = np.flatnonzero([key in shared for key in ours])
    partners = np.array([place[ours[i]] for i in rows.tolist()])
    # The key and the other file's patients come along, so that their repeats are seen.
    own = replace(first.take(rows), name=first.name if is_called(first.name, IDENTIFIER) else SAMPLE_ID)
    patients = [
        key.take(partners) for key in key_columns(right, None) if is_called(key.name, ROW_LABEL, PERSON)
    ]
    left = left.take(rows)
    extras = [*(column.take(partners) for column in used), *left.extras, own, *patients]
    return replace(left, extras=extras, unwanted=[*left.unwanted, *matches(first.name, left.names)[:1]])


def _merit(first: Column, second: Column, spelling: Spelling) -> tuple[float, bool, bool]:
    ours, theirs = (Counter(filter(None, keys)) for keys in spelling(list(first.labels), list(second.labels)))
    shared = ours.keys() & theirs.keys()
    unique = all(ours[key] == theirs[key] == 1 for key in shared)
    alike = first.name.casefold() == second.name.casefold()
    # Small whole numbers match whatever they count, so the columns' names must decide.
    counting = any(columns.counts_rows(np.sort(key.numbers)) for key in (first, second))
    named = is_called(first.name, ROW_LABEL) + is_called(second.name, ROW_LABEL) + alike
    trust = 100.0 ** (named - 3) if counting else 1.0
    return len(shared) * trust * (0.9 if spelling is _by_barcode else 1), unique, alike


def _join_keys(
    table: Table, other: Table, used: Sequence[Column], id: str | None, subject: str | None
) -> list[Column]:
    """The columns worth trying in a join: identifiers, the subject, and a first column that both have."""
    keys = key_columns(table, id)
    if id and matches(id, table.all_names):
        return keys[:1]
    keys = [
        key
        for key in keys
        if is_called(key.name, IDENTIFIER) or key.name in other.names or not columns.counts_rows(key.numbers)
    ]
    if table.names and table.names[0] in set(other.names) - {"", *(column.name for column in used)}:
        keys += [] if _is_position(table.column(0)) else [table.column(0)]
    if subject and matches(subject, table.all_names):
        keys.append(table.named(subject))
    if not keys:
        raise InputError(
            f"{table.origin.source} has no identifier column to join on; name it with --id, "
            "or use --transpose if the samples are in columns"
        )
    return keys


def repeated(key: Column) -> list[str]:
    """The labels that occur more than once."""
    return [label for label, count in Counter(key.labels[key.filled]).items() if count > 1]


def _is_position(key: Column) -> bool:
    return (
        is_called(key.name, POSITION) and key.numbers.min() <= 1 and columns.counts_rows(np.sort(key.numbers))
    )


def _as_typed(ours: Keys, theirs: Keys) -> tuple[Keys, Keys]:
    return ours, theirs


def loosely(ours: Keys, theirs: Keys = ()) -> tuple[Keys, Keys]:
    """Undo what R does to names (dots, a leading X) and a spreadsheet to numbers (zeros, a decimal part)."""

    def respell(key: str) -> str:
        key = re.sub(r"^x(?=\d)", "", columns.fold(key))
        if digits := re.fullmatch(r"0*(\d+?)([.,]0+)?", re.sub(r"(?<=\d),(?=\d{3}\b)", "", key)):
            return digits[1]
        return re.sub(r"[-_. ]+", "-", key)

    return list(map(respell, ours)), list(map(respell, theirs))


def _by_barcode(ours: Keys, theirs: Keys) -> tuple[Keys, Keys]:
    """TCGA barcodes cut to the coarser side's level: the patient or the sample."""
    sides = [[key if BARCODE.fullmatch(key) else "" for key in keys] for keys in loosely(ours, theirs)]
    length = PATIENT if min(max(map(len, keys), default=0) for keys in sides) < SAMPLE else SAMPLE
    return [key[:length] for key in sides[0]], [key[:length] for key in sides[1]]


_SPELLINGS: dict[Spelling, str] = {
    _as_typed: "",
    loosely: ", ignoring case and punctuation",
    _by_barcode: ", by TCGA barcode",
}


def _no_match(left: Table, first: Column, second: Column) -> InputError:
    fix = "check --id, or use --columns 'PREFIX *' if the samples' names have a prefix"
    for spelling in (loosely, _by_barcode):
        headers, keys = spelling(left.names, list(second.labels))
        if set(filter(None, headers)) & set(keys):
            fix = "the samples seem to be in columns, so add or remove --transpose"
    ours, theirs = (
        f"{key.origin.source} has {next(filter(None, key.labels), '')!r} in column {key.name!r}"
        for key in (first, second)
    )
    return InputError(f"no identifiers match: {ours}, and {theirs}; {fix}")
