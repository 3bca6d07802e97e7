"""What a first fit lacks and would pin on null columns. Each function gives the rows for a better fit."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from knockbench.arrays import FloatArray
from knockbench.data.adjusters import LEVEL
from knockbench.models.additive import background, shapes
from knockbench.models.additive.columns import Effects
from knockbench.models.additive.noise import spread_of_extremes
from knockbench.models.additive.posterior import LIKELY, Draws
from knockbench.models.additive.regression import Adjustment
from knockbench.models.additive.rounds import SHORT_ROUND, Chain, Rows
from knockbench.models.projection import orthonormal, residual_on
from knockbench.models.regression import explained_basis

_FACTORS = 3  # leading principal components
_KNOTS = (0.03, 0.15, 0.5, 0.85, 0.97)  # quantiles of a factor; a link bends most in the tails
_CURVE_LEVEL = 0.01  # of the test for a curve; a needless spline hides the effects that follow its factor
# A factor holds a little of each column's own noise, and the model would use that column to cancel it.
_MOST_WEIGHT = 0.05  # so no column may have more weight than this in a standardised factor


def with_varying_effects(chain: Chain, draws: Draws) -> Rows | None:
    """The chain's rows with effects that vary with the adjusters, as when a marker matters more in the old.

    The model would fill that gap with products of the column and null columns that follow the adjuster. So
    in each product that it has fitted, either factor is replaced by its regression on the adjusters.
    """
    columns, adjusters = chain.columns, chain.rows.fixed[1:]
    is_product = draws.effects.kind == shapes.PRODUCT
    products = draws.effects.take(is_product & (draws.inclusion > LIKELY / 10))
    if not len(adjusters) or not len(products.kind):
        return None
    kept = columns.score(np.append(products.column, products.partner))
    replaced = columns.score(np.append(products.partner, products.column))
    offered = kept * (replaced @ adjusters.T @ adjusters / adjusters.shape[1])
    given = draws.effects.take(~is_product & (draws.inclusion > LIKELY))
    adjustment = chain.linearised(draws.predictor)
    candidates = adjustment.weighted(offered, np.tile(products.term, 2))
    candidates = residual_on(candidates, _basis(_weighted(chain, adjustment, given)))
    chosen = _forward_selection(candidates, adjustment.response(chain.rows.absorbed))
    return _with(chain.rows, offered[chosen]) if chosen else None


def with_noisy_extremes(chain: Chain, draws: Draws) -> Rows | None:
    """The chain's rows with their extremity, if a continuous outcome varies more in the extreme ones.

    Null squares and products would be fitted to the noise of those rows. The first fit goes without this,
    since a link that is yet to be found looks the same.
    """
    likelihood = chain.likelihood
    if not likelihood.y.is_quadratic or chain.linearised(draws.predictor).working.has_link:
        return None
    y, extremity = chain.rows.within(likelihood.y.response()), chain.columns.extremity
    if np.ptp(spread_of_extremes(y - y.mean(), extremity, likelihood.share)) == 0:
        return None
    return replace(chain.rows, extremity=extremity)


def with_factor_curves(chain: Chain, draws: Draws) -> Rows | None:
    """The chain's rows with a spline in each common factor of the columns in which the outcome is curved.

    A curve in the sum of several correlated columns is mostly a curve in their common factor. The model would
    fit that with the squares and products of any columns that follow the factor. A straight line in the
    factor is no reason to add it, since the true columns' own lines can fit that, and a link can bend them.
    """
    # Lines in skewed columns also look curved in a factor, so the first fit must have needed a curve.
    curves = draws.inclusion[draws.effects.kind >= shapes.SQUARE].sum()
    if curves < 0.5 or chain.linearised(draws.predictor).working.has_link:
        return None
    factors = _common_factors(chain)
    if not len(factors):
        return None
    splines = np.array([shapes.hinges(factor, _KNOTS) for factor in factors], np.float32)
    curved = _curved(chain, draws, splines, draws.effects.take(np.arange(0)))
    if not len(curved):
        return None
    # The chain's own effects may have taken the splines' place, so a trial fit starts with the splines in it.
    # They stay if they add to the effects that it then finds.
    trial = Chain(chain.columns, _with(chain.rows, curved), chain.likelihood.y, chain.settings, chain.rng)
    trial.warm_up()
    beside = trial.advance(SHORT_ROUND)
    curved = _curved(chain, beside, splines, beside.effects.take(beside.inclusion > 0.5))
    return _with(chain.rows, curved) if len(curved) else None


def _curved(chain: Chain, draws: Draws, splines: FloatArray, given: Effects) -> FloatArray:
    """The rows (any, n) of those splines (factors, any, n) whose hinges add to the lines and to `given`."""
    adjustment, n = chain.linearised(draws.predictor), splines.shape[2]
    response, curved = adjustment.response(chain.rows.absorbed), np.zeros(len(splines), bool)
    for term in range(chain.main_terms):
        lines = adjustment.weighted(splines[:, 0], term)
        basis = _basis(np.vstack([lines, _weighted(chain, adjustment, given)]))
        for factor, spline in enumerate(splines):
            hinges = _basis(residual_on(adjustment.weighted(spline[1:], term), basis))
            bound = chdtri(len(hinges), _CURVE_LEVEL / (len(splines) * chain.main_terms))
            curved[factor] |= np.sum((hinges @ response) ** 2) > bound
    return splines[curved].reshape(-1, n)


def _weighted(chain: Chain, adjustment: Adjustment, effects: Effects) -> FloatArray:
    """Effects as columns (effects, rows) of the working regression."""
    if not len(effects.kind):
        return np.empty((0, adjustment.working.residual.size), np.float32)
    return adjustment.weighted(chain.columns.values(effects), effects.term)


def _basis(vectors: FloatArray) -> FloatArray:
    return orthonormal(vectors, 1e-6 * np.vecdot(vectors, vectors).max(initial=1e-6))


def _with(rows: Rows, further: FloatArray) -> Rows:
    """The rows with further adjusters (any, n)."""
    n = further.shape[1]
    return replace(rows, fixed=explained_basis(n, np.vstack([rows.fixed[1:], further]).T).T * np.sqrt(n))


def _common_factors(chain: Chain) -> FloatArray:
    """Those leading principal components (any, n), standardised, that very many columns share."""
    fixed, n = chain.rows.fixed, chain.rows.fixed.shape[1]
    components = background.directions(chain.columns, fixed.T / np.sqrt(n), _FACTORS)
    components /= components.std(axis=1, keepdims=True) + 1e-9
    loadings = chain.columns.products(components) / n
    return components[np.abs(loadings).max(axis=1) < _MOST_WEIGHT * np.vecdot(loadings, loadings)]


def _forward_selection(candidates: FloatArray, response: FloatArray) -> list[int]:
    """Those of the candidates (any, rows) whose score tests, taken in turn, pass Bonferroni's bound."""
    bound, least = chdtri(1, LEVEL / len(candidates)), 1e-6 * np.vecdot(candidates, candidates) + 1e-12
    chosen: list[int] = []
    while True:
        squares = np.vecdot(candidates, candidates)
        gains = (candidates @ response) ** 2 / np.where(squares > least, squares, np.inf)
        best = int(gains.argmax())
        if gains[best] <= bound:
            return chosen
        chosen.append(best)
        candidates = candidates - np.outer(candidates @ candidates[best] / squares[best], candidates[best])
