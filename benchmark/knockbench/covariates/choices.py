"""The one source of chance in the exact samplers, so that a test can follow every branch of a draw."""

from collections.abc import Callable

import numpy as np

from knockbench.arrays import FloatArray, IntArray, Rng

Choose = Callable[[FloatArray], IntArray]  # from weights (options, n) to one option for each of n rows


def at_random(rng: Rng) -> Choose:
    """Choose each option with a chance in proportion to its weight."""

    def choose(weights: FloatArray) -> IntArray:
        cumulative = weights.cumsum(axis=0)
        point = (1 - rng.random(weights.shape[1])) * cumulative[-1]  # above 0, so no weight of 0 is chosen
        return np.count_nonzero(cumulative < point, axis=0)

    return choose
