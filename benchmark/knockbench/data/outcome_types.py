"""Which outcome type some values suggest."""

from typing import Any

import numpy as np

from knockbench.data.outcomes import Outcome, as_column
from knockbench.data.survival import Survival
from knockbench.data.valued import Binary, Continuous, Count, Valued


def valued_kinds() -> dict[str, type[Valued]]:
    """The outcome types with one number a row, by name."""
    return {each.kind: each for each in Valued.__subclasses__()}


def as_outcome(y: Any) -> Outcome:
    """`y` itself if it is an outcome; otherwise the type that its values suggest.

    Two values or labels are binary, whole numbers that start at 0 or 1 are counts, a structured
    array of (event, time) is survival, and other numbers are continuous.
    """
    if isinstance(y, Outcome):
        return y
    values = as_column("the outcome", y)
    if values.dtype.names and len(values.dtype.names) == 2:
        first, second = values.dtype.names
        time_first = values.dtype[second].kind == "b" or "time" in first.lower()
        return Survival(*(values[name] for name in ((first, second) if time_first else (second, first))))
    if values.dtype.kind not in "biuf" and any(isinstance(value, str) for value in values.tolist()):
        return Binary(values)
    outcome = Continuous(values)
    levels = np.unique(outcome.values)
    if len(levels) == 2:
        return Binary(outcome.values)
    return Count(values) if levels[0] in (0, 1) and not (levels % 1).any() else outcome
