"""What a column holds: identifiers, dates, numbers or labels. Files and data frames are typed alike."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection

import numpy as np

from knockbench.arrays import FloatArray
from knockbench.errors import InputError
from knockbench.tables.names import IDENTIFIER, PERSON, SURE_IDENTIFIER, counted, is_called, quoted
from knockbench.tables.table import Column, Table

MOST_LEVELS = 50
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|(\d\d?[-/. ]*)?{_MONTH}[-/ ]*(\d\d?,? )?\d{{2,4}}"
    r"|\d{4}-(0\d|1[012]))([ T]\d\d?:.*)?",
    re.IGNORECASE,
)
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d)?")  # or an HLA allele, so the column's name must say
_DATE_NAME = re.compile(r"(.*[ _.])?(date|dob|timestamp)|date[ _.].*", re.IGNORECASE)
_LIMIT = re.compile(r"([<>≤≥])=? ?(\d*\.?\d+(?:e-?\d+)?|0,\d+|\d+,\d\d?)", re.IGNORECASE)
_BARE = re.compile(r"[<>≤≥]=? ?-?[\d.,]+|[-(]?\d[\d.,]*[-)]?")  # a number but for a limit or its notation
_WITH_UNIT = re.compile(r"[-+]?[$€£] ?-?\d[\d.,]*|[-+]?\d[\d.,]* ?(%|[$€£]|[a-zµ°/]+)| ?[-\d.,]+ [\w/°]+")


def identifiers(table: Table) -> list[int]:
    """The columns whose name or values mark them as labels of the rows."""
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
    named = [j for j, name in enumerate(table.names) if is_called(name, IDENTIFIER) or (j == 0 and not name)]
    found.update(j for j in {*named, *table.special} if is_identifier(table.column(j), j == 0))
    return sorted(found)


def is_identifier(column: Column, first: bool = False) -> bool:
    """Whether a column's name, or its many different words, mark it as an identifier."""
    if is_called(column.name, SURE_IDENTIFIER):
        return True
    labels, wordy = column.labels[column.filled], column.words.sum() > column.filled.sum() / 2
    distinct = len(set(labels))
    if is_called(column.name, IDENTIFIER) or (first and not column.name):
        fewest = 5 if is_called(column.name, PERSON) else max(len(labels) // 5 + 1, 5)
        return (wordy or not (column.numbers % 1 > 0).any()) and distinct >= fewest
    if distinct <= max(0.9 * len(column.numbers), 4) or is_date(column):
        return False
    if not wordy:  # numbers such as 0042, or the levels of a factor
        padded = column.texts is not None and all(map(str.isdigit, column.texts[column.filled]))
        return padded or column.kind == "category"
    measured = _most(labels, _BARE) or (not first and _most(labels, _WITH_UNIT))
    return column.kind in ("", "category") and not measured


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


def is_date(column: Column) -> bool:
    """Whether a column holds dates or clock times, as text or as a spreadsheet's serial numbers."""
    if not column.words.any():
        return is_date_name(column.name) and not (column.numbers < 10_000).any()
    labels = column.labels[column.filled]
    return _most(labels, _DATE) or ("time" in column.name.casefold() and _most(labels, _CLOCK))


def is_date_name(name: str) -> bool:
    """Whether a name promises dates."""
    return bool(_DATE_NAME.fullmatch(name))


def why_unusable(column: Column) -> str:
    """What a column holds, if that is neither numbers nor the labels of a categorical variable."""
    if column.kind not in ("", "category"):
        return f"{column.kind} values"
    if is_date(column):
        return "dates"
    if is_numeric(column) or column.kind == "category":
        return ""
    levels = len(set(map(fold, set(column.labels[column.filled]))))
    many = levels > MOST_LEVELS or levels > max(len(column.numbers) / 2, 4)
    return "text with too many different labels" if many else ""


def read_numbers(column: Column, advice: str = "") -> FloatArray:
    """A column's numbers, with NaN where it is missing. A word or an infinity is an error."""
    if column.words.any():
        text = column.labels[column.words.argmax()]
        fix = "correct it or, if it means a missing value, name it with --missing"
        if _DATE.fullmatch(text):
            fix = "it is a date; give a duration as a number"
        elif text[0] in "<>≤≥":
            fix = "replace values beyond a detection limit by a number of your choice"
        elif re.fullmatch(r"-?\d[\d.,]*", text):
            fix = "its decimal mark is unclear; name the mark with --decimal, or save the file with one only"
        elif _BARE.fullmatch(text) or _WITH_UNIT.fullmatch(text):
            fix = "write plain numbers, without units or brackets"
        raise InputError(f"{column.cell(column.words.argmax())}, which is not a number: {fix}{advice}")
    if (infinite := np.isinf(column.numbers)).any():
        raise InputError(f"{column.cell(infinite.argmax())}; infinite values cannot be analysed")
    return column.numbers


def read_column(column: Column, notes: list[str], advice: str = "") -> tuple[FloatArray, list[str]]:
    """A column's numbers, or else its codes and their labels, with NaN where it is missing."""
    if not is_numeric(column):
        return read_labels(column, notes)
    return read_numbers(_within_limits(column, notes), advice), []


def read_labels(column: Column, notes: list[str]) -> tuple[FloatArray, list[str]]:
    """A column's codes and their labels: in the order of numbers, or else of the alphabet."""
    spellings = Counter(column.labels[column.filled])
    usual = _usual_spellings(spellings)
    if changed := [text for text in spellings if usual[text] != text]:
        merged = quoted(dict.fromkeys(usual[text] for text in changed))
        notes.append(f"in {column.name!r}, read {quoted(changed)} as {merged}")
    levels = sorted(set(usual.values()), key=lambda text: (text.casefold(), text))
    if not column.words.any():
        levels.sort(key=dict(zip(column.labels, column.numbers, strict=True)).__getitem__)
    codes = {level: code for code, level in enumerate(levels)}
    return np.array([codes[usual[label]] if label else np.nan for label in column.labels], float), levels


def fold(label: str) -> str:
    """A label without the differences of letter case, accents' encoding and a final full stop."""
    return unicodedata.normalize("NFKC", label).casefold().removesuffix(".")


def _usual_spellings(spellings: Counter[str]) -> dict[str, str]:
    """Each label's commonest spelling. Case can matter in short labels, as in the genotypes Aa and aa."""
    folded = set(map(fold, spellings))
    plain = any(folded <= set(letters) for letters in ("mf", "yn", "tf"))
    usual: dict[str, str] = {}
    return {
        text: usual.setdefault(fold(text), text) if plain or len(text) > 2 or fold(text) == "no" else text
        for text, _ in spellings.most_common()
    }


def _within_limits(column: Column, notes: list[str]) -> Column:
    """The column with each cell such as <1500 at half its limit, and each such as >90 just above its own."""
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


def is_numeric(column: Column) -> bool:
    """Whether a column is meant to hold numbers, whatever faults it has."""
    if column.kind == "category" or not column.words.any():
        return column.kind != "category"
    words, numbers = column.labels[column.words], column.numbers[~np.isnan(column.numbers)]
    kinds = set(words)
    if all(map(_BARE.fullmatch, kinds)) and (numbers.size or not any(text[0] in "<>≤≥" for text in kinds)):
        return True
    if len(kinds) > 10 and (_most(kinds, _BARE) or _most(kinds, _WITH_UNIT)):
        return True
    if len(numbers) < len(words) and len(np.unique(numbers)) <= 5:
        return False
    # Codes such as 05, 44 and 4B are labels, of which some happen to be digits.
    codes = len(kinds) >= 3 and all(map(str.isalnum, kinds)) and not all(map(str.isalpha, kinds))
    alike = len(words) >= len(numbers) / 10 or {len(word) for word in kinds} == {len(f"{numbers.max():.0f}")}
    return not (codes and alike) or bool((numbers[np.isfinite(numbers)] % 1).any())


def _most(texts: Collection[str], pattern: re.Pattern[str]) -> bool:
    return sum(count for text, count in Counter(texts).items() if pattern.fullmatch(text)) > 0.8 * len(texts)
