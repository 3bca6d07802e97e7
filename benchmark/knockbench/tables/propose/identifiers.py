"""Which columns label the rows. A name alone never makes an identifier of a column of measurements."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from knockbench.arrays import FloatArray
from knockbench.errors import InputError
from knockbench.tables.apply.columns import BARE, WITH_UNIT
from knockbench.tables.names import (
    IDENTIFIER,
    PERSON,
    POSITION,
    SPELT_OUT,
    SURE_IDENTIFIER,
    fold,
    is_called,
    matches,
    quoted,
)
from knockbench.tables.propose.columns import is_date, mostly
from knockbench.tables.schema import LABELLED, Entry
from knockbench.tables.table import Column, Table

BARCODE = re.compile(r"tcga-\w\w-\w{4}(-\d\d.*)?")
PATIENT_PART, SAMPLE_PART = 12, 15  # lengths of TCGA-3N-A9WB and TCGA-3N-A9WB-06


def identifiers(table: Table) -> list[Column]:
    """The columns that are declared to label the rows, and then those whose name and values mark them so."""
    if table.anonymous:
        return []
    X = table.numbers
    with np.errstate(invalid="ignore"):
        # Few rows count up by chance, except in the first column, where keys usually stand.
        counting = np.flatnonzero((X[-1] - X[0] == len(X) - 1) & (len(X) >= 15)).tolist()
    found = {j for j in counting if counts_rows(X[:, j])}
    ranks = X.shape[1] > 1 and np.array_equal(np.sort(X[:, 0]), np.sort(X[:, 1]))
    if X.shape[1] and (counts_rows(X[:, 0] if ranks else np.sort(X[:, 0])) or _nearly_counts(X[:, 0])):
        found.add(0)
    if len(large := np.flatnonzero(X[0] >= 1e6).tolist()) <= 3:  # more are intensities or read counts
        found.update(j for j in large if _is_long_key(X[:, j]))
    named = [*table.called(IDENTIFIER), *([0] if table.names[:1] == ["column 1"] else [])]
    found.update(j for j in {*named, *table.special} if _is_identifier(table.column(j), table, j == 0))
    extras = [column for k, column in enumerate(table.extras) if _is_identifier(column, table, k == 0)]
    declared = [
        name for name, entry in table.declared.items() if entry.role == "id" and name in table.all_names
    ]
    guessed = [key for key in (*extras, *map(table.column, sorted(found))) if key.name not in declared]
    return [*map(table.named, declared), *guessed]


def key_columns(table: Table, id: str | None, found: list[Column] | None = None) -> list[Column]:
    """The identifiers, with the one called `id` first, and without the row numbers of R and pandas."""
    named = [table.named(id)] if id and matches(id, table.all_names) else []
    others = [key for key in (identifiers(table) if found is None else found) if not is_position(key)]
    return named + [key for key in others if not named or key.name != named[0].name]


def _is_identifier(column: Column, table: Table, first: bool) -> bool:
    labels, wordy = column.labels[column.filled], column.words.sum() > column.filled.sum() / 2
    distinct, category = len(column.tally[0]), table.declared.get(column.name, Entry()).type in LABELLED
    if is_called(column.name, IDENTIFIER) or column.name == "column 1":
        if not wordy and _are_measurements(column, first):
            return False
        fewest = 5 if is_called(column.name, PERSON) else max(len(labels) // 5 + 1, 5)
        return is_called(column.name, SURE_IDENTIFIER) or distinct >= fewest
    if distinct <= max(0.9 * len(column.numbers), 4) or is_date(column):
        return False
    if not wordy:  # numbers such as 0042, or the levels of a factor
        return category or (column.texts is not None and all(map(str.isdigit, column.texts[column.filled])))
    return not (column.kind or mostly(labels, BARE) or (not first and mostly(labels, WITH_UNIT)))


def _are_measurements(column: Column, first: bool) -> bool:
    """Whether the numbers under a name such as "NO", "PID" or "glcm_Id" are values rather than labels."""
    numbers = column.numbers[np.isfinite(column.numbers)]
    values, rows = np.unique(numbers, return_counts=True)
    if (values % 1).any() or (values < 0).sum() > 1:
        return True
    if len(values) < 2 or is_called(column.name, SPELT_OUT, PERSON):
        return False
    if len(values) == 2:
        return True
    # Labels come in runs, or equally often. Measurements come in no order, and thin out toward an extreme.
    in_runs = np.count_nonzero(np.diff(numbers)) < 1.2 * len(values)
    if len(values) < 0.9 * len(numbers) and (in_runs or rows.min() == rows.max()):
        return False
    if len(values) >= 0.9 * len(numbers):
        keyed = first or (np.diff(numbers) >= 0).all() or np.ptp(values) < 2 * len(values)
        return not (keyed or is_called(column.name, SURE_IDENTIFIER))
    fifths = np.histogram(numbers, min(5, len(values)))[0]
    thins_out = min(fifths[0], fifths[-1]) < 0.3 * fifths.max() and not first
    return bool(thins_out) or not is_called(column.name, SURE_IDENTIFIER)


def counts_rows(numbers: FloatArray) -> bool:
    """Whether some whole numbers rise in steps of one."""
    whole = len(numbers) >= 5 and np.isfinite(numbers).all() and not numbers[0] % 1
    return bool(whole and (np.diff(numbers) == 1).all())


def _nearly_counts(numbers: FloatArray) -> bool:
    """Whether numbers rise mostly by one, as keys do after some rows went, and sorted measurements do not."""
    steps = np.diff(numbers[np.isfinite(numbers)])
    return len(steps) >= 30 and bool((steps >= 1).all() and (steps == 1).mean() > 0.5)


def _is_long_key(numbers: FloatArray) -> bool:
    """Whether numbers are like telephone numbers: all different, of one length, and not rounded."""
    numbers = numbers[np.isfinite(numbers)]
    if len(numbers) < 10 or numbers.min() < 1e8 or (numbers % 1).any() or len(set(numbers)) < len(numbers):
        return False
    return bool(np.ptp(np.log10(numbers).astype(int)) == 0 and (numbers % 10 > 0).mean() > 0.5)


def is_position(key: Column) -> bool:
    """Whether a column holds the row numbers that R and pandas write."""
    return is_called(key.name, POSITION) and key.numbers.min() <= 1 and counts_rows(np.sort(key.numbers))


def repeated(key: Column) -> list[str]:
    """The labels that occur more than once."""
    return [label for label, count in Counter(key.labels[key.filled]).items() if count > 1]


def is_unique(key: Column) -> bool:
    """Whether an identifier tells the rows apart."""
    return key.filled.mean() > 0.5 and not repeated(key)


def is_fine(key: Column) -> bool:
    """Whether an identifier has too many labels to be that of a site or a study."""
    return len(set(key.labels)) > key.filled.sum() / 5


def repeat_error(key: Column, advice: str, values: Sequence[str] = ()) -> InputError:
    """The error for an identifier that repeats."""
    shown = quoted(values or repeated(key), 3)
    return InputError(
        f"{key.origin.source} has repeated identifiers in column {key.name!r}: {shown}; {advice}"
    )


def loosely(keys: Sequence[str]) -> list[str]:
    """Undo what R does to names (dots, a leading X) and a spreadsheet to numbers (zeros, a decimal part)."""

    def respell(key: str) -> str:
        key = re.sub(r"^x(?=\d)", "", fold(key))
        if digits := re.fullmatch(r"0*(\d+?)([.,]0+)?", re.sub(r"(?<=\d),(?=\d{3}\b)", "", key)):
            return digits[1]
        return re.sub(r"[-_. ]+", "-", key)

    return list(map(respell, keys))
