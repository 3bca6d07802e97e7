"""The one imputation that every method shares: conditional means, found without the outcome.

If y is linear in a complete column, it is linear in that column's mean given the row's observed values, with
the same slope. A median or a random draw leaves part of the effect for the column's neighbours to pick up,
and they are then selected falsely.
"""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.data.design import Design
from knockbench.errors import InputError

DESCRIPTION = (
    "Missing values were replaced, without the outcome, by their conditional means given the other "
    "covariates, from a sparse regression of each on the rest; a category got its likeliest level."
)
_SKEWED = 1.0  # a column with more skewness, as a lognormal with a log spread of 0.3 has, is modelled by rank
_FEWEST_VALUES = 10  # with fewer, as in a mutation or a genotype, ranks say no more than the values
_NODES = ndtri((np.arange(40) + 0.5) / 40)  # equally likely normal errors, over which a mean is taken


def completed(design: Design) -> Design:
    """The design with the NaN of `X` and `adjust` filled in, and `gaps` set. It never depends on a seed.

    A column with two values gets a mean between them. One that is constant within subjects stays so.
    """
    p = design.X.shape[1]
    parts = [design.X] if design.adjust is None else [design.X, design.adjust]
    if not any(np.isnan(part.min(initial=0)) for part in parts):
        return design
    table, coded = np.hstack(parts), np.zeros(sum(part.shape[1] for part in parts), bool)
    if design.categorical is not None:
        coded[:p] = design.categorical
    gaps = np.isnan(table)
    for j in np.flatnonzero(gaps.all(axis=0) | np.isinf(table).any(axis=0)):
        name = f"column {j} of X" if j < p else f"column {j - p} of adjust"
        raise InputError(f"{name} {'has no values' if gaps[:, j].all() else 'holds an infinite value'}")
    filled = _filled(table.T.copy(), coded, design).T
    return replace(
        design,
        X=np.ascontiguousarray(filled[:, :p]),
        adjust=None if design.adjust is None else filled[:, p:].copy(),
        gaps=gaps[:, :p] if design.gaps is None else gaps[:, :p] | design.gaps,
    )


def _filled(columns: FloatArray, coded: BoolArray, design: Design) -> FloatArray:
    """`columns` (p, n), filled in place given the design's strata and subjects."""
    from knockbench.covariates.chained import conditional_means

    per_subject = np.zeros(len(columns), bool)
    if design.subject is not None:
        per_subject = _copy_within_subjects(columns, design.subject)
    gaps, skewed = np.isnan(columns), _skewed(columns) & ~coded
    blocks = [_terms(*each) for each in zip(columns, coded, skewed, strict=True)]
    source = np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])
    terms = np.vstack(blocks)
    observed = ~gaps[source]
    centre, unit = (f(terms, axis=1, keepdims=True, where=observed) for f in (np.mean, np.std))
    unit[unit == 0] = 1
    Z = np.where(observed, (terms - centre) / unit, 0)
    strata = np.zeros(len(design.X), np.intp) if design.strata is None else design.strata
    means, spread = conditional_means(Z, ~observed, source, strata)
    means, spread = means * unit + centre, spread * unit[:, 0]
    starts = np.searchsorted(source, np.arange(len(columns) + 1))
    for j in np.flatnonzero(gaps.any(axis=1)):
        own, seen = slice(starts[j], starts[j + 1]), np.sort(columns[j, ~gaps[j]])
        predicted = means[own, gaps[j]]
        if design.subject is not None and per_subject[j]:
            predicted = _subject_means(predicted, design.subject[gaps[j]])
        if coded[j]:
            columns[j, gaps[j]] = np.unique(seen)[predicted.argmax(axis=0)]
        elif skewed[j]:
            scores = predicted[0, :, None] + spread[own] * _NODES
            columns[j, gaps[j]] = np.interp(scores, _normal_quantiles(len(seen)), seen).mean(axis=1)
        elif (seen[1:] != seen[:-1]).sum() + 1 < _FEWEST_VALUES:
            columns[j, gaps[j]] = predicted[0].clip(seen[0], seen[-1])
        else:
            columns[j, gaps[j]] = predicted[0]
    return columns


def _skewed(columns: FloatArray) -> BoolArray:
    """Which columns have many values and a long tail on one side."""
    centred = columns - np.nanmean(columns, axis=1, keepdims=True)
    squares = centred * centred
    skewed = np.abs(np.nanmean(squares * centred, axis=1)) > _SKEWED * np.nanmean(squares, axis=1) ** 1.5
    skewed[skewed] = (np.diff(np.sort(columns[skewed], axis=1)) > 0).sum(axis=1) + 1 >= _FEWEST_VALUES
    return skewed


def _terms(column: FloatArray, coded: bool, skewed: bool) -> FloatArray:
    """A column as the regressions see it, with shape (terms, n): its dummies, normal scores or values."""
    if not (coded or skewed):
        return column[None]
    levels, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    if coded:
        return (column == levels[:, None]).astype(float)
    return np.interp(column, levels, ndtri((counts.cumsum() - counts / 2) / counts.sum()))[None]


def _normal_quantiles(count: int) -> FloatArray:
    return ndtri((np.arange(count) + 0.5) / count)


def _copy_within_subjects(columns: FloatArray, subject: IntArray) -> BoolArray:
    """Find the columns that never vary within a subject, and fill their gaps from its other rows."""
    order, sizes = np.argsort(subject, kind="stable"), np.bincount(subject)
    least, most = (f.reduceat(columns[:, order], sizes.cumsum() - sizes, axis=1) for f in (np.fmin, np.fmax))
    repeated = np.isfinite(columns).sum(axis=1) > np.isfinite(least).sum(axis=1)
    constant = repeated & ~(most > least).any(axis=1)
    columns[constant] = least[constant][:, subject]
    return constant


def _subject_means(values: FloatArray, subject: IntArray) -> FloatArray:
    """`values` (terms, rows), each replaced by the mean over its subject's rows."""
    return np.stack([np.bincount(subject, row)[subject] for row in values]) / np.bincount(subject)[subject]
