"""Which outcome type some values suggest."""

from typing import Any

import numpy as np

from knockbench.arrays import FloatArray
from knockbench.data.multiclass import Multiclass
from knockbench.data.ordinal import Ordinal, is_ordered
from knockbench.data.outcomes import Outcome, as_column, as_labels
from knockbench.data.survival import Survival
from knockbench.data.valued import Binary, Continuous, Count, Valued
from knockbench.errors import InputError

MOST_CODES = 10  # of whole numbers that are taken for classes; codes rarely need a second digit
ROWS_PER_CODE = 3  # on average; with fewer, the values are few only because the rows are
FEWEST_COUNTS = 5  # 0 to 3 may well be four classes, of which the last is rare
THIN_TAIL = 0.02  # of the rows; a Poisson sample's largest value nearly always holds fewer, or under three


def valued_kinds() -> dict[str, type[Valued]]:
    """The outcome types with one number a row, by name."""
    return {each.kind: each for each in Valued.__subclasses__()}


def as_outcome(y: Any, codes: bool = True) -> Outcome:
    """`y` itself if it is an outcome; otherwise the type that its values suggest.

    Two values are binary. More labels are classes, which are ordinal if they come as an ordered pandas
    Categorical. So are 3 to 10 repeated whole numbers, unless they run from 0 into a thin tail. Other whole
    numbers that start at 0 or 1 are counts, a structured array of (event, time) is survival, and other
    numbers are continuous.

    Parameters
    ----------
    y : Outcome, or array of shape (n,)
    codes : bool
        Whether whole numbers may be codes of classes. In a simulation they may not, because the type would
        then change from one replication to the next.
    """
    if isinstance(y, Outcome):
        return y
    values = as_column("the outcome", y)
    if values.dtype.names and len(values.dtype.names) == 2:
        first, second = values.dtype.names
        time_first = values.dtype[second].kind == "b" or "time" in first.lower()
        return Survival(*(values[name] for name in ((first, second) if time_first else (second, first))))
    has_text = values.dtype.kind not in "biuf" and any(isinstance(value, str) for value in values.tolist())
    if has_text or hasattr(getattr(y, "dtype", None), "categories"):
        labels = set(as_labels("the outcome", values).tolist())
        if len(labels) <= 2:
            return Binary(y)
        if is_ordered(y):
            return Ordinal(y)
        if len(values) < ROWS_PER_CODE * len(labels):
            raise InputError(
                f"the outcome has {len(labels):,} labels in {len(values):,} rows: too many classes"
            )
        return Multiclass(values)
    outcome = Continuous(values)
    levels = np.unique(outcome.values)
    if len(levels) == 2:
        return Binary(outcome.values)
    if (levels % 1).any():
        return outcome
    if codes and _are_codes(outcome.values):
        return Multiclass(outcome.values.astype(int))
    return Count(values) if levels[0] in (0, 1) else outcome


def _are_codes(numbers: FloatArray) -> bool:
    levels, rows = np.unique(numbers, return_counts=True)
    few = len(levels) <= min(MOST_CODES, len(numbers) / ROWS_PER_CODE)
    thins_out = rows[-1] < max(3, THIN_TAIL * len(numbers))
    return few and not (levels[0] == 0 and len(levels) >= FEWEST_COUNTS and thins_out)
