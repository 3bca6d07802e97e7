"""How a score reads its variables. Nothing here sees the outcome.

Every function of a variable is a table of its values at a few knots. A row is a set of weights on the knots:
the two nearest share it, as in linear interpolation. A category has a knot for each level. A gap is spread
over all knots as the first cohort's rows were, tilted toward what the row's other variables predict.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from knockbench.arrays import FloatArray
from knockbench.data.skew import skew

PREDICTOR, ADJUSTER, TREATMENT = "predictor", "adjust", "treatment"
_QUANTILES = (0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975)
_MARGIN = 0.25  # of the range: how far beyond it a line goes on, before it stays level
_MOST_SKEW = 1.5  # beyond it, a few extreme rows would decide the slope of a line in the plain values
_LUMP = 0.1  # a least value with this share of the rows, such as a zero count, is a knot of its own


@dataclass(frozen=True)
class Variable:
    """One input of a score. The arrays have a value for each knot."""

    name: str
    role: str
    levels: Sequence[str]  # the labels of a category's codes, which are its knots
    knots: FloatArray
    shares: FloatArray  # the mean weights of the first cohort's rows
    line: FloatArray  # standardised values, or normal scores if they are skewed; 0 for three or more levels

    @classmethod
    def of(cls, name: str, role: str, levels: Sequence[str], x: FloatArray) -> "Variable":
        """From a column (n,) with NaN in its gaps."""
        seen = np.sort(x[~np.isnan(x)])
        seen = seen if len(seen) else np.zeros(1)
        knots = np.arange(len(levels), dtype=float) if levels else _knots(seen)
        weights, line = _interpolation(seen, knots), knots
        if len(levels) > 2:
            line = np.zeros(len(knots))
        elif len(knots) > 3 and skew(seen) > _MOST_SKEW:
            ranks = (np.searchsorted(seen, knots, "left") + np.searchsorted(seen, knots, "right")) / 2
            line = ndtri((ranks + 0.5) / (len(seen) + 1))
        values = weights @ line
        line = (line - values.mean()) / values.std() if np.ptp(values) else np.zeros(len(knots))
        return cls(name, role, list(levels), knots, weights.mean(axis=0), line)

    def label(self, knot: int) -> str:
        """The value at a knot, as text."""
        return self.levels[knot] if self.levels else f"{self.knots[knot]:.6g}"


def knot_weights(variables: Sequence[Variable], correlation: FloatArray, X: FloatArray) -> list[FloatArray]:
    """For each variable, the weights (n, knots) of the rows X (n, variables).

    A gap's weights put the mean of its `line` at the Gaussian conditional mean given the row's other lines.
    """
    gaps, lines = np.isnan(X), _lines(variables, X)
    precision = np.linalg.inv(correlation)
    for i in np.flatnonzero(gaps.any(axis=1)):
        absent = precision[gaps[i]]
        lines[i, gaps[i]] = -np.linalg.solve(absent[:, gaps[i]], absent @ lines[i])
    weights = []
    for each, x, line, missing in zip(variables, X.T, lines.T, gaps.T, strict=True):
        rows = _interpolation(np.nan_to_num(x), each.knots)
        tilt = line[missing].clip(each.line.min(), each.line.max()) / (each.shares @ each.line**2 or 1)
        rows[missing] = each.shares * (1 + np.outer(tilt, each.line))
        weights.append(rows)
    return weights


def line_correlation(variables: Sequence[Variable], X: FloatArray) -> FloatArray:
    """The correlations of the variables' lines, shrunk as by one more uncorrelated row for each variable."""
    lines = _lines(variables, X)
    products = lines.T @ lines + len(variables) * np.eye(len(variables))
    sizes = np.sqrt(products.diagonal())
    return products / np.outer(sizes, sizes)


def rounded(values: FloatArray, among: FloatArray) -> FloatArray:
    """`values` with three significant digits, or more if the numbers `among` differ only in later ones."""
    offset = abs(np.median(among)) / (among.std() or 1)
    digits = 3 + int(np.log10(max(offset, 1)))
    return np.array([float(f"{value:.{digits}g}") for value in values])


def _knots(seen: FloatArray) -> FloatArray:
    """The few values that there are; or rounded quantiles, and two ends beyond the range."""
    values = np.unique(seen)
    if len(values) <= len(_QUANTILES):
        return np.unique(rounded(values, seen)) if (values % 1).any() else values
    margin, above = _MARGIN * np.ptp(values), seen[seen > values[0]]
    if len(above) <= (1 - _LUMP) * len(seen):
        lower = [values[0], *np.quantile(above, _QUANTILES)]
    else:
        lower = [values[0] - margin, *np.quantile(seen, _QUANTILES)]
    return np.unique(rounded(np.array([*lower, values[-1] + margin]), seen))


def _interpolation(x: FloatArray, knots: FloatArray) -> FloatArray:
    return np.column_stack([np.interp(x, knots, corner) for corner in np.eye(len(knots))])


def _lines(variables: Sequence[Variable], X: FloatArray) -> FloatArray:
    """The value (n, variables) of each variable's line, with its mean of 0 in the gaps."""
    lines = np.zeros(X.shape)
    for j, each in enumerate(variables):
        lines[:, j] = np.where(np.isnan(X[:, j]), 0, np.interp(X[:, j], each.knots, each.line))
    return lines
