"""Arrays and data frames -> a finite float matrix, with categories as codes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.data.columns import contrasts_of, first_not_finite, varies
from knockbench.errors import InputError
from knockbench.tables.names import counted, quoted

FEWEST_ROWS = 10
MOST_LEVELS = 50


@dataclass(frozen=True)
class Covariates:
    """Variables that are ready for a method."""

    X: FloatArray  # (n, p), finite
    names: list[str]
    categorical: BoolArray  # (p,): columns that hold codes of three or more levels
    levels: Mapping[int, Sequence[str]] = field(default_factory=dict)  # the labels behind a column's codes
    notes: Sequence[str] = ()  # what was dropped or changed

    def take(self, columns: Sequence[int] | IntArray) -> "Covariates":
        """These columns only."""
        levels = {new: self.levels[old] for new, old in enumerate(columns) if old in self.levels}
        names = [self.names[j] for j in columns]
        return Covariates(self.X.take(columns, axis=1), names, self.categorical[columns], levels, self.notes)


def dummies(covariates: Covariates) -> FloatArray | None:
    """The columns that vary, with each categorical one as dummies of all its levels but the first."""
    X = contrasts_of(covariates.X, covariates.categorical)[0]
    X = X[:, varies(X)]
    return X if X.shape[1] else None


def group_codes(labels: Any) -> IntArray:
    """Codes in order of first appearance. A column without a label is a group of its own."""
    import pandas as pd

    codes = pd.factorize(np.asarray(labels, dtype=object))[0]
    return pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0]


def check_rows(n: int, notes: Sequence[str] = ()) -> None:
    """Refuse too few rows for any selection, repeating the notes that say where rows went."""
    if n < FEWEST_ROWS:
        fault = f"too few rows: {counted(n, 'sample')}, and selection needs at least {FEWEST_ROWS}"
        raise InputError("; ".join([fault, *(note for note in notes if " row" in note)]))


def code_labels(labels: Sequence[str | None]) -> tuple[FloatArray, list[str]]:
    """Codes 0, 1, ... in alphabetical order, with NaN for None, and the label of each code."""
    levels = sorted(
        {label for label in labels if label is not None}, key=lambda text: (text.casefold(), text)
    )
    codes: dict[str | None, int] = {level: code for code, level in enumerate(levels)}
    return np.array([codes.get(label, np.nan) for label in labels], dtype=float), levels


def too_many_levels(levels: int, rows: int) -> bool:
    """Whether a column of labels is an identifier or free text rather than a categorical variable."""
    return levels > MOST_LEVELS or levels > max(rows / 2, 4)


def encode(data: Any, what: str) -> Covariates:
    """Check a matrix or data frame and code its labels. Nothing is dropped or imputed.

    The result may share its memory with `data`.
    """
    if hasattr(data, "toarray"):
        raise InputError(f"{what} is sparse; pass {what}.toarray()")
    if hasattr(data, "to_pandas"):
        data = data.to_pandas()
    try:
        values = data if hasattr(data, "iloc") else np.asarray(data)
    except ValueError:
        raise InputError(f"the rows of {what} differ in length") from None
    if values.ndim != 2 or 0 in values.shape:
        raise InputError(f"{what} must be a matrix with a row for each sample, but has shape {values.shape}")
    names = list(map(str, values.columns) if hasattr(values, "columns") else _numbered(values.shape[1]))

    levels: dict[int, Sequence[str]] = {}
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        X = np.asarray(values, dtype=float)
        if np.ma.isMaskedArray(data):
            X = np.where(data.mask, np.nan, X)
    else:
        import pandas as pd

        frame = pd.DataFrame(values)
        numeric = np.array([dtype.kind in "biuf" for dtype in frame.dtypes])
        if numeric.all():
            X = frame.to_numpy(dtype=float, na_value=np.nan)
        else:
            X = np.empty(frame.shape)
            X[:, numeric] = frame.iloc[:, numeric].to_numpy(dtype=float, na_value=np.nan)
        for j in np.flatnonzero(~numeric).tolist():
            X[:, j], labels = _encode_column(frame.iloc[:, j], f"column {names[j]!r} of {what}")
            if labels:
                levels[j] = labels
    if cell := first_not_finite(X):
        i, j = cell
        fault = "a missing value (NaN)" if np.isnan(X[i, j]) else "an infinite value"
        raise InputError(f"column {names[j]!r} of {what} has {fault} at position {i}; impute or drop it")
    return Covariates(X, names, has_levels(levels, len(names)), levels)


def has_levels(levels: Mapping[int, Sequence[str]], p: int) -> BoolArray:
    """Which of p columns are categorical, given the labels of those that have any."""
    coded = np.zeros(p, dtype=bool)
    coded[[j for j, labels in levels.items() if len(labels) > 2]] = True
    return coded


@lru_cache(4)
def _numbered(p: int) -> tuple[str, ...]:
    return tuple(f"x{j}" for j in range(p))


def _encode_column(column: Any, what: str) -> tuple[FloatArray, list[str]]:
    import pandas as pd

    present = column.dropna()
    if not all(isinstance(value, str | Real | np.bool_) for value in present) and column.dtype != "category":
        raise InputError(f"{what} holds {type(present.iloc[0]).__name__} values, not numbers or labels")
    if column.dtype != "category":
        numbers = pd.to_numeric(column.astype(object), errors="coerce").to_numpy(float, na_value=np.nan)
        words = column[np.isnan(numbers) & column.notna().to_numpy()]
        if words.empty:
            return numbers, []
        if is_stray(words.tolist(), numbers[~np.isnan(numbers)]):
            raise InputError(f"{what} holds numbers, but also {quoted(words.unique())}")
    labels = [None if absent else str(value) for value, absent in zip(column, column.isna(), strict=True)]
    codes, levels = code_labels(labels)
    if column.dtype != "category" and too_many_levels(len(levels), len(column)):
        raise InputError(
            f"{what} has {len(levels):,} different labels, like an identifier; drop it or make it the index"
        )
    return codes, levels


def is_stray(words: Sequence[str], numbers: FloatArray) -> bool:
    """Whether a column's words are faults among its numbers, rather than labels of which some are digits."""
    if len(numbers) < len(words) and len(np.unique(numbers)) <= 5:
        return False
    kinds = set(words)
    codes = len(kinds) >= 3 and all(map(str.isalnum, kinds)) and not all(map(str.isalpha, kinds))
    alike = len(words) >= len(numbers) / 10 or {len(word) for word in kinds} == {len(f"{numbers.max():.0f}")}
    return not (codes and alike) or bool((numbers[np.isfinite(numbers)] % 1).any())
