"""`Cohort`: the rows on which a score is fitted or judged."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.data.design import Design
from knockbench.data.outcomes import Outcome
from knockbench.data.survival import Survival
from knockbench.data.valued import Binary
from knockbench.errors import InputError
from knockbench.tables.dataset import Covariates, Response


@dataclass(frozen=True)
class Cohort:
    """The score's variables with an outcome, row for row."""

    X: FloatArray  # (n, variables), with NaN in the gaps
    outcomes: Sequence[Outcome | None]  # one, or each class against the rest; None if it does not vary
    subject: IntArray | None = None
    strata: IntArray | None = None

    @cached_property
    def design(self) -> Design:
        """The subjects and strata, without columns."""
        return Design(np.empty((len(self.X), 0)), subject=self.subject, strata=self.strata)

    @property
    def values(self) -> FloatArray:
        """The variables beside the outcome, by which a row is recognised. A class that it lacks is 0."""
        parts = [part for y in self.outcomes for part in ([np.zeros(len(self.X))] if y is None else y.parts)]
        return np.column_stack([self.X, *parts])

    def take(self, rows: BoolArray) -> "Cohort":
        """These rows only."""
        subject, strata = (None if codes is None else codes[rows] for codes in (self.subject, self.strata))
        outcomes = [None if y is None else outcome_in(y, rows) for y in self.outcomes]
        return replace(self, X=self.X[rows], outcomes=outcomes, subject=subject, strata=strata)


def outcome_in(y: Outcome, rows: BoolArray) -> Outcome | None:
    """The outcome of some rows, or None if it does not vary there or has no event."""
    try:
        if isinstance(y, Survival):
            return Survival(y.time[rows], y.event[rows], None if y.entry is None else y.entry[rows])
        return cast(Any, type(y))(y.parts[0][rows])
    except InputError:
        return None


def classes_of(response: Response) -> list[str]:
    """The labels of a multiclass outcome's codes. Other outcomes have none."""
    y: Any = response.outcome
    return [] if y.predictors == 1 else [str(label) for label in response.levels or y.levels]


def outcomes_of(response: Response, classes: Sequence[str]) -> list[Outcome | None]:
    """The outcome itself, or else each of the `classes` against the rest."""
    if not classes:
        return [response.outcome]
    labels = np.array(classes_of(response))[response.outcome.parts[0].astype(int)]
    return [Binary(labels == label) if label in labels else None for label in classes]


def codes_of(column: Covariates | None) -> IntArray | None:
    """The codes of the subjects or the strata. Each row without one gets a code of its own."""
    if column is None:
        return None
    codes = column.X[:, 0]
    return np.where(np.isnan(codes), len(codes) + np.arange(len(codes)), codes).astype(np.intp)


def labels_of(column: Covariates | None) -> list[str] | None:
    """Each row's subject, as the table spells it. A row without one has an empty label."""
    if column is None:
        return None
    return ["" if np.isnan(code) else column.levels[0][int(code)] for code in column.X[:, 0]]
