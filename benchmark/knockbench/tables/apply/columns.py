"""One column and its entry -> numbers, or the codes of its levels."""

import re
from collections.abc import Callable, Collection, Sequence

import numpy as np

from knockbench.arrays import FloatArray
from knockbench.errors import InputError
from knockbench.tables.names import counted, fold, quoted
from knockbench.tables.schema import Entry
from knockbench.tables.table import EITHER, Column, spell

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(
    rf"(\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|(\d\d?[-/. ]*)?{_MONTH}[-/ ]*(\d\d?,? )?\d{{2,4}}"
    r"|\d{4}-(0\d|1[012]))([ T]\d\d?:.*)?",
    re.IGNORECASE,
)
BARE = re.compile(r"[<>≤≥]=? ?-?[\d.,]+|[-(]?\d[\d.,]*[-)]?")  # a number but for a limit or its notation
WITH_UNIT = re.compile(r"[-+]?[$€£] ?-?\d[\d.,]*|[-+]?\d[\d.,]* ?(%|[$€£]|[a-zµ°/]+)| ?[-\d.,]+ [\w/°]+")
_LIMIT = re.compile(r"([<>≤≥])=? ?(\d*\.?\d+(?:e-?\d+)?|0,\d+|\d+,\d\d?)", re.IGNORECASE)


def read_numbers(column: Column, advice: str = "") -> FloatArray:
    """A column's numbers, with NaN where it is missing. A word or an infinity is an error."""
    if column.words.any():
        text = column.labels[column.words.argmax()]
        fix = "correct it or, if it means a missing value, name it with --missing"
        if DATE.fullmatch(text):
            fix = "it is a date; give a duration as a number"
        elif text[0] in "<>≤≥":
            fix = "replace values beyond a detection limit by a number of your choice"
        elif re.match(EITHER, text):
            fix = "its decimal mark is unclear; name the mark with --decimal, or save the file with one only"
        elif re.fullmatch(r"-?\d[\d.,]*", text):
            fix = "correct the cell, so that it is written as the other numbers are"
        elif BARE.fullmatch(text) or WITH_UNIT.fullmatch(text):
            fix = "write plain numbers, without units or brackets"
        raise InputError(f"{column.cell(column.words.argmax())}, which is not a number: {fix}{advice}")
    if (infinite := np.isinf(column.numbers)).any():
        raise InputError(f"{column.cell(infinite.argmax())}; infinite values cannot be analysed")
    return column.numbers


def read_days(column: Column) -> FloatArray:
    """Dates as days since 1970. Only the form 2024-01-31 leaves no doubt about the day and the month."""
    import pandas as pd

    dates = pd.to_datetime(column.labels, format="ISO8601", errors="coerce", utc=True)
    if (unread := column.filled & dates.isna()).any():
        raise InputError(f"{column.cell(unread.argmax())}; to use dates, write them as in 2024-01-31")
    return np.asarray((dates - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1), float)


def within_limits(column: Column, notes: list[str]) -> Column:
    """The column with each cell such as <1500 at half its limit, and each such as >90 just above its own."""
    if not column.words.any():
        return column
    words, numbers = column.labels[column.words], column.numbers.copy()
    limits = {word: match for word in set(words) if (match := _LIMIT.fullmatch(word))}
    for word, match in limits.items():
        limit = float(match[2].replace(",", "."))
        if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", match[2]) and not (column.numbers % 1 > 0).any():
            return column  # <1.500 among whole numbers may well be thousands
        numbers[column.labels == word] = limit / 2 if match[1] in "<≤" else np.nextafter(limit, np.inf)
    if limits:
        values = counted(sum(word in limits for word in words), "value")
        notes.append(
            f"in {column.name!r}, tied {values} beyond a limit ({quoted(sorted(limits), 3)}): "
            "at half of a lower limit, or just above an upper one"
        )
    return Column(column.name, numbers, column.origin, column.texts)


def levels_of(column: Column, entry: Entry) -> tuple[str, ...]:
    """The levels that occur: in the entry's order, or else in that of their numbers, or of the alphabet."""
    if entry.levels is not None:
        places = read_codes(column, entry, entry.levels, [])
        return tuple(entry.levels[int(place)] for place in np.unique(places[column.filled]))
    (distinct, codes), labels = column.tally, entry.codes or {}
    key, usual = _spelling_key(distinct), dict[str, str]()
    for k in np.argsort(-np.bincount(codes[column.filled]), kind="stable").tolist():
        usual.setdefault(key(distinct[k]), distinct[k])  # the commonest spelling stands for the others
    stored = sorted(usual.values(), key=lambda text: (text.casefold(), text))
    if not column.words.any():
        stored.sort(key=dict(zip(column.labels, column.numbers, strict=True)).__getitem__)
    return tuple(dict.fromkeys(labels.get(text, text) for text in stored))


def read_codes(column: Column, entry: Entry, levels: Sequence[str], notes: list[str]) -> FloatArray:
    """Each row's position in `levels`, or NaN. A value that is none of them is an error."""
    find, codes, respelt = level_finder(entry, levels), [], {}
    for text in column.tally[0]:
        if (code := find(text)) is None:
            cell = column.cell(np.argmax(column.labels == text))
            raise InputError(f"{cell}, which is not one of its levels in the schema: {quoted(levels)}")
        codes.append(code)
        if levels[code] != text and text not in (entry.codes or {}):
            respelt[text] = levels[code]
    if respelt:
        notes.append(
            f"in {column.name!r}, read {quoted(respelt)} as {quoted(dict.fromkeys(respelt.values()))}"
        )
    return np.array([*codes, np.nan])[column.tally[1]]


def level_finder(entry: Entry, levels: Sequence[str]) -> Callable[[str], int | None]:
    """A function from a stored value or a label, in any spelling, to its position in `levels`."""
    key, labels = _spelling_key(levels), entry.codes or {}
    exact = {level: k for k, level in enumerate(levels)}
    loose = {key(level): k for k, level in enumerate(levels)}

    def find(text: str) -> int | None:
        label = labels.get(text, text)
        return exact.get(label, loose.get(key(label)))

    return find


def named_levels(values: Sequence[str], entry: Entry, levels: Sequence[str], what: str) -> list[str]:
    """The levels that a user named by their labels or their codes. `what` begins the error."""
    find, folded, found = level_finder(entry, levels), list(map(fold, levels)), []
    for value in values:
        if value in levels:
            found.append(value)
        elif (k := find(value)) is not None or (k := find(as_stored(value))) is not None:
            found.append(levels[k])
        elif folded.count(fold(value)) == 1:
            found.append(levels[folded.index(fold(value))])
        else:
            raise InputError(f"{what} is never {value!r}; it holds {quoted(levels)}")
    return found


def as_stored(value: str) -> str:
    """A value that a user typed, spelt as a column's labels are: 1.0 is 1."""
    try:
        return spell(float(value)) or value
    except ValueError:
        return value


def _spelling_key(labels: Collection[str]) -> Callable[[str], str]:
    """What the spellings of one label share. Case can matter in short ones, as in genotypes Aa and aa."""
    folded = set(map(fold, labels))
    plain = any(folded <= set(letters) for letters in ("mf", "yn", "tf"))
    return lambda text: fold(text) if plain or len(text) > 2 or fold(text) == "no" else text
