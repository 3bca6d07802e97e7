"""What a column holds: dates, numbers or labels. Files and data frames are typed alike."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from knockbench.errors import InputError
from knockbench.tables.apply.columns import BARE, DATE, WITH_UNIT, levels_of, named_levels, read_codes
from knockbench.tables.names import fold, is_called, quoted
from knockbench.tables.schema import LABELLED, Entry
from knockbench.tables.table import Column

MOST_LEVELS = 50
MOST_ARMS = 10
_MOST_CODES = 30  # of an adjuster's whole numbers that are categories; ages in years usually take more
_ROWS_PER_CODE = 4  # on average; with fewer, the values are few only because the rows are
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d)?")  # or an HLA allele, so the column's name must say
DATE_NAME = re.compile(r"(.* )?(date|dob|timestamp)|date .*")
DAY_NAME = re.compile(r"(.* )?(last (seen|contact|visit|alive|follow ?up|fu)|dt|dod|lastcontact|lastseen)")
SITE = re.compile(
    r"(.* )?(cent(re|er)|site|hospital|clinic|inst|batch|plate|study|trial|cohort|region)( ?id| code| no)?"
)
CONTROL = re.compile(
    r"(.* )?(placebo|controls?|sham|vehicle)( .*)?|pbo|ctrl|obs|observation|untreated|no treatment|soc"
    r"|(standard|usual)( of)?( care| therapy| treatment)?"
)


def is_date(column: Column) -> bool:
    """Whether a column holds dates or clock times, as text or as a program's serial numbers."""
    if column.words.any():
        labels = column.labels[column.filled]
        return mostly(labels, DATE) or ("time" in column.name.casefold() and mostly(labels, _CLOCK))
    named = is_called(column.name, DATE_NAME, DAY_NAME)
    return named and bool(column.filled.any()) and not (column.numbers < 10_000).any()


def why_unusable(column: Column) -> str:
    """What a column holds, if that is neither numbers nor the labels of a categorical variable."""
    if column.kind:
        return f"{column.kind} values"
    if is_date(column):
        return "dates"
    if is_numeric(column):
        return ""
    levels = len(set(map(fold, column.tally[0])))
    many = levels > MOST_LEVELS or levels > max(len(column.numbers) / 2, 4)
    return "text with too many different labels" if many else ""


def is_numeric(column: Column) -> bool:
    """Whether a column is meant to hold numbers, whatever faults it has."""
    if not column.words.any():
        return True
    words, numbers = column.labels[column.words], column.numbers[~np.isnan(column.numbers)]
    kinds = set(words)
    if all(map(BARE.fullmatch, kinds)) and (numbers.size or not any(text[0] in "<>≤≥" for text in kinds)):
        return True
    if len(kinds) > 10 and (mostly(kinds, BARE) or mostly(kinds, WITH_UNIT)):
        return True
    if len(numbers) < len(words) and len(np.unique(numbers)) <= 5:
        return False
    # Codes such as 05, 44 and 4B are labels, of which some happen to be digits.
    codes = len(kinds) >= 3 and all(map(str.isalnum, kinds)) and not all(map(str.isalpha, kinds))
    alike = len(words) >= len(numbers) / 10 or {len(word) for word in kinds} == {len(f"{numbers.max():.0f}")}
    return not (codes and alike) or bool((numbers[np.isfinite(numbers)] % 1).any())


def holds_labels(column: Column, entry: Entry) -> bool:
    """Whether a column is categorical: it is stated to be, each value has a label, or it holds words."""
    if entry.type:
        return entry.type in LABELLED
    labelled = entry.codes and set(column.tally[0]) <= entry.codes.keys()
    return bool(entry.levels or labelled) or not is_numeric(column)


def typed(column: Column, entry: Entry) -> Entry:
    """The entry of a predictor or an adjuster, with its type, and any levels and their reference."""
    if not entry.type and column.words.any() and is_date(column):
        return replace(entry, type="date")
    if not holds_labels(column, entry):
        few_codes = not entry.type and entry.role == "adjust" and _holds_codes(column)
        if entry.type == "date" or not (entry.reference or few_codes):
            return replace(entry, type=entry.type or "number", levels=None, reference=None)
        if entry.reference and len(column.tally[0]) > MOST_LEVELS:
            raise InputError(f"{column.name!r} is a measurement, which has no reference level")
        entry = entry if entry.reference else entry.because("a few whole numbers that repeat are categories")
    found = with_levels(column, replace(entry, type="ordinal" if entry.type == "ordinal" else "category"))
    levels = found.levels or ()
    if found.reference or not levels:
        return found
    if len(levels) <= 2 or entry.levels or entry.codes:
        return replace(found, reference=levels[0])
    rows = np.bincount(read_codes(column, found, levels, [])[column.filled].astype(int))
    return replace(found, reference=levels[rows.argmax()])


def with_levels(column: Column, entry: Entry) -> Entry:
    """The entry with the levels that occur, and with any reference as one of them."""
    levels, reference = levels_of(column, entry), entry.reference
    if reference:
        (reference,) = named_levels(
            [reference], entry, levels, f"there is no such reference: {column.name!r}"
        )
    return replace(entry, levels=levels, reference=reference)


def adjuster(column: Column, entry: Entry) -> Entry:
    """The entry of a column that is adjusted for."""
    if not column.filled.any():
        raise InputError(f"cannot adjust for {column.name!r}: it is missing in every row")
    if not (entry.type or entry.keep) and column.words.any() and (held := why_unusable(column)):
        raise InputError(
            f"cannot adjust for {column.name!r}: it holds {held}; --categorical takes it as labels"
        )
    return typed(column, entry)


def arms(column: Column, entry: Entry, by_name: bool) -> Entry:
    """The entry of the treatment. The control is the first arm or, `by_name`, one such as "placebo"."""
    found = with_levels(column, replace(entry, type="category"))
    levels = found.levels or ()
    if not 2 <= len(levels) <= MOST_ARMS:
        raise InputError(
            f"the treatment {column.name!r} needs two arms to {MOST_ARMS}, but holds {quoted(levels)}"
        )
    controls = [level for level in levels if is_called(level, CONTROL)]
    if by_name and len(controls) == 1 and not (entry.reference or entry.levels or entry.codes):
        return found.because(f"{controls[0]!r} is a name for a control arm", reference=controls[0])
    return replace(found, reference=found.reference or levels[0])


def is_constant(column: Column) -> bool:
    """Whether a column has one value, in whatever spellings."""
    return len(column.tally[0]) <= 5 and len(levels_of(column, Entry())) == 1


def _holds_codes(column: Column) -> bool:
    """Whether an adjuster is a few repeated whole numbers. One slope would leave most of their effect in."""
    values = np.unique(column.numbers[column.filled])
    if not np.isfinite(values).all() or (values % 1).any() or len(values) < 3:
        return False
    if is_called(column.name, SITE):
        return len(values) <= column.filled.sum() / 2
    return len(values) <= min(_MOST_CODES, column.filled.sum() / _ROWS_PER_CODE)


def mostly(texts: Collection[str], pattern: re.Pattern[str]) -> bool:
    return sum(count for text, count in Counter(texts).items() if pattern.fullmatch(text)) > 0.8 * len(texts)
