"""How a variable enters the model of effects, and which comparisons state its effect.

Nothing here sees the outcome.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.data.columns import standardise
from knockbench.data.ranks import normal_scores, rank_range
from knockbench.data.skew import skew

_MOST_SKEW = 1.5  # beyond it, a few extreme rows would decide a straight line's slope
_FEWEST_FOR_CURVE = 3  # different values


@dataclass(frozen=True)
class Term:
    """A variable's columns in a model. Each contrast of their coefficients is one comparison."""

    basis: FloatArray  # (n, k), centred, with mean squares of at most about 1
    contrasts: FloatArray  # (m, k)
    comparisons: Sequence[str]  # (m,), such as "per 10 units" or "male vs female"

    def within(self, stratum: IntArray) -> "Term":
        """The same comparisons in each of the strata 0, 1, ..., one stratum after another."""
        blocks = []
        for code in range(stratum.max() + 1):
            rows = stratum == code
            blocks.append(np.where(rows[:, None], self.basis - self.basis[rows].mean(axis=0), 0))
        contrasts = np.kron(np.eye(len(blocks)), self.contrasts)
        return Term(np.hstack(blocks), contrasts, [label for _ in blocks for label in self.comparisons])


@dataclass(frozen=True)
class Variable:
    """One column.

    Parameters
    ----------
    x : array of shape (n,)
        Its values, with gaps filled.
    measured : mask of shape (n,)
        The rows that had no gap.
    labels : list of str
        The label of each code, if it holds codes.
    """

    x: FloatArray
    measured: BoolArray
    labels: Sequence[str] = ()

    @cached_property
    def observed(self) -> FloatArray:
        """The values that were measured."""
        return self.x[self.measured]

    @cached_property
    def values(self) -> FloatArray:
        """The different values that were measured, in order."""
        return np.unique(self.observed)

    @cached_property
    def scores(self) -> FloatArray:
        """Standardised normal scores, which outliers cannot bend."""
        return standardise(normal_scores(*rank_range(self.x[None])).T)[:, 0]

    @property
    def is_measurement(self) -> bool:
        """Whether it is a number with enough values to have a shape."""
        return not self.labels and len(self.values) >= _FEWEST_FOR_CURVE

    def label(self, value: float) -> str:
        """A value as text."""
        return self.labels[int(value)] if self.labels else short_number(value)

    def quantiles(self, shares: Sequence[float] | FloatArray) -> FloatArray:
        """The measured values at those shares of the rows."""
        return np.quantile(self.observed, shares, method="inverted_cdf")

    def rows(self, values: Sequence[float] | FloatArray) -> IntArray:
        """A row that holds each of these measured values."""
        return np.array([np.argmax(self.x == value) for value in values])

    @cached_property
    def plain(self) -> Term:
        """One slope, on a scale that suits the distribution; or one coefficient for each further level."""
        if len(self.values) == 2:
            return self._between(standardise(self.x[:, None]), self.values[1:], self.values[0])
        if self.labels:
            commonest = int(np.bincount(self.observed.astype(int)).argmax())
            others = self.values[self.values != commonest]
            return self._between(standardise((self.x[:, None] == others).astype(float)), others, commonest)
        if skew(self.x) <= _MOST_SKEW or len(self.values) == 3:  # such as a count of alleles
            step = max(round_step(float(self.observed.std())), round_step(np.diff(self.values).min()))
            return _slope(self.x / step, f"per {short_number(step)} {'unit' if step == 1 else 'units'}")
        if self.x.min() > 0 and skew(np.log2(self.x)) <= _MOST_SKEW:
            return _slope(np.log2(self.x), "per doubling")
        low, high = self._quartiles()
        return self._between(self.scores[:, None], [high], low)

    @cached_property
    def curved(self) -> Term:
        """A cubic in the normal scores, which compares a low and a high value with a middle one."""
        if not self.is_measurement:
            return self.plain
        powers = np.vander(self.scores, min(len(self.values), 4), increasing=True)
        basis = np.linalg.qr(powers)[0][:, 1:] * np.sqrt(len(self.x))
        low, middle, high = self.quantiles([0.1, 0.5, 0.9])
        if not low < middle < high:
            low, middle, high = self.values[[0, len(self.values) // 2, -1]]
        return self._between(basis, [low, high], middle)

    def _quartiles(self) -> tuple[float, float]:
        """The quartiles; or if they are one value, as with many zeros, that and the median of the rest."""
        low, high = self.quantiles([0.25, 0.75])
        if low < high:
            return low, high
        above, below = self.observed[self.observed > high], self.observed[self.observed < low]
        other = np.quantile(above if len(above) >= len(below) else below, 0.5, method="inverted_cdf")
        return min(low, other), max(low, other)

    def _between(self, basis: FloatArray, values: Sequence[float] | FloatArray, reference: float) -> Term:
        contrasts = basis[self.rows(values)] - basis[self.rows([reference])]
        return Term(basis, contrasts, [f"{self.label(each)} vs {self.label(reference)}" for each in values])


def round_step(size: float) -> float:
    """The nearest of 1, 2 and 5 times a power of ten, by ratio."""
    steps = 10.0 ** np.floor(np.log10(size)) * np.array([1, 2, 5, 10])
    return float(steps[np.abs(np.log(steps / size)).argmin()])


def short_number(value: float) -> str:
    """Three significant digits, but every digit of a whole part such as a year's."""
    return f"{value:.0f}" if 1000 <= abs(value) + 0.5 < 1e9 else f"{value + 0.0:.3g}"


def _slope(x: FloatArray, comparison: str) -> Term:
    """A straight line, whose comparison is one unit of `x`."""
    return Term(standardise(x[:, None]), np.array([[1 / x.std()]]), [comparison])
