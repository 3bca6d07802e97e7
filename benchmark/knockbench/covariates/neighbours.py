"""Each column's most correlated columns, and clusters of them, with no p x p matrix.

Very wide data get two short cuts, which can miss a weak neighbour but hardly ever a strong one. A pair's
inner product is first summed over half of the coordinates, and completed only if that half is large. And
beyond `ALL_PAIRS` columns only likely pairs are tried, so that the time grows in proportion to the columns.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.compiled import kernel
from knockbench.data.columns import standardise
from knockbench.data.ranks import row_order
from knockbench.data.units import components

ALL_PAIRS = 25_000  # more than a whole transcriptome
# Screening on half of the coordinates saves time if p > 5,000 and p > 16 n, and is reliable if n >= 256.
_SCREEN_COLUMNS, _SCREEN_COLUMNS_PER_ROW, _SCREEN_ROWS = 5000, 16, 256
_BLOCK = 512  # columns; a block of their products stays in the cache
_ROUNDS = 16  # of sorting the columns by their closest pivot
_MOST_PIVOTS = 256


class _Lists(NamedTuple):
    """Each column's strongest neighbours so far, unsorted."""

    neighbour: IntArray  # (p, count)
    strength: FloatArray  # (p, count)
    weakest: IntArray  # (p,): the position of the weakest, which a stronger one replaces


def nearest(columns: FloatArray, count: int) -> tuple[IntArray, FloatArray]:
    """The `count` others with the largest absolute inner product, and those products, largest first.

    `columns` has shape (p, n), a variable in each row. Both results have shape (p, count).
    """
    p, n = columns.shape
    lists = _Lists(np.full((p, count), -1), np.full((p, count), -1, np.float32), np.zeros(p, np.int64))
    head, tail = np.ascontiguousarray(columns, dtype=np.float32), np.empty((p, 0), np.float32)
    if n >= _SCREEN_ROWS and p > max(_SCREEN_COLUMNS, _SCREEN_COLUMNS_PER_ROW * n):
        # A random rotation spreads each inner product evenly over the coordinates, even for sparse columns.
        rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((n, n)))[0].astype(np.float32)
        half = 32 * round(n / 64)  # a loop over a multiple of 32 has no slow remainder
        head, tail = head @ rotation[:, half:], head @ rotation[:, :half]
    # About the largest inner product that p independent columns of the median length would reach.
    chance = np.median(np.vecdot(columns, columns)) * np.sqrt(2 * np.log(p) / n)
    for rows, others, products in _compared(head, columns) if count else ():
        _keep_largest(products, tail, head.shape[1] / n, float(chance), rows, others, lists)
    order = row_order(-lists.strength)
    return np.take_along_axis(lists.neighbour, order, 1), np.take_along_axis(lists.strength, order, 1)


def _compared(head: FloatArray, columns: FloatArray) -> Iterator[tuple[IntArray, IntArray, FloatArray]]:
    """Pairs of blocks of the columns, and the products of their `head`."""
    p, every = len(head), np.arange(len(head))
    # Columns that are close in the file, as markers on a chromosome are, are always compared.
    reach = p if p <= ALL_PAIRS else 2 * _BLOCK
    for top in range(0, p, _BLOCK):
        for left in range(top, min(top + reach, p), _BLOCK):
            one, other = slice(top, top + _BLOCK), slice(left, left + _BLOCK)
            yield every[one], every[other], head[one] @ head[other].T
    if p > ALL_PAIRS:
        for members in _alike(columns):
            block = head[members]
            yield members, members, block @ block.T


def _alike(columns: FloatArray) -> Iterator[IntArray]:
    """Blocks of columns that are closest to the same one of a few pivots, for several draws of the pivots."""
    p, rng = len(columns), np.random.default_rng(0)
    for _ in range(_ROUNDS):
        pivots = columns[rng.choice(p, min(p // _BLOCK, _MOST_PIVOTS), replace=False)]
        closest = [np.abs(part @ pivots.T).argmax(axis=1) for part in np.array_split(columns, p // _BLOCK)]
        order = np.lexsort((rng.random(p), np.concatenate(closest)))
        yield from np.array_split(order, p // _BLOCK)


@kernel
def _bar(weakest: float, share: float, chance: float) -> float:
    """The least inner product over a `share` of the coordinates that is worth completing.

    If the column's `weakest` neighbour is below the level of `chance`, a pair must promise clearly more. If
    it is a real neighbour, three quarters of it will do, since half of a sum is a noisy guide.
    """
    return weakest if share == 1 else share * min(1.4 * weakest, max(0.75 * weakest, chance))


@kernel
def _keep_largest(
    products: FloatArray,
    tail: FloatArray,
    share: float,
    chance: float,
    rows: IntArray,
    others: IntArray,
    lists: _Lists,
) -> None:
    """Enter the pairs from two blocks, or from one with itself, in the lists of both their members.

    `products` are over a `share` of the coordinates, and `tail` holds the rest.
    """
    neighbour, strength, weakest = lists
    bits = strength.view(np.int32)  # these are ordered like the strengths, and their minimum vectorises
    bars, hits = np.empty(len(others), np.float32), np.empty(len(others), np.int64)
    for column, j in enumerate(others):
        bars[column] = _bar(strength[j, weakest[j]], share, chance)
    for row, i in enumerate(rows):
        bar, found = np.float32(_bar(strength[i, weakest[i]], share, chance)), 0
        for column in range(row + 1 if rows[0] == others[0] else 0, len(others)):
            hits[np.uint64(found)] = column  # counted, since a branch would be mispredicted for each hit
            found += abs(products[row, np.uint64(column)]) > min(bar, bars[np.uint64(column)])
        for hit in range(found):
            j, product = others[hits[hit]], products[row, hits[hit]]
            for k in range(tail.shape[1]):
                product += tail[i, k] * tail[j, k]
            for own, other in ((i, j), (j, i)):
                if abs(product) <= strength[own, weakest[own]]:
                    continue
                is_listed = False
                for place in range(neighbour.shape[1]):
                    is_listed |= neighbour[own, place] == other
                if is_listed:
                    continue
                neighbour[own, weakest[own]], strength[own, weakest[own]] = other, abs(product)
                least = np.int64(2**62)  # the least strength, with its place in the last 20 bits
                for place in range(neighbour.shape[1]):
                    least = min(least, (np.int64(bits[own, place]) << 20) + place)
                weakest[own] = least & (2**20 - 1)
            bars[hits[hit]] = _bar(strength[j, weakest[j]], share, chance)


def cluster(X: FloatArray, correlation: float) -> IntArray:
    """Label the columns by average linkage, joining clusters whose mean absolute correlation is that high."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    p = X.shape[1]
    columns = (standardise(X).T / np.sqrt(len(X))).astype(np.float32)
    index, strength = nearest(columns, min(p - 1, 20))
    own, place = np.nonzero(strength >= correlation)
    # No cluster reaches beyond a connected set of strong pairs, so each such set is split alone.
    connected = components(p, own, index[own, place])
    label = connected.astype(np.int64) * p
    for part in np.flatnonzero(np.bincount(connected) > 2):
        members = np.flatnonzero(connected == part)
        distance = 1 - np.abs(squareform(columns[members] @ columns[members].T, checks=False))
        label[members] += fcluster(linkage(distance.clip(0), "average"), 1 - correlation, "distance") - 1
    return np.unique(label, return_inverse=True)[1]
