"""Ranks and normal scores of many variables at once. Each variable is a row."""

import numpy as np
from scipy.special import ndtri

from knockbench.arrays import FloatArray, IntArray
from knockbench.compiled import kernel


def rank_range(variables: FloatArray) -> tuple[IntArray, IntArray]:
    """For each value, how many in its row are smaller, and how many are no larger."""
    variables = np.ascontiguousarray(variables, dtype=float)
    return _rank_range(variables, np.argsort(variables, axis=1))


def normal_scores(below: IntArray, through: IntArray) -> FloatArray:
    """The normal quantile at the middle of each rank range, so that tied values share a score."""
    n = below.shape[1]
    return ndtri(np.arange(2 * n + 1) / (2 * n))[below + through]


@kernel
def _rank_range(variables: FloatArray, order: IntArray) -> tuple[IntArray, IntArray]:
    below, through = np.empty(variables.shape, np.int32), np.empty(variables.shape, np.int32)
    n = variables.shape[1]
    for j in range(len(variables)):
        start = 0
        for stop in range(1, n + 1):
            if stop == n or variables[j, order[j, stop]] != variables[j, order[j, start]]:
                for place in range(start, stop):
                    below[j, order[j, place]], through[j, order[j, place]] = start, stop
                start = stop
    return below, through
