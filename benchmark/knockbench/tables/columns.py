"""What a column holds: identifiers, dates, numbers or labels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection

import numpy as np

from knockbench.arrays import FloatArray
from knockbench.errors import InputError
from knockbench.tables.frames import code_labels, is_stray, too_many_levels
from knockbench.tables.names import names_identifier, quoted
from knockbench.tables.table import Table

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|(\d\d?[-/. ]*)?{_MONTH}[-/ ]*(\d\d?,? )?\d{{2,4}}"
    r"|\d{4}-(0\d|1[012]))([ T]\d\d?:.*)?|\d\d?:\d\d(:\d\d)?",
    re.IGNORECASE,
)
_DATE_NAME = re.compile(r"(.*[ _.])?(date|dob|timestamp)|date[ _.].*", re.IGNORECASE)
_BARE = re.compile(r"[<>≤≥]=? ?-?[\d.,]+|[-(]?\d[\d.,]*[-)]?")  # a number but for a limit or its notation
_WITH_UNIT = re.compile(r"[-+]?[$€£] ?-?\d[\d.,]*|[-+]?\d[\d.,]* ?(%|[$€£]|[a-zµ°/]+)| ?[-\d.,]+ [\w/°]+")


def is_row_number(table: Table, j: int) -> bool:
    """Whether a column counts the rows in order, or, as the first column, in any order."""
    column = table.numbers[:, j]
    if len(column) < 5 or not np.isfinite(column).all() or column[0] % 1:
        return False
    if j == 0 and len(table.names) > 1 and not np.array_equal(np.sort(table.numbers[:, 1]), np.sort(column)):
        column = np.sort(column)
    return bool((np.diff(column) == 1).all())


def identifiers(table: Table) -> list[int]:
    """The columns whose name or values mark them as labels of the rows."""
    with np.errstate(invalid="ignore"):
        counting = table.numbers[-1] - table.numbers[0] == len(table.numbers) - 1
    wordy = table.words.sum(axis=0) > table.filled.sum(axis=0) / 2
    found = []
    for j, name in enumerate(table.names):
        named = names_identifier(name) or (j == 0 and not name)
        if ((j == 0 or counting[j]) and is_row_number(table, j)) or (
            j == 0 and _ascends(table.numbers[:, 0])
        ):
            found.append(j)
        elif named or wordy[j]:
            numbers = table.numbers[np.isfinite(table.numbers[:, j]), j]
            if not wordy[j] and (numbers % 1).any() and not names_identifier(name, surely=True):
                continue
            texts = [text for text in table.texts(j) if text]
            distinct = len(set(texts))
            if named:
                if names_identifier(name, surely=True) or distinct > max(len(texts) / 5, 4):
                    found.append(j)
            elif distinct > max(0.9 * len(table.numbers), 4) and not is_date(table, j):
                measured = _most(texts, _BARE) or (j > 0 and _most(texts, _WITH_UNIT))
                found += [] if measured else [j]
    return found


def _ascends(column: FloatArray) -> bool:
    """Whether many whole numbers rise without a tie, as a file's keys do and its measurements do not."""
    whole = len(column) >= 30 and np.isfinite(column).all() and not (column % 1).any()
    return bool(whole and (np.diff(column) > 0).all())


def is_date(table: Table, j: int) -> bool:
    """Whether a column holds dates or clock times, as text or as a spreadsheet's serial numbers."""
    if table.has_words[j]:
        return _most([text for text in table.texts(j) if text], _DATE)
    return bool(_DATE_NAME.fullmatch(table.names[j])) and not (table.numbers[:, j] < 10_000).any()


def is_free_text(table: Table, j: int) -> bool:
    """Whether a column of words has too many labels for a categorical variable."""
    texts = [text for text in table.texts(j) if text]
    return too_many_levels(len(set(map(fold, texts))), len(table.numbers)) and not _is_numeric(table, j)


def read_numbers(table: Table, j: int, advice: str = "") -> FloatArray:
    """A column's numbers, with NaN where it is missing. A word or an infinity is an error."""
    if table.has_words[j]:
        i = int(table.words[:, j].argmax())
        text = table.texts(j)[i] or ""
        fix = "correct it, or leave the cell empty if it is missing"
        if _DATE.fullmatch(text):
            fix = "it is a date; give a duration as a number"
        elif text[0] in "<>≤≥":
            fix = "replace values beyond a detection limit by a number of your choice"
        elif re.fullmatch(r"-?\d[\d.,]*", text):
            fix = (
                "its decimal mark is unclear; save the file with one decimal mark and no thousands separators"
            )
        elif _BARE.fullmatch(text) or _WITH_UNIT.fullmatch(text):
            fix = "write plain numbers, without units or brackets"
        raise InputError(f"{table.cell(i, j)}, which is not a number: {fix}{advice}")
    if (infinite := np.isinf(table.numbers[:, j])).any():
        raise InputError(f"{table.cell(int(infinite.argmax()), j)}; infinite values cannot be analysed")
    return table.numbers[:, j]


def read_column(
    table: Table, j: int, notes: list[str], labelled: bool = False, advice: str = ""
) -> tuple[FloatArray, list[str]]:
    """A column's numbers, or else its codes and their labels, with NaN where it is missing."""
    if not labelled and _is_numeric(table, j):
        return read_numbers(table, j, advice), []
    texts = table.texts(j)
    if not table.has_words[j]:  # numeric codes keep their order, and 1.0 is 1
        values, codes = np.unique(read_numbers(table, j), return_inverse=True)
        levels = [f"{value:.15g}" for value in values[~np.isnan(values)]]
        return np.where(table.filled[:, j], codes, np.nan), levels
    spellings = Counter(text for text in texts if text)
    usual = _usual_spellings(spellings)
    if changed := [text for text in spellings if usual[text] != text]:
        merged = quoted(dict.fromkeys(usual[text] for text in changed))
        notes.append(f"in {table.names[j]!r}, read {quoted(changed)} as {merged}")
    return code_labels([usual[text] if text else None for text in texts])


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


def _is_numeric(table: Table, j: int) -> bool:
    """Whether a column is meant to hold numbers, whatever faults it has."""
    if not table.has_words[j]:
        return True
    words = [
        text for text, is_word in zip(table.texts(j), table.words[:, j], strict=True) if text and is_word
    ]
    numbers = table.numbers[~np.isnan(table.numbers[:, j]), j]
    kinds = set(words)
    if all(map(_BARE.fullmatch, kinds)) and (numbers.size or not any(text[0] in "<>≤≥" for text in kinds)):
        return True
    if len(kinds) > 10 and (_most(kinds, _BARE) or _most(kinds, _WITH_UNIT)):
        return True
    return is_stray(words, numbers) if numbers.size else False


def _most(texts: Collection[str], pattern: re.Pattern[str]) -> bool:
    return sum(bool(pattern.fullmatch(text)) for text in texts) > 0.8 * len(texts)
