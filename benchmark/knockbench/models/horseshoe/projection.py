"""Projection-predictive selection (Piironen, Paasiniemi and Vehtari 2020).

A submodel is fitted to the reference model's predictions, not to the outcome, and variables join it one at
a time. All draws are projected onto one point, as in projpred with `nclusters = 1`.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from knockbench.arrays import FloatArray, IntArray
from knockbench.models.horseshoe.divergences import Divergence
from knockbench.models.horseshoe.families import Family
from knockbench.models.horseshoe.likelihoods import Curvature, Density

ALWAYS = -1  # the `source` of a column that every submodel has
# The score test ranks candidates almost as their refits would, so only its close leaders are refitted.
SHORTLIST, CLOSE = 5, 0.8
MOST_STEPS, MOST_HALVINGS = 50, 30  # Newton's method takes about four steps from the last submodel
TOLERANCE = 1e-9  # a gain in log likelihood too small to take a step for
DAMPING = 1e-10  # relative, on the Hessian's diagonal: a category's dummies sum to the intercept
SPANNED = 1e-7  # a column with less than this share of its information left is one that the submodel has


class Submodel(NamedTuple):
    """A projection onto some of the columns."""

    variables: tuple[int, ...]  # in their order of entry
    columns: IntArray
    coef: FloatArray  # one for each of `columns`
    own: FloatArray
    extras: FloatArray  # the family's own parameters
    density: Density
    curvature: Curvature


class Reference(NamedTuple):
    """Posterior draws of the reference model, which was fitted to the rows `train`."""

    train: IntArray
    eta: FloatArray  # (draws, n): for all rows
    extras: FloatArray  # (draws, q)


def forward_search(X: FloatArray, source: IntArray, divergence: Divergence) -> Iterator[Submodel]:
    """Submodels of 0, 1, 2, ... variables, each adding the one that lowers the divergence most.

    Parameters
    ----------
    X : array of shape (n, columns)
        With a column of ones, if the family has an intercept.
    source : array of shape (columns,)
        The variable that each column belongs to, or `ALWAYS`.
    divergence : Divergence
    """
    columns, squares = np.flatnonzero(source == ALWAYS), X**2
    model = _project(X, divergence, (), columns, np.zeros(len(columns)), divergence.start)
    shortlist = 1 if divergence.is_quadratic else SHORTLIST
    while True:
        yield model
        gains = _score_tests(X, squares, source, model)
        if gains.max(initial=0) <= TOLERANCE:
            return
        refits = []
        for variable in np.argsort(-gains, kind="stable")[:shortlist].tolist():
            if gains[variable] >= CLOSE * gains.max():
                added = np.flatnonzero(source == variable)
                columns, coef = np.append(model.columns, added), np.append(model.coef, np.zeros(len(added)))
                refits.append(_project(X, divergence, (*model.variables, variable), columns, coef, model.own))
        model = max(refits, key=lambda refit: refit.density.value)


def search(X: FloatArray, source: IntArray, family: Family, reference: Reference) -> Iterator[Submodel]:
    """The forward search on the rows that `reference` was fitted to."""
    rows = reference.train
    divergence = family.take(rows).divergence(reference.eta[:, rows], reference.extras)
    return forward_search(X[rows], source, divergence)


def validated_size(
    X: FloatArray, source: IntArray, family: Family, folds: Sequence[Reference], most: int, negligible: float
) -> int:
    """The fewest variables whose held-out log density is within a standard error of the reference's.

    A total shortfall below `negligible` is also close enough, as with projpred's `thres_elpd`.

    Each fold has a search of its own, so no row judges a choice that it took part in. If no size up to `most`
    does that well, the best of them takes the reference's place.
    """
    tests = [np.setdiff1d(np.arange(len(X)), fold.train) for fold in folds]
    by_draw = np.hstack(
        [
            family.take(rows).log_likelihood(fold.eta[:, rows], fold.extras)
            for rows, fold in zip(tests, folds, strict=True)
        ]
    )
    target = logsumexp(by_draw, axis=0) - np.log(len(by_draw))

    def held_out(rows: IntArray, model: Submodel) -> FloatArray:
        eta = X[np.ix_(rows, model.columns)] @ model.coef
        return family.take(rows).log_likelihood(eta[None], model.extras[None])[0]

    scores: list[FloatArray] = []
    for models in islice(zip(*(search(X, source, family, fold) for fold in folds), strict=False), most + 1):
        score = np.concatenate(list(map(held_out, tests, models)))
        if _is_close(score, target, negligible):
            return len(scores)
        scores.append(score)
    best = max(scores, key=np.sum)
    return next(size for size, score in enumerate(scores) if _is_close(score, best, negligible))


def _is_close(score: FloatArray, target: FloatArray, negligible: float) -> bool:
    difference = score - target
    error = difference.std(ddof=1) * np.sqrt(len(difference))
    return bool(-difference.sum() <= max(error, negligible))


def _hessian(Z: FloatArray, curvature: Curvature) -> FloatArray:
    """Minus the Hessian in the coefficients of Z and the family's own parameters."""
    cross = Z.T @ curvature.cross
    hessian = np.block([[Z.T * curvature.rows @ Z, cross], [cross.T, curvature.extras]])
    return hessian + np.diag(DAMPING * (1 + hessian.diagonal()))


def _project(
    X: FloatArray,
    divergence: Divergence,
    variables: tuple[int, ...],
    columns: IntArray,
    coef: FloatArray,
    own: FloatArray,
) -> Submodel:
    """Newton's method from `coef` and `own`, with each step halved until it gains."""
    Z = X[:, columns]
    density, curvature = divergence.derivatives(Z @ coef, own)
    for _ in range(MOST_STEPS):
        gradient = np.append(density.residual @ Z, density.gradient)
        step = np.linalg.solve(_hessian(Z, curvature), gradient)
        if gradient @ step / 2 < TOLERANCE:
            break
        for _ in range(MOST_HALVINGS):
            new_coef, new_own = coef + step[: len(coef)], own + step[len(coef) :]
            with np.errstate(all="ignore"):  # a step too far has no finite value, and is halved
                new_density, new_curvature = divergence.derivatives(Z @ new_coef, new_own)
            if new_density.value > density.value:
                break
            step /= 2
        else:
            break
        coef, own, density, curvature = new_coef, new_own, new_density, new_curvature
    return Submodel(variables, columns, coef, own, divergence.extras(Z @ coef, own), density, curvature)


def _score_tests(X: FloatArray, squares: FloatArray, source: IntArray, model: Submodel) -> FloatArray:
    """What each variable would gain in one Newton step: half its score statistic. For squares it is exact."""
    Z, curvature = X[:, model.columns], model.curvature
    shared = X.T @ np.hstack((curvature.rows[:, None] * Z, curvature.cross))
    explained = np.linalg.solve(_hessian(Z, curvature), shared.T).T
    score, total = model.density.residual @ X, curvature.rows @ squares
    information = total - np.vecdot(shared, explained)
    new = np.flatnonzero((source != ALWAYS) & (information > SPANNED * total))
    gains = np.zeros(source.max(initial=ALWAYS) + 1)
    gains[source[new]] = score[new] ** 2 / information[new] / 2
    for variable in np.flatnonzero(np.bincount(source[new]) > 1):
        block = new[source[new] == variable]
        joint = X[:, block].T * curvature.rows @ X[:, block] - shared[block] @ explained[block].T
        gains[variable] = score[block] @ np.linalg.pinv(joint, SPANNED, hermitian=True) @ score[block] / 2
    gains[list(model.variables)] = 0
    return gains
