"""What a cell of text holds: a number in the file's notation, a missing value or a word."""

import re
import unicodedata
from numbers import Real
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.tables.table import EITHER, EXACT_DIGITS

# "None", "-" and "Unknown" are absent, because they are often real categories. "Na" is sodium.
_MISSING = re.compile(
    r"|\.|\?|'?--|(?!(?-i:Na)$)<?na>?|#?n/a|n\.a\.|-?nan|nat|null"
    r"|not (available|applicable|reported|evaluated)"
    r"|\[(not [a-z ]+|unknown|discrepancy|pending|completed)\]",
    re.IGNORECASE,
)
_VOTERS = 50_000  # cells, which show the notation as well as millions would
_PLAIN = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"
_NUMBER = re.compile(rf"{_PLAIN}|[-+]?inf(inity)?", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}([,' ’][0-9]{3})+(\.[0-9]*)?")


class Notation(NamedTuple):
    """How a file writes its numbers."""

    decimal: str = "."
    unclear: str = ""  # the marks with which a cell such as 1,234 is not read, since it could be either


def find_notation(rows: pa.Array, separator: str = "", decimal: str | None = None) -> Notation:
    """The decimal mark that most cells of some `rows` show beyond doubt, or else the user's `decimal`."""
    picked = np.arange(0, len(rows.values), len(rows.values) // _VOTERS + 1)
    cells = pc.utf8_trim_whitespace(rows.values.take(picked))
    either = pc.match_substring_regex(cells, EITHER)

    def votes(point: str, other: str) -> int:
        fraction = rf"[0-9]*(\{other}[0-9]{{3}})*\{point}[0-9]+([eE][-+]?[0-9]+)?"
        pattern = rf"^[-+−]?({fraction}|[0-9]{{1,3}}(\{other}[0-9]{{3}}){{2,}})$"
        return pc.and_not(pc.match_substring_regex(cells, pattern), either).true_count

    points, commas = votes(".", ","), votes(",", ".")
    if points or commas or decimal:
        return Notation(decimal if decimal and points == commas else "," if commas > points else ".")
    # A program that writes three decimals writes them everywhere, so 2.284 above 621 is suspect.
    row = pc.list_parent_indices(rows).to_numpy()[picked]
    column = (picked - rows.offsets.to_numpy()[row])[row > 0]
    dotted = _mask(pc.and_(either, pc.match_substring(cells, ".")))[row > 0]
    whole = _mask(pc.match_substring_regex(cells, "^[1-9][0-9]{1,2}$"))[row > 0]
    if separator == ";" or np.isin(column[dotted], column[whole]).any():
        return Notation(unclear=".,")
    return Notation(unclear="" if separator == "," else ",")


def parse(cells: pa.Array, notation: Notation) -> tuple[FloatArray, IntArray, IntArray, list[str]]:
    """Each cell's number or NaN; and the positions of those whose text matters, with codes into their texts.

    Text matters in a word, and in an identifier such as 007 that its number would not give back.
    """
    cells = spelt = pc.ascii_trim_whitespace(cells)
    if notation.decimal == "," or "." in notation.unclear:
        spelt = pc.replace_substring(spelt, ".", "_")
    if notation.decimal == ",":
        spelt = pc.replace_substring(spelt, ",", ".")
    length = pc.binary_length(cells).to_numpy()
    plain = (length > 0) & (pc.binary_length(pc.ascii_ltrim(spelt, "0123456789.+-eE")).to_numpy() == 0)
    if (digits := _mask(pc.ascii_is_decimal(cells)) & (length > 1)).any():
        plain &= ~(digits & (_mask(pc.starts_with(cells, "0")) | (length > EXACT_DIGITS)))
    numbers = np.full(len(cells), np.nan)
    try:
        numbers[plain] = spelt.filter(plain).cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:  # a date or a lone dash, which only a slower test tells from a number
        plain &= _mask(pc.match_substring_regex(spelt, f"^{_PLAIN}$"))
        numbers[plain] = spelt.filter(plain).cast(pa.float64()).to_numpy()
    rest = np.flatnonzero(~np.isfinite(numbers) & (length > 0))
    coded = cells.take(rest).dictionary_encode()
    codes, texts = coded.indices.to_numpy(), [" ".join(text.split()) for text in coded.dictionary.to_pylist()]
    numbers[rest] = np.array([read_number(text, notation) for text in texts])[codes]
    return numbers, rest, codes, texts


def split_objects(values: np.ndarray) -> tuple[FloatArray, pa.Array]:
    """Python objects, of shape (n,), as their numbers and as the text of the rest. None has neither."""
    is_number = np.array([isinstance(value, Real) and not isinstance(value, bool) for value in values], bool)
    texts = [
        "" if known or value is None else str(value) for value, known in zip(values, is_number, strict=True)
    ]
    return np.where(is_number, values, np.nan).astype(float), pa.array(texts, pa.large_string())


def read_number(text: str, notation: Notation) -> float:
    """A cell's number, or NaN."""
    if text[:1].isascii() and text[:1].isalpha() and text[0] not in "iI":  # most words, and no "inf"
        return np.nan
    text = unicodedata.normalize("NFKC", text).replace("−", "-")
    if re.match(EITHER, text) and text[-4] in notation.unclear:
        return np.nan
    if notation.decimal == ",":
        text = text.translate(str.maketrans(",.", ".,"))
    if _GROUPED.fullmatch(text):
        text = re.sub("[,' ’]", "", text)
    return float(text) if _NUMBER.fullmatch(text) else np.nan


def without_missing(texts: list[str]) -> np.ndarray:
    """The texts, with those that mean a missing value made empty."""
    return np.array(["" if _MISSING.fullmatch(text) else text for text in texts], object)


def _mask(flags: pa.Array) -> BoolArray:
    return flags.to_numpy(zero_copy_only=False)
