"""Strata, and when they are too small or too many for a dummy each."""

import numpy as np

from knockbench.arrays import FloatArray, IntArray

# An intercept for each stratum of m rows biases a logistic fit by a factor of about m / (m - 1), so in pairs
# the odds ratio is squared (Breslow and Day 1980, chapter 7). From this size on, the bias is about 5% or
# less.
SMALL_STRATUM = 20
MOST_DUMMIES = 100  # a fit's time grows with the square of their number


class Strata:
    """Sums and means within the strata `codes` (n,), which count from 0. Rows are the last axis."""

    def __init__(self, codes: IntArray) -> None:
        self.codes, self.sizes = codes, np.bincount(codes)
        self.order = np.argsort(codes, kind="stable")
        self.bounds = np.append(0, self.sizes.cumsum())  # of each stratum's rows in `order`

    def __len__(self) -> int:
        return len(self.sizes)

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Each stratum's sum of `values` (..., n), with shape (..., strata)."""
        return np.add.reduceat(values.take(self.order, axis=-1), self.bounds[:-1], axis=-1)

    def largest(self, values: np.ndarray) -> np.ndarray:
        """Each stratum's largest of `values` (..., n), with shape (..., strata)."""
        return np.maximum.reduceat(values.take(self.order, axis=-1), self.bounds[:-1], axis=-1)

    def running_sums(self, ordered: FloatArray) -> FloatArray:
        """Cumulative sums that start afresh in each stratum, of values (..., n) that come in `order`."""
        sums = np.array(ordered, float)
        place = np.arange(len(self.codes)) - self.bounds[:-1].repeat(self.sizes)
        for lag in 2 ** np.arange(int(self.sizes.max() - 1).bit_length()):  # the sums' reach doubles
            sums[..., lag:] += sums[..., :-lag] * (place[lag:] >= lag)
        return sums

    def spread(self, values: np.ndarray) -> np.ndarray:
        """One value a row (..., n), from one a stratum."""
        return values.take(self.codes, axis=-1)

    def centred(self, values: FloatArray, weights: FloatArray | None = None) -> FloatArray:
        """`values` (..., n) less their stratum's weighted mean. What is constant in it becomes exactly 0."""
        shifted = values - values.take(self.spread(self.order[self.bounds[:-1]]), axis=-1)
        if weights is None:
            return shifted - self.spread(self.sums(shifted) / self.sizes.astype(shifted.dtype))
        return shifted - self.spread(self.sums(weights * shifted) / np.maximum(self.sums(weights), 1e-300))


def matched_strata(codes: IntArray | None) -> Strata | None:
    """The strata if they must be conditioned on, as matched sets are, and None if dummies will do."""
    if codes is None or codes.max() + 1 <= min(len(codes) / SMALL_STRATUM, MOST_DUMMIES):
        return None
    return Strata(codes)
