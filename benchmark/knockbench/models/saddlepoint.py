"""Tails of a score, sum(g[i] residual[i]), where a few rows carry it and the normal tail is wrong.

With six carriers of a mutation, the normal tail can be too small a hundredfold. The saddlepoint approximation
uses the score's whole cumulant generating function K, as Dey et al. (2017) do for a binary outcome.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import logsumexp, ndtri_exp, softmax

from knockbench.arrays import BoolArray, FloatArray
from knockbench.data.blocks import column_blocks
from knockbench.models.regression import Fit

# Below this skewness and excess kurtosis, a two-sided normal p-value near 0.001 is right to within 25%.
_SKEWNESS, _KURTOSIS = 0.1, 0.05
_STEEPEST = 200.0  # tilt of one row; its exponential must stay in range when squared
_STEPS = 60  # of Newton's method or bisection, which alone would need about as many

Generating = Callable[[FloatArray], tuple[FloatArray, FloatArray, FloatArray]]


@dataclass(frozen=True)
class Law:
    """The law of each row's residual under a fit."""

    cumulants: tuple[FloatArray, FloatArray, FloatArray]  # the second, third and fourth, each (n,)
    generating: Generating  # K, K' and K'' at tilts of shape (m, n)
    step: float  # between the values that a residual can take; 0 if they form no lattice
    unit: float = 1.0  # of the residuals, in which all of these are measured

    def spread(self, G: FloatArray) -> FloatArray:
        """The standard deviation of the scores with the weights G (n, m), in the law's `unit`."""
        return np.sqrt(self.cumulants[0] @ G**2)

    def is_smooth(self, share: float) -> bool:
        """For rows with one law: whether no score is lumpy whose weights are within `share` of their norm."""
        _, third, fourth = self.cumulants
        return bool(abs(third[0]) * share <= _SKEWNESS and fourth[0] * share**2 <= _KURTOSIS)

    def is_lumpy(self, G: FloatArray) -> BoolArray:
        """Which of the scores with the weights G (n, m) are far from normal."""
        (second, third, fourth), squares = self.cumulants, G * G
        variance = second @ squares
        skewed = np.abs(third @ (squares * G)) > _SKEWNESS * variance**1.5
        return skewed | (fourth @ (squares * squares) > _KURTOSIS * variance**2)

    def deviates(self, G: FloatArray, z: FloatArray, spans: FloatArray) -> FloatArray:
        """The normal deviates, at least 0, whose tails are those of the standardised scores `z` (m,).

        `spans` (m,) are the steps between each column's values. Half a step of the score is given up, so
        that a tail includes the observed value.
        """
        spread = self.spread(G)
        rows, step = (G * np.sign(z) / spread).T, self.step * spans / spread
        score, found = np.abs(z) - step / 2, np.zeros(len(z))
        beyond = np.flatnonzero(score > 0.05)  # at the mean the formula is 0 / 0
        for block in column_blocks(len(G), len(beyond)):
            some = beyond[block]
            found[some] = self._upper_deviates(rows[some], score[some], step[some])
        return found

    def _upper_deviates(self, rows: FloatArray, score: FloatArray, step: FloatArray) -> FloatArray:
        """Barndorff-Nielsen's r*, with Daniels's (1987) second continuity correction."""
        low, high = np.zeros(len(score)), _STEEPEST / np.abs(rows).max(axis=1)
        following = np.minimum(score, high / 100)
        with np.errstate(invalid="ignore", divide="ignore"):  # a negative binomial's K ends at a pole
            for _ in range(_STEPS):
                tilt = following
                value, slope, bend = self.generating(tilt[:, None] * rows)
                excess, variance = np.vecdot(slope, rows) - score, np.vecdot(bend, rows**2)
                settled = np.abs(excess) < 1e-6 * score
                if settled.all():
                    break
                low, high = np.where(excess < 0, tilt, low), np.where(excess < 0, high, tilt)
                newton = tilt - excess / variance
                inside = (low < newton) & (newton < high)
                following = np.where(settled, tilt, np.where(inside, newton, (low + high) / 2))
            entropy = np.maximum(tilt * score - value.sum(axis=1), 1e-12)
            half = np.clip(tilt * step / 2, 1e-8, _STEEPEST)
            w, v = np.sqrt(2 * entropy), tilt * np.sqrt(variance) * np.sinh(half) / half
            # Chernoff's bound takes over at the edge of the support, where the variance vanishes.
            return np.fmax(np.fmax(w + np.log(v / w) / w, -ndtri_exp(-entropy)), 0)


def law_of(fit: Fit) -> Law:
    """The outcome's own law if it counts events, and otherwise that of a draw from the fit's residuals."""
    counted = fit.y.count_law(fit.eta, fit.weights)
    return _empirical(fit.at.residual) if counted is None else _counting(*counted, fit.weights)


def _counting(mean: FloatArray, excess: FloatArray | float, weights: FloatArray) -> Law:
    """Counts with the variance mean + excess mean^2: Bernoulli at -1, Poisson at 0, or negative binomial."""
    excess = np.where(excess == 0, 1e-12, excess)  # the Poisson law is the limit

    def generating(tilt: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        u = tilt * weights
        shift = -excess * mean * np.expm1(u)
        tilted = np.where(shift > -1, mean * np.exp(u) / (1 + shift), np.nan)
        value = -np.log1p(shift) / excess - mean * u
        return value, weights * (tilted - mean), weights**2 * tilted * (1 + excess * tilted)

    variance = mean * (1 + excess * mean)
    third, fourth = variance * (1 + 2 * excess * mean), variance * (1 + 6 * excess * variance)
    cumulants = weights**2 * variance, weights**3 * third, weights**4 * fourth
    return Law(cumulants, generating, float(weights.mean()))


def _empirical(residual: FloatArray) -> Law:
    """Residuals drawn with replacement, which is a little wider than permuting them (Bi et al. 2020)."""
    values = residual - residual.mean()
    unit = values.std() or 1.0
    values /= unit

    @cache
    def table() -> tuple[FloatArray, FloatArray]:
        """K and its derivatives on a grid that is finest near 0, where most rows' tilts lie."""
        grid = 1e-3 * np.sinh(np.linspace(-1, 1, 1201) * np.arcsinh(1e3 * _STEEPEST))
        rows = []
        for tilts in np.array_split(grid, 1 + len(grid) * len(values) // 1_000_000):
            exponents = np.outer(tilts, values)
            chances = softmax(exponents, axis=1)
            slope = chances @ values
            bend = np.vecdot(chances, (values - slope[:, None]) ** 2)
            rows.append([logsumexp(exponents, axis=1) - np.log(len(values)), slope, bend])
        return grid, np.hstack(rows)

    def generating(tilt: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        grid, known = table()
        value, slope, bend = (np.interp(tilt, grid, each) for each in known)
        return value, slope, bend

    n, squares = len(values), values**2
    cumulants = np.ones(n), np.full(n, squares @ values / n), np.full(n, squares @ squares / n - 3)
    return Law(cumulants, generating, 0.0, unit)
