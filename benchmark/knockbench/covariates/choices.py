"""The one source of chance in the exact samplers, so that a test can follow every branch of a draw."""

from collections.abc import Callable

import numpy as np

from knockbench.arrays import FloatArray, IntArray, Rng
from knockbench.compiled import kernel

Choose = Callable[[FloatArray], IntArray]  # from weights (options, n) to one option for each of n rows


def at_random(rng: Rng) -> Choose:
    """Choose each option with a chance in proportion to its weight."""

    def choose(weights: FloatArray) -> IntArray:
        shares = np.subtract(1, rng.random(weights.shape[1]))  # above 0, so no weight of 0 is chosen
        return _quantiles(np.ascontiguousarray(weights, float), shares)

    return choose


@kernel
def _quantiles(weights: FloatArray, shares: FloatArray) -> IntArray:
    """For each row, the first option at which the cumulative weight reaches its share of the total."""
    options, n = weights.shape
    total, below, choice = np.zeros(n), np.zeros(n), np.zeros(n, np.intp)
    for k in range(options):
        for i in range(n):
            total[i] += weights[k, i]
    for k in range(options - 1):
        for i in range(n):
            below[i] += weights[k, i]
            choice[i] += below[i] < shares[i] * total[i]
    return choice
