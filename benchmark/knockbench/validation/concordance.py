"""Harrell's concordance, row by row, which is the AUC if the outcome is binary.

lifelines and scikit-learn give the same totals, and the tests compare with both. But an interval needs each
row's share of them, and neither library takes delayed entry or strata.
"""

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.compiled import kernel
from knockbench.data.outcomes import Outcome
from knockbench.data.survival import Survival


def concordant_pairs(score: FloatArray, y: Outcome, strata: IntArray) -> tuple[FloatArray, FloatArray]:
    """For each row: its concordant pairs, with ties in the score as halves, and its comparable pairs.

    A pair is comparable if both rows are of one stratum, and one has the event while the other is at risk and
    stays so. Of two plain values, the larger counts as the earlier event.
    """
    n, timed = len(y), isinstance(y, Survival)
    time, event = (y.time, y.event) if isinstance(y, Survival) else (-y.parts[0], np.ones(n, bool))
    entry = getattr(y, "entry", None) if timed else None
    moments = np.unique(
        np.append(time, np.full(n, -np.inf) if entry is None else entry), return_inverse=True
    )[1]
    # On this clock, censoring and entry follow the events at the same time, and strata follow one another.
    end = 2 * moments[:n] + ~event + 4 * n * strata
    start = 2 * moments[n:] + 1 + 4 * n * strata
    rank = np.unique(score, return_inverse=True)[1]

    def against(points: IntArray, ranks: IntArray, limits: IntArray) -> FloatArray:
        return _signs_below(points, ranks, np.argsort(points), limits, rank, np.argsort(limits))

    as_event = event * (against(start, rank, end) - against(end, rank, end + 1))
    as_survivor = against(end[event], rank[event], end) - against(end[event], rank[event], start)
    pairs = as_event[1] + as_survivor[1]
    return (pairs + as_event[0] - as_survivor[0]) / 2, pairs


@kernel
def _signs_below(
    points: IntArray, ranks: IntArray, order: IntArray, limits: IntArray, own: IntArray, turns: IntArray
) -> FloatArray:
    """For each limit (2, n): the sum of sign(own - rank) over the points below it, and their number.

    `order` and `turns` sort the points and the limits. A Fenwick tree counts the ranks so far.
    """
    result, tree = np.zeros((2, len(limits))), np.zeros(len(limits) + 1)
    equal, seen = np.zeros(len(limits)), 0
    for i in turns:
        while seen < len(order) and points[order[seen]] < limits[i]:
            equal[ranks[order[seen]]] += 1
            node = ranks[order[seen]] + 1
            while node < len(tree):
                tree[node] += 1
                node += node & -node
            seen += 1
        lower, node = 0.0, own[i]
        while node > 0:
            lower += tree[node]
            node -= node & -node
        result[0, i], result[1, i] = 2 * lower + equal[own[i]] - seen, seen
    return result
