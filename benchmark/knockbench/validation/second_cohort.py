"""A saved model on another table: its scores, the checks of that table, and what its outcome shows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from knockbench.analysis.shrinkage import Interval
from knockbench.arrays import BoolArray, FloatArray
from knockbench.errors import InputError
from knockbench.tables.names import counted, find, quoted
from knockbench.tables.new_rows import NewRows
from knockbench.testing.p_values import adjusted
from knockbench.validation.cohort import Cohort, codes_of, labels_of, outcomes_of
from knockbench.validation.measures import measures
from knockbench.validation.model import Model
from knockbench.validation.patients import CERTAIN, LIKELY
from knockbench.validation.replication import Slopes, slopes
from knockbench.validation.score import Predictions
from knockbench.validation.variables import PREDICTOR, TREATMENT

_FEWEST_ROWS = 5  # with an outcome


@dataclass(frozen=True)
class Assessment:
    """How a score did in the rows that have an outcome."""

    cohort: Cohort
    predictions: Predictions
    measures: dict[str, Interval]
    slopes: Slopes  # each array has shape (findings,)
    p_values: FloatArray  # one-sided, for an effect in the first cohort's direction
    least_fdr: FloatArray  # the smallest target at which each finding replicates


@dataclass(frozen=True)
class Scored:
    """All that was computed for a second table."""

    model: Model
    rows: NewRows
    scores: FloatArray  # (equations, n)
    assessment: Assessment | None  # None without an outcome
    warnings: list[str]


def score_rows(model: Model, rows: NewRows, keep: Collection[str] = ()) -> Scored:
    """Score every row, and judge the score where there is an outcome.

    No check stops at a column in `keep`, for which the user vouches.
    """
    known = list(
        filter(None, dict.fromkeys([*model.scales, *model.columns, *model.schema.columns, rows.identifier]))
    )
    kept = {known[find(name, known, "the model")] for name in keep}
    X, warnings = _variables(model, rows), list[str]()
    _check_scales(model, rows, X, kept, warnings)
    if rows.response is None:
        return Scored(model, rows, model.score(X), None, warnings)
    if rows.observed.sum() < _FEWEST_ROWS:
        raise InputError(
            f"validation needs {_FEWEST_ROWS} rows with an outcome, not {rows.observed.sum()}; "
            "without the outcome's column, the rows are only scored"
        )
    subject, strata = (
        None if each is None else each[rows.observed] for each in map(codes_of, (rows.subject, rows.strata))
    )
    cohort = Cohort(X[rows.observed], outcomes_of(rows.response, model.classes), subject, strata)
    _check_patients(model, rows, cohort, kept, warnings)
    if model.schema.named("subject") and subject is None:
        warnings.append(
            f"there is no column {model.schema.named('subject')!r}, so each row counts as a subject; "
            "if some share one, the intervals are too narrow"
        )
    return Scored(model, rows, model.score(X), _assess(model, cohort), warnings)


def _assess(model: Model, cohort: Cohort) -> Assessment:
    predictions, findings = model.score.predictions(cohort), model.findings
    every = slopes(model.score, cohort, [each.variables for each in findings])
    own = Slopes(*(part[[each.equation for each in findings], list(range(len(findings)))] for part in every))
    p_values = np.where(np.isfinite(own.error), ndtr(-own.z), 1)
    return Assessment(cohort, predictions, measures(predictions, cohort), own, p_values, adjusted(p_values))


def _variables(model: Model, rows: NewRows) -> FloatArray:
    """The score's variables (n, any)."""
    columns = {
        name: x
        for part in (rows.covariates, rows.adjust, rows.treatment)
        if part is not None
        for name, x in zip(part.names, part.X.T, strict=True)
    }
    for each in model.score.variables:
        if each.role == TREATMENT and each.name not in columns:
            raise InputError(f"the score depends on the arm, but the table lacks the column {each.name!r}")
    return np.column_stack(
        [np.empty((len(rows.lines), 0)), *(columns[each.name] for each in model.score.variables)]
    )


def _check_scales(
    model: Model, rows: NewRows, X: FloatArray, kept: Collection[str], warnings: list[str]
) -> None:
    columns = {each.name: x for each, x in zip(model.score.variables, X.T, strict=True)}
    found = [each.role == PREDICTOR for each in model.score.variables]
    if any(found) and (empty := np.isnan(X[:, found]).all(axis=1).sum()):
        warnings.append(f"no finding was measured in {counted(empty, 'row')}, whose scores say little")
    if rows.response is not None:
        columns[model.outcome] = rows.response.outcome.parts[0]
    checked = [name for name in model.scales if name in columns]
    conflicts = {name: why for name in checked if (why := model.scales[name].conflict(columns[name]))}
    if faults := [name for name in conflicts if name not in kept]:
        others = f" (and so for {quoted(faults[1:])})" if faults[1:] else ""
        raise InputError(
            f"{faults[0]!r} seems to be on another scale{others}: {conflicts[faults[0]]}; convert it or, "
            "if the units are the same, name it in --keep (keep= in Python)"
        )
    if beyond := [
        name for name in checked if name in conflicts or model.scales[name].is_exceeded(columns[name])
    ]:
        warnings.append(
            f"values of {quoted(beyond)} lie beyond the first table's range, where the score is a guess"
        )


def _check_patients(
    model: Model, rows: NewRows, cohort: Cohort, kept: Collection[str], warnings: list[str]
) -> None:
    if model.patients is None:
        warnings.append("the model has no checksums of its patients, so repeated ones go unnoticed")
        return

    def observed(labels: Sequence[str] | None) -> list[str] | None:
        return None if labels is None else np.array(labels)[rows.observed].tolist()

    def refuse(found: BoolArray, labels: Sequence[str] | None, why: str, advice: str = "") -> None:
        if found.any():
            numbers = "number " + quoted(1 + np.flatnonzero(rows.observed)[found]).replace("'", "")
            shown = quoted(dict.fromkeys(np.array(labels)[found])) if labels else numbers
            raise InputError(
                f"patients who were in the first table have {counted(found.sum(), 'row')} here, by {why}: "
                f"{shown}; leave them out, or the score would look better than it is{advice}"
            )

    identifiers = observed(rows.identifiers)
    refuse(model.patients.repeated(cohort.values, identifiers, CERTAIN), identifiers, "their values")
    if alike := model.patients.repeated(cohort.values, identifiers, LIKELY).sum():
        warnings.append(
            f"the first table has the same values as {counted(alike, 'row')} here, perhaps by chance"
        )
    subjects = model.schema.named("subject"), observed(labels_of(rows.subject))
    for column, labels in ((rows.identifier, identifiers), subjects):
        if labels is not None and column not in kept:
            advice = f"; if other patients have the same labels, name {column!r} in --keep (keep= in Python)"
            refuse(model.patients.named(labels), labels, "their labels", advice)
