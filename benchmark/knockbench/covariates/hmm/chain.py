"""Exact knockoffs of a Markov chain (Sesia et al. 2019, Algorithm 1; for groups, Sesia et al. 2020)."""

from itertools import pairwise

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.covariates.choices import Choose


def chain_knockoffs(
    path: IntArray, moves: FloatArray, starts: IntArray, copies: int, choose: Choose
) -> IntArray:
    """Draw each run of positions anew, given the rest of the path and the knockoffs so far.

    With Q for `moves` and z for the path, a run from s to e gets the states k_s ... k_e with the weight

        entry(k_s) Q(k_s, k_s+1) ... Q(k_e-1, k_e) Q(k_e, z_e+1).

    Here entry(k) is the product of Q(., k) over the path and its copies at s - 1, divided once for each copy
    by N(k): the sum of the previous run's weights, had z_s been k.

    Parameters
    ----------
    path : array of shape (p, n)
        The states of n independent chains.
    moves : array of shape (p, K, K)
        The chance of going from a state at j - 1 to one at j. Every row of `moves[0]` is the initial law.
    starts : array
        The first position of each run, from 0 upward.
    copies : int
    choose : Choose

    Returns
    -------
    array of shape (copies, p, n)
    """
    p, n = path.shape
    knockoffs = np.empty((copies, p, n), dtype=path.dtype)
    entry = np.tile(moves[0, 0][:, None], n)
    for start, stop in pairwise([*starts, p]):
        reach = [entry / entry.sum(axis=0)]  # the weight of each state, summed over the run's earlier states
        for j in range(start + 1, stop):
            reach.append(moves[j].T @ reach[-1])
        for copy in knockoffs:
            onward = moves[stop].take(path[stop], axis=1) if stop < p else 1.0
            for j in reversed(range(start, stop)):
                copy[j] = choose(reach[j - start] * onward)
                if j > start:
                    onward = moves[j].take(copy[j], axis=1)
        if stop < p:
            arrivals = moves[stop].T
            entry, total = arrivals.take(path[stop - 1], axis=1), arrivals @ reach[-1]
            for copy in knockoffs:
                entry *= arrivals.take(copy[stop - 1], axis=1) / total
    return knockoffs
