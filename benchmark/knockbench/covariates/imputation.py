"""The one imputation that every method shares: conditional means, found without the outcome.

If y is linear in a complete column, it is linear in that column's mean given the row's observed values, with
the same slope. A median or a random draw leaves part of the effect for the column's neighbours to pick up,
and they are then selected falsely.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.data.design import Design
from knockbench.data.ranks import normal_scores, rank_range
from knockbench.data.skew import skew
from knockbench.errors import InputError

DESCRIPTION = (
    "Missing values were replaced, without the outcome, by their conditional means given the other "
    "covariates, from a sparse regression of each on the rest; a category got its likeliest level."
)
_SKEWED = 1.0  # a column with more skewness, as a lognormal with a log spread of 0.3 has, is modelled by rank
_FEWEST_VALUES = 10  # with fewer, as in a mutation or a genotype, ranks say no more than the values
_NODES = ndtri((np.arange(40) + 0.5) / 40)  # equally likely normal errors, over which a mean is taken


def completed(design: Design, out: FloatArray | None = None) -> Design:
    """The design with the NaN of `X` and `adjust` filled in, and `gaps` set. It never depends on a seed.

    A column with two values gets a mean between them. One that is constant within subjects stays so.
    To save a copy, `out` may be the writeable array behind `design.X`, which is then filled in place.
    """
    n, p = design.X.shape
    adjust = np.empty((n, 0)) if design.adjust is None else design.adjust
    if not any(np.isnan(part.min(initial=0)) for part in (design.X, adjust)):
        return design
    X, adjust = np.array(design.X, order="F") if out is None else out, np.array(adjust, order="F")
    columns, gaps = [*X.T, *adjust.T], np.isnan(X)
    for j, column in enumerate(columns):
        if (empty := np.isnan(column).all()) or np.isinf(column).any():
            name = f"column {j} of X" if j < p else f"column {j - p} of adjust"
            raise InputError(f"{name} {'has no values' if empty else 'holds an infinite value'}")
    coded = np.zeros(len(columns), bool)
    if design.categorical is not None:
        coded[:p] = design.categorical
    _fill(columns, coded, design)
    return replace(
        design,
        X=X,
        adjust=None if design.adjust is None else adjust,
        gaps=gaps if design.gaps is None else gaps | design.gaps,
    )


def _fill(columns: Sequence[FloatArray], coded: BoolArray, design: Design) -> None:
    """Fill the columns in place, given the design's strata and subjects."""
    from knockbench.covariates.chained import conditional_means

    subject, n = design.subject, len(design.X)
    per_subject = [] if subject is None else _copy_within_subjects(columns, subject)
    widths = [len(np.unique(_seen(column))) if coded[j] else 1 for j, column in enumerate(columns)]
    starts, source = np.append(0, np.cumsum(widths)), np.repeat(np.arange(len(columns)), widths)
    skewed = [not coded[j] and _is_skewed(_seen(column)) for j, column in enumerate(columns)]

    Z = np.zeros((len(source), n), np.float32)
    centre, unit, gaps = np.empty(len(Z)), np.empty(len(Z)), [np.flatnonzero(np.isnan(x)) for x in columns]
    for j, column in enumerate(columns):
        observed = ~np.isnan(column)
        for k, term in enumerate(_terms(column[observed], coded[j], skewed[j]), starts[j]):
            centre[k], unit[k] = term.mean(), term.std() or 1.0
            Z[k][observed] = (term - centre[k]) / unit[k]
    strata = np.zeros(n, np.intp) if design.strata is None else design.strata
    spread = unit * conditional_means(Z, [gaps[j] for j in source], source, strata)

    for j, (column, rows) in enumerate(zip(columns, gaps, strict=True)):
        if not len(rows):
            continue
        own, seen = slice(starts[j], starts[j + 1]), np.sort(_seen(column))
        predicted: FloatArray = Z[own, rows] * unit[own, None] + centre[own, None]
        if subject is not None and per_subject[j]:
            predicted = _subject_means(predicted, subject[rows])
        if coded[j]:
            column[rows] = np.unique(seen)[predicted.argmax(axis=0)]
        elif skewed[j]:
            scores = predicted[0, :, None] + spread[own] * _NODES
            column[rows] = np.interp(scores, _normal_quantiles(len(seen)), seen).mean(axis=1)
        elif np.count_nonzero(np.diff(seen)) + 1 < _FEWEST_VALUES:
            column[rows] = predicted[0].clip(seen[0], seen[-1])
        else:
            column[rows] = predicted[0]


def _seen(column: FloatArray) -> FloatArray:
    return column[~np.isnan(column)]


def _is_skewed(seen: FloatArray) -> bool:
    """Whether a column has many values and a long tail on one side."""
    return skew(seen) > _SKEWED and len(np.unique(seen)) >= _FEWEST_VALUES


def _terms(seen: FloatArray, coded: bool, skewed: bool) -> FloatArray:
    """Values as the regressions see them, with shape (terms, rows): dummies, normal scores or themselves."""
    if coded:
        return (seen == np.unique(seen)[:, None]).astype(float)
    return normal_scores(*rank_range(seen[None])) if skewed else seen[None]


def _normal_quantiles(count: int) -> FloatArray:
    return ndtri((np.arange(count) + 0.5) / count)


def _copy_within_subjects(columns: Sequence[FloatArray], subject: IntArray) -> list[bool]:
    """Find the columns that never vary within a subject, and fill their gaps from its other rows."""
    order, sizes = np.argsort(subject, kind="stable"), np.bincount(subject)
    firsts, constant = sizes.cumsum() - sizes, []
    for column in columns:
        least, most = (extreme.reduceat(column[order], firsts) for extreme in (np.fmin, np.fmax))
        repeated = len(_seen(column)) > len(_seen(least))
        constant.append(repeated and not (most > least).any())
        if constant[-1]:
            column[:] = least[subject]
    return constant


def _subject_means(values: FloatArray, subject: IntArray) -> FloatArray:
    """`values` (terms, rows), each replaced by the mean over its subject's rows."""
    return np.stack([np.bincount(subject, row)[subject] for row in values]) / np.bincount(subject)[subject]
