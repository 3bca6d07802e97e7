"""From an outcome, as a user or a study gives it, to its family."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from knockbench.checks import check_choice
from knockbench.data.outcome_types import as_outcome
from knockbench.data.outcomes import Outcome
from knockbench.errors import InputError
from knockbench.models.horseshoe.families import Bernoulli, Family, Gaussian, NegativeBinomial, Ordinal
from knockbench.models.horseshoe.hazards import read_survival
from knockbench.tables.names import CENSORING

_PLAIN: dict[str, Callable[[Any], Family]] = {
    "gaussian": Gaussian,
    "bernoulli": Bernoulli,
    "negative_binomial": NegativeBinomial,
    "ordinal": Ordinal,
}


def read_outcome(family: str, y: Any, intervals: int | Sequence[float] | None = None) -> Family:
    """The named family for `y`, or an error that says why they do not fit."""
    check_choice("family", family, [*_PLAIN, "survival"])
    if getattr(getattr(y, "dtype", None), "names", None):  # records of time and event, as in scikit-survival
        for name in y.dtype.names:
            check_event_name(name, y[name])
        y = as_outcome(y)
    if isinstance(y, Outcome) and y.is_timed:
        if family != "survival":
            raise InputError(f"a survival outcome needs family='survival', not {family!r}")
        return read_survival(y, intervals)
    if family == "survival":
        raise InputError("the survival family needs kb.Survival(time, event) as its outcome")
    return _PLAIN[family](_values(y, family) if isinstance(y, Outcome) else y)


def check_event_name(name: str, values: Any) -> None:
    """Refuse a flag whose name, such as CNSR, says that 1 is no event."""
    if CENSORING.search(name) and set(values) == {0, 1}:
        raise InputError(
            f"the event coding is ambiguous: in a column called {name!r}, 1 usually means censored; "
            "give the event a column of its own, or pass kb.Survival(time, event)"
        )


def _values(y: Any, family: str) -> Any:
    y.require({"ordinal"})
    if family == "ordinal" and "ordinal" in y.needs:
        return pd.Categorical.from_codes(y.codes, y.levels, ordered=True)
    return y.values
