"""One pass of the knockoff filter: hide each variable among its copies, score all, and compare."""

from collections.abc import Callable
from typing import Any

import numpy as np

from knockbench.arrays import FloatArray, IntArray, Rng
from knockbench.contract.protocols import Statistic
from knockbench.contract.results import Match
from knockbench.data.columns import first_not_finite, standardise
from knockbench.data.design import Design
from knockbench.data.outcomes import Outcome
from knockbench.errors import InputError
from knockbench.knockoffs.contrast import Scores, lead, posterior_lead

Scorer = Callable[[Outcome, float, Rng], Scores]


def checked_knockoffs(drawn: Any, X: FloatArray, copies: int) -> FloatArray:
    """What a sampler returned, as (copies, n, p), or an error that says what is wrong with it."""
    knockoffs = np.asarray(drawn)
    if knockoffs.shape == X.shape:
        knockoffs = knockoffs[None]
    if knockoffs.shape != (copies, *X.shape):
        raise InputError(f"the sampler returned shape {np.shape(drawn)} for {copies} copies of {X.shape}")
    if first_not_finite(knockoffs):
        raise InputError("the sampler returned missing or infinite values")
    return knockoffs


def hide(X: FloatArray, knockoffs: FloatArray, unit: IntArray, rng: Rng) -> tuple[FloatArray, IntArray]:
    """Shuffle each unit among its copies, so that no statistic can tell which is the original.

    Returns the matrix (n, (copies + 1) p) of blocks, and the block that holds each unit's original.
    """
    n, p = X.shape
    blocks = len(knockoffs) + 1
    place = rng.permuted(np.tile(np.arange(blocks)[:, None], unit.max() + 1), axis=0)
    hidden = np.empty((blocks, p, n))
    for block, matrix in zip(place[:, unit], (X, *knockoffs), strict=True):
        hidden[block, np.arange(p)] = matrix.T
    return hidden.reshape(-1, n).T, place[0]


def prepare_scores(
    statistic: Statistic, design: Design, knockoffs: FloatArray, unit: IntArray, offset: int, rng: Rng
) -> Scorer:
    """A function from an outcome to each unit's knockoff score. A unit's importance sums its columns'."""
    copies = len(knockoffs)
    Z, original = hide(design.X, knockoffs, unit, rng)
    del knockoffs  # its memory serves the statistic
    categorical = None if design.categorical is None else np.tile(design.categorical, copies + 1)
    importances = statistic.prepare(design.with_columns(Z, categorical), copies, rng)
    width = Z.shape[1]

    def scores(y: Outcome, fdr: float, rng: Rng) -> Scores:
        importance = np.asarray(importances(y, rng), dtype=float)
        if importance.shape != (width,):
            raise InputError(f"the statistic returned shape {importance.shape} for {width} columns")
        if not np.isfinite(importance).all():
            raise InputError("the statistic returned missing or infinite importances")
        totals = np.array([np.bincount(unit, block) for block in importance.reshape(-1, len(unit))], float)
        if statistic.posterior:
            return posterior_lead(totals, original, fdr, offset, rng)
        return lead(totals, original)

    return scores


def match(X: FloatArray, knockoffs: FloatArray, pairs: int = 1000) -> Match:
    """Correlations that show how well knockoffs imitate the data, on evenly spaced columns.

    Half of the pairs join a column to its strongest partner, where a poor model shows first.
    """
    columns = np.unique(np.linspace(0, X.shape[1] - 1, pairs // 2).astype(int))
    data, copy = (
        standardise(matrix[:, columns]).T.astype(np.float32, order="C") for matrix in (X, knockoffs)
    )
    own, correlation = np.arange(len(columns)), data @ data.T / len(X)
    strongest = (np.abs(correlation) - 2 * np.eye(len(own))).argmax(axis=1)
    i, j = np.tile(own, 2), np.append(strongest, np.roll(own, len(own) // 2))
    i, j = i[i != j], j[i != j]
    partners = copy[j]
    return Match(
        data=correlation[i, j].astype(float),
        mixed=np.vecdot(data[i], partners).astype(float) / len(X),
        knockoff=np.vecdot(copy[i], partners).astype(float) / len(X),
        own=np.vecdot(data, copy).astype(float) / len(X),
    )
