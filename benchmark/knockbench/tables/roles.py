"""`Dataset`, and the last step to it, which the command and `select` share."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.data.design import Design
from knockbench.errors import InputError
from knockbench.tables import columns, leaks, repeats
from knockbench.tables.covariates import note_gaps, variables
from knockbench.tables.frames import Covariates, coded, dummies
from knockbench.tables.names import counted, is_called, quoted
from knockbench.tables.responses import Response
from knockbench.tables.table import Column, Table
from knockbench.tables.transforms import depth_warnings, log_depths, transformed

FEWEST_ROWS = 10
MOST_ARMS = 10
_MOST_CODES = 30  # of an adjuster's whole numbers that are categories; ages in years usually take more
_ROWS_PER_CODE = 4  # on average; with fewer, the values are few only because the rows are
_SITE = re.compile(
    r"(.* )?(cent(re|er)|site|hospital|clinic|inst|batch|plate|study|trial|cohort|region)( id| code| no)?"
)


@dataclass(frozen=True)
class Dataset:
    """Everything that a method needs, row for row."""

    covariates: Covariates
    response: Response
    adjust: Covariates | None
    treatment: Covariates | None  # one column of codes, with the arms' labels
    groups: Sequence[Any] | None  # each variable's label, or None if it stands alone
    notes: list[str]  # what was dropped or changed
    warnings: list[str]  # what the user should check
    subject: Covariates | None = None  # as the treatment
    strata: Covariates | None = None  # likewise
    transform: str | None = None
    of_outcome: Sequence[str] = ()  # the table's columns that hold the outcome, or give it away
    labels: Mapping[str, str] = field(default_factory=dict)  # by a column's name, if it has one
    units: Mapping[str, str] = field(default_factory=dict)  # likewise
    identifiers: Sequence[str] | None = None  # one label a row
    lines: IntArray | None = None  # (n,): each row's place in the user's file
    line_unit: str = "row"  # what `lines` counts: "line", "row", "column" or "position"
    schema: Any = None  # how the table was read

    @property
    def design(self) -> Design:
        """All but the outcome, as a method takes it."""
        roles = {"treatment": self.treatment, "subject": self.subject, "strata": self.strata}
        codes: dict[str, Any] = {name: given.X[:, 0] for name, given in roles.items() if given}
        return Design(
            self.covariates.X,
            categorical=self.covariates.categorical,
            groups=None if self.groups is None else _group_codes(self.groups),
            adjust=dummies(self.adjust) if self.adjust else None,
            **codes,
        )

    @property
    def adjust_coding(self) -> list[str]:
        """How each adjuster enters, as in "'centre' as 12 categories"."""
        if self.adjust is None:
            return []
        ways = {j: f"{len(labels):,} categories" for j, labels in self.adjust.levels.items()}
        return [f"{name!r} as {ways.get(j, 'a slope')}" for j, name in enumerate(self.adjust.names)]


@dataclass(frozen=True)
class Roles:
    """The columns with a part other than the outcome's or a predictor's."""

    adjust: Sequence[Column] = ()
    treatment: Column | None = None
    subject: Column | None = None
    strata: Column | None = None


def assemble(
    table: Table,
    response: Response,
    roles: Roles,
    gone: Collection[int],
    reasons: Mapping[int, str],
    categorical: Collection[int],
    transform: str | None,
    notes: list[str],
) -> tuple[Dataset, IntArray]:
    """A data set without groups, and its variables' positions in the table. See `variables` for the rest."""
    arms, subject, strata = (_factor(each, notes) for each in (roles.treatment, roles.subject, roles.strata))
    if arms:
        if not 2 <= len(arms.levels[0]) <= MOST_ARMS:
            held = quoted(arms.levels[0])
            raise InputError(
                f"the treatment {arms.names[0]!r} needs two arms to {MOST_ARMS}, but holds {held}"
            )
        revealing = [j for j in leaks.revealing_arm(table, arms.X[:, 0]) if j not in gone]
        reasons = dict.fromkeys(revealing, "that the arm can be read from") | dict(reasons)
    if strata and len(strata.levels[0]) > len(strata.X) / 2:
        raise InputError(f"most strata of {strata.names[0]!r} hold one row, which leaves nothing to compare")
    covariates, kept = variables(table, gone, reasons, categorical, notes)
    adjust = _adjustment(roles.adjust, notes) if roles.adjust else None
    if not subject:
        parts = [coded(part[:, None], [response.name], {}) for part in response.outcome.parts]
        repeats.check_values(covariates, [*parts, *filter(None, [adjust, arms, strata])])
    warnings = _endpoint_warnings(covariates, response) + ([] if transform else depth_warnings(covariates))
    raw, covariates = covariates, transformed(covariates, transform, notes)
    if transform and (depths := log_depths(raw)) is not None:
        notes.append(
            "adjusted for 'log depth', the logarithm of each sample's total, since the totals differ"
        )
        adjust = _with_slope(adjust, "log depth", depths)
    data = Dataset(covariates, response, adjust, arms, None, notes, warnings, subject, strata, transform)
    return replace(data, lines=table.origin.places, line_unit=table.origin.unit), kept


