"""A random forest that is grown only for its importances.

It splits on quantile bins, so a node costs no sort, and no monotone change of a column alters it.
"""

import numpy as np
from numpy.typing import NDArray

from knockbench.arrays import FloatArray, IntArray, Rng
from knockbench.compiled import kernel

BINS = 32  # quantile bins of a column; with so few, scanning them for a split costs less than a sort
_IN_BAG = 0.632  # the share of distinct rows in a bootstrap sample, 1 - 1/e
_BATCH_CELLS = 10_000_000  # of one call to the kernel, a fraction of a second, so that Ctrl-C gets through
_LANES = 32  # columns whose splits are scored side by side, which fills the vector registers


def quantile_bins(X: FloatArray) -> NDArray[np.uint8]:
    """Each value's bin within its column, as an (n, p) array. Up to `BINS` distinct values get a bin each."""
    columns = np.ascontiguousarray(X.T, dtype=float)
    return np.ascontiguousarray(_bin(columns, np.argsort(columns, axis=1)).T)


def forest_importances(
    bins: NDArray[np.uint8],
    source: IntArray,
    target: FloatArray,
    rng: Rng,
    *,
    trees: int,
    share: float,
    leaf: int,
    permute: bool,
) -> FloatArray:
    """The mean importance of each variable over regression trees, each grown on 63.2% of the rows.

    Parameters
    ----------
    bins : (n, p) array, from `quantile_bins`
    source : (p,) array
        The variable that each column of `bins` belongs to. A variable's columns are permuted together.
    target : (n,) array
    share : float
        The share of the p columns that is tried at each node.
    leaf : int
        The fewest observations in a leaf.
    permute : bool
        Give the rise in out-of-bag squared error when a variable is permuted, not the fall in impurity.
        For a 0/1 target, impurity is half the Gini index.
    """
    n, p = bins.shape
    grown, tried = round(_IN_BAG * n), max(round(share * p), 1)
    leaf = max(min(leaf, grown // 2), 1)
    importance = np.zeros(source.max() + 1)
    batch = max(1, _BATCH_CELLS // bins.size)
    for done in range(0, trees, batch):
        _plant(bins, source, target, min(batch, trees - done), grown, tried, leaf, permute, rng, importance)
    return importance / trees


@kernel
def _plant(
    bins: NDArray[np.uint8],
    source: IntArray,
    target: FloatArray,
    trees: int,
    grown: int,
    tried: int,
    leaf: int,
    permute: bool,
    rng: Rng,
    importance: FloatArray,
) -> None:
    """Add the importances of some trees."""
    rows, candidates, nodes = np.arange(len(bins)), np.arange(bins.shape[1]), 2 * (grown // leaf) + 1
    for _ in range(trees):
        _shuffle(rows, len(rows), rng)
        split, cut, left = np.full(nodes, -1), np.full(nodes, -1), np.full(nodes, -1)
        mean, gain = np.zeros(nodes), np.zeros(nodes)
        _grow(bins, target, rows[:grown], candidates, tried, leaf, rng, split, cut, left, mean, gain)
        if permute:
            donors = rows[grown:].copy()
            _shuffle(donors, len(donors), rng)
            _permute(bins, source, target, rows[grown:], donors, split, cut, left, mean, importance)
        else:
            for node in range(nodes):
                if split[node] >= 0:
                    importance[source[split[node]]] += gain[node] / grown


@kernel
def _shuffle(items: IntArray, count: int, rng: Rng) -> None:
    """Put a random sample of `count` items first, in random order."""
    for own in range(count):
        other = own + int(rng.random() * (len(items) - own))
        items[own], items[other] = items[other], items[own]


@kernel
def _bin(columns: FloatArray, order: IntArray) -> NDArray[np.uint8]:
    p, n = columns.shape
    bins = np.empty((p, n), dtype=np.uint8)
    for j in range(p):
        x, ranked = columns[j], order[j]
        distinct = 1
        for place in range(1, n):
            distinct += x[ranked[place]] > x[ranked[place - 1]]
        current = 0
        for place in range(n):
            if place and x[ranked[place]] > x[ranked[place - 1]]:
                current = current + 1 if distinct <= BINS else place * BINS // n
            bins[j, ranked[place]] = current
    return bins


@kernel
def _grow(
    bins: NDArray[np.uint8],
    target: FloatArray,
    rows: IntArray,
    candidates: IntArray,
    tried: int,
    leaf: int,
    rng: Rng,
    split: IntArray,
    cut: IntArray,
    left: IntArray,
    mean: FloatArray,
    gain: FloatArray,
) -> None:
    """Fill a tree. Bins of `split[node]` up to `cut[node]` go to `left[node]`, the rest to the next node."""
    first, last = np.zeros(len(split), dtype=np.int64), np.zeros(len(split), dtype=np.int64)
    tagged = np.empty(len(rows))
    here = np.empty(len(rows), dtype=np.uint32)  # unsigned indices need no check for a negative value
    lanes, tally = np.empty(_LANES, dtype=np.uint32), np.zeros((BINS, _LANES))
    running, best, best_bin = np.empty(_LANES), np.empty(_LANES), np.empty(_LANES)
    last[0], node, nodes = len(rows), -1, 1
    while node + 1 < nodes:
        node += 1
        size = last[node] - first[node]
        for i in range(size):
            here[i] = rows[first[node] + i]
            mean[node] += target[here[i]] / size
        if size < 2 * leaf:
            continue
        impurity = 0.0
        for i in range(size):
            impurity += (target[here[i]] - mean[node]) ** 2
        if impurity <= 1e-20 * size * mean[node] ** 2:
            continue
        # One sum holds a count in its whole part, and the centred targets' total in a remainder below 1 / 4.
        unit = 4 * np.sqrt(size * impurity)
        for i in range(size):
            tagged[i] = 1 + (target[here[i]] - mean[node]) / unit
        bar, fewest, most = 1e-12 * impurity, float(leaf), float(size - leaf)
        _shuffle(candidates, tried, rng)
        for turn in range(0, tried, _LANES):
            width = min(_LANES, tried - turn)
            for lane in range(width):
                lanes[lane], running[lane], best[lane] = candidates[turn + lane], 0.0, 0.0
            for i in range(size):
                row, value = here[i], tagged[i]
                for lane in range(width):
                    tally[bins[row, lanes[lane]], lane] += value
            _scan(tally, fewest, most, running, best, best_bin)
            for lane in range(width):
                score = best[lane] * size * unit**2
                if score > bar:
                    gain[node], split[node], cut[node] = score, lanes[lane], int(best_bin[lane])
                    bar = score * (1 + 1e-9)  # ties go to the first in random order, whatever the rounding
        if split[node] < 0:
            continue
        low, high = first[node], last[node]
        for i in range(size):
            if bins[here[i], split[node]] <= cut[node]:
                rows[low] = here[i]
                low += 1
            else:
                high -= 1
                rows[high] = here[i]
        left[node] = nodes
        first[nodes], last[nodes], first[nodes + 1], last[nodes + 1] = first[node], low, low, last[node]
        nodes += 2


@kernel
def _scan(
    tally: FloatArray, fewest: float, most: float, running: FloatArray, best: FloatArray, best_bin: FloatArray
) -> None:
    """Each lane's best split with between `fewest` and `most` rows on the left. The tally is cleared."""
    for b in range(len(tally)):
        for lane in range(len(best)):
            running[lane] += tally[b, lane]
            tally[b, lane] = 0.0
            count = np.rint(running[lane])
            score = (running[lane] - count) ** 2 / (count * (fewest + most - count))
            better = (count >= fewest) & (count <= most) & (score > best[lane] * (1 + 1e-9))
            best[lane] = score if better else best[lane]
            best_bin[lane] = b if better else best_bin[lane]


@kernel
def _permute(
    bins: NDArray[np.uint8],
    source: IntArray,
    target: FloatArray,
    held: IntArray,
    donors: IntArray,
    split: IntArray,
    cut: IntArray,
    left: IntArray,
    mean: FloatArray,
    importance: FloatArray,
) -> None:
    """Add one tree's rises in error. Only the variables on a row's own path can change its prediction."""
    path, seen = np.empty(len(split), dtype=np.int64), np.full(len(importance), -1)
    for i in range(len(held)):
        row, end, depth = held[i], 0, 0
        while split[end] >= 0:
            path[depth] = end
            depth += 1
            end = left[end] + (bins[row, split[end]] > cut[end])
        for step in range(depth):
            node = path[step]
            variable = source[split[node]]
            if seen[variable] == i:
                continue
            seen[variable] = i
            while split[node] >= 0:
                taken = donors[i] if source[split[node]] == variable else row
                node = left[node] + (bins[taken, split[node]] > cut[node])
            rise = (target[row] - mean[node]) ** 2 - (target[row] - mean[end]) ** 2
            importance[variable] += rise / len(held)
