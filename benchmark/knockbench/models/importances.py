"""What a fitted scikit-learn estimator says of each column of X, through any pipelines and searches."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse
from sklearn.base import OneToOneFeatureMixin
from sklearn.feature_selection import SelectFromModel

from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.errors import InputError


class Reading(NamedTuple):
    """Both have shape (p,). An estimator with importances always has a support."""

    name: str  # of the model that they come from
    importances: FloatArray | None
    support: BoolArray | None


def read_fit(fitted: Any, X: FloatArray) -> Reading:
    """The importances and the selection of an estimator that was fitted to X (n, p)."""
    name = type(fitted).__name__
    if hasattr(fitted, "best_estimator_"):
        return read_fit(fitted.best_estimator_, X)
    if hasattr(fitted, "steps"):
        return _read_steps([step for _, step in fitted.steps if step not in (None, "passthrough")], X)
    if hasattr(fitted, "get_support"):
        return Reading(name, _selector_scores(fitted, X), fitted.get_support())
    threshold: float | str | None = None  # SelectFromModel's own: non-zero for a lasso, or else the mean
    if None in np.ravel(getattr(fitted, "l1_ratio_", 0)).tolist():  # which fails on this LogisticRegressionCV
        threshold = 0.0 if fitted.penalty == "l1" else "mean"
    if hasattr(fitted, "feature_importances_"):
        found = np.nan_to_num(fitted.feature_importances_)
    elif hasattr(fitted, "penalty_factor_"):
        # scikit-survival's Coxnet has a column for each penalty, and predicts with the last.
        found, threshold = np.abs(fitted.coef_[:, -1]), 0.0
    elif hasattr(fitted, "coef_"):
        found = np.abs(np.atleast_2d(_dense(fitted.coef_))).sum(axis=0)
    else:
        return read_fit(fitted.estimator_, X) if hasattr(fitted, "estimator_") else Reading(name, None, None)
    if found.shape != X.shape[1:]:
        raise InputError(f"{name} gives importances of shape {found.shape} for {X.shape[1]} columns")
    selector = SelectFromModel(fitted, threshold=threshold, prefit=True, importance_getter=lambda _: found)
    return Reading(name, found, selector.get_support() & (found > 0))


def _selector_scores(selector: Any, X: FloatArray) -> FloatArray | None:
    if hasattr(selector, "ranking_"):  # recursive elimination, whose own model has seen only the kept columns
        return 1 / selector.ranking_
    if np.shape(getattr(selector, "scores_", 0)) == X.shape[1:]:
        return np.nan_to_num(selector.scores_)
    return read_fit(selector.estimator_, X).importances if hasattr(selector, "estimator_") else None


def _read_steps(steps: list[Any], X: Any) -> Reading:
    """A column gets the summed importance of those made from it, and is selected if any of them is."""
    first, *rest = steps
    if not rest:
        return read_fit(first, X)
    made = first.transform(X.copy())
    found, source = _read_steps(rest, made), _sources(first, X, _dense(made))

    def gathered(values: FloatArray | BoolArray) -> FloatArray:
        return np.bincount(source[source >= 0], values[source >= 0], X.shape[1]).astype(float)

    importances = None if found.importances is None else gathered(found.importances)
    return Reading(found.name, importances, None if found.support is None else gathered(found.support) > 0)


def _sources(step: Any, X: Any, made: FloatArray) -> IntArray:
    """For each column that a step `made`, the column of X that it comes from, or -1 if it is constant.

    Many transformers do not name their output, so it is probed: shifting the rows of the columns whose
    position has a given binary digit changes just the outputs that come from those.
    """
    if isinstance(step, OneToOneFeatureMixin) and made.shape == X.shape:
        return np.arange(X.shape[1])
    if hasattr(step, "get_support"):
        return np.flatnonzero(step.get_support())

    def changed_by(columns: BoolArray) -> BoolArray:
        probe: Any = np.where(columns, np.roll(_dense(X), 1, axis=0), _dense(X))
        if hasattr(X, "columns"):  # an earlier step made a data frame, whose names this one may use
            probe = type(X)(probe, columns=X.columns)
        same = np.isclose(_dense(step.transform(probe)), made, rtol=1e-9, atol=0, equal_nan=True)
        return same.sum(axis=0) < len(same)

    source, live = np.zeros(made.shape[1], np.intp), np.zeros(made.shape[1], bool)
    for digit in range(X.shape[1].bit_length()):
        ones = np.arange(X.shape[1]) // 2**digit % 2 == 1
        by_ones, by_zeros = changed_by(ones), changed_by(~ones)
        if (by_ones & by_zeros).any():
            raise InputError(
                f"{type(step).__name__} mixes several columns into one, so the importances after it "
                "cannot be traced to the columns of X"
            )
        source[by_ones] += 2**digit
        live |= by_ones | by_zeros
    return np.where(live, source, -1)


def _dense(matrix: Any) -> FloatArray:
    return matrix.toarray() if issparse(matrix) else np.asarray(matrix)
