"""Filling the gaps of each kind of column: numbers, skewed numbers, few values and categories."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.covariates.chained import conditional_means
from knockbench.data.design import Design
from knockbench.data.ranks import normal_scores, rank_range
from knockbench.data.skew import skew
from knockbench.data.strata import Strata

_SKEWED = 1.0  # a column with more skewness, as a lognormal with a log spread of 0.3 has, is modelled by rank
_FEWEST_VALUES = 10  # with fewer, as in a mutation or a genotype, ranks say no more than the values
_NODES = ndtri((np.arange(40) + 0.5) / 40)  # equally likely normal errors, over which a mean is taken


def fill(columns: Sequence[FloatArray], coded: BoolArray, design: Design) -> None:
    """Fill the columns in place, given the design's strata and subjects."""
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
    missing, strata = [gaps[j] for j in source], design.strata
    if design.matched is not None:  # in place of dummies, the rest of a row's stratum helps to predict it
        Z = np.vstack([Z, _means_of_the_others(Z, missing, design.matched)], dtype=np.float32)
        missing += [np.arange(0)] * len(source)
        source, strata = np.append(source, len(columns) + source), None
    strata = np.zeros(n, np.intp) if strata is None else strata
    spread = unit * conditional_means(Z, missing, source, strata)[: len(unit)]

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


def _means_of_the_others(Z: FloatArray, gaps: Sequence[IntArray], strata: Strata) -> FloatArray:
    """For `Z` (q, n) with 0 in its gaps: the mean of what the other rows of each row's stratum observed."""
    observed = np.ones_like(Z)
    for row, missing in zip(observed, gaps, strict=True):
        row[missing] = 0
    totals, counts = (strata.spread(strata.sums(each)) - each for each in (Z, observed))
    return totals / np.maximum(counts, 1)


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