def check_rows(n: int, notes: Sequence[str] = ()) -> None:
    """Refuse too few rows for any selection, repeating the notes that say where rows went."""
    if n < FEWEST_ROWS:
        fault = f"too few rows: {counted(n, 'sample')}, and selection needs at least {FEWEST_ROWS}"
        raise InputError("; ".join([fault, *(note for note in notes if " row" in note)]))


def _factor(column: Column | None, notes: list[str]) -> Covariates | None:
    if column is None:
        return None
    if not column.filled.all():
        raise InputError(f"{column.name!r} is missing at position {column.filled.argmin()}")
    codes, labels = columns.read_labels(column, notes)
    return coded(codes[:, None], [column.name], {0: labels})


def _adjustment(adjusters: Sequence[Column], notes: list[str]) -> Covariates:
    X, levels = np.empty((len(adjusters[0].numbers), len(adjusters))), {}
    for k, column in enumerate(adjusters):
        if not column.filled.any():
            raise InputError(f"cannot adjust for {column.name!r}: it is missing in every row")
        if column.words.any() and (held := columns.why_unusable(column)):
            raise InputError(
                f"cannot adjust for {column.name!r}: it holds {held}; --categorical takes it as labels"
            )
        if _holds_codes(column):
            X[:, k], levels[k] = columns.read_labels(column, notes)
        else:
            X[:, k], levels[k] = columns.read_column(column, notes, "; or name the column in --categorical")
        if np.nanmin(X[:, k]) == np.nanmax(X[:, k]):
            notes.append(f"{column.name!r} is constant, so adjusting for it changes nothing")
    adjust = coded(X, [column.name for column in adjusters], levels)
    note_gaps(adjust, notes)
    return adjust


def _with_slope(adjust: Covariates | None, name: str, values: FloatArray) -> Covariates:
    if adjust is None:
        return coded(values[:, None], [name], {})
    return coded(np.column_stack([adjust.X, values]), [*adjust.names, name], adjust.levels)


def _holds_codes(column: Column) -> bool:
    """Whether an adjuster is a few repeated whole numbers. One slope would leave most of their effect in."""
    values = np.unique(column.numbers[column.filled])
    if not np.isfinite(values).all() or (values % 1).any() or len(values) < 3:
        return False
    if is_called(column.name, _SITE):
        return len(values) <= column.filled.sum() / 2
    return len(values) <= min(_MOST_CODES, column.filled.sum() / _ROWS_PER_CODE)


def _group_codes(labels: Sequence[Any]) -> IntArray:
    """Codes in order of first appearance. A column without a label is a group of its own."""
    import pandas as pd

    codes = pd.factorize(np.asarray(labels, dtype=object))[0]
    return pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0]


def _endpoint_warnings(covariates: Covariates, response: Response) -> list[str]:
    suspects = leaks.follow_up_names(covariates.names)
    if not suspects:
        return []
    advice = "use --drop for anything measured after baseline"
    if not (response.outcome.is_classes or response.outcome.is_timed):
        advice += f", and --event if {response.name!r} is a survival time"
    return [f"some variables have the names of endpoints ({quoted(suspects)}): {advice}"]
