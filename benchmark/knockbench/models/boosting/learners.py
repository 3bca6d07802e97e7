"""One-column smoothers on the bases of `splines`: their penalties, their fits, and the search for the best.

Every smoother solves a band system (B'WB + weight D'D) c = B'u, where D takes second differences.
"""

from dataclasses import dataclass

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.compiled import kernel
from knockbench.models.boosting.splines import DEGREES_OF_FREEDOM, PENALISED, STUMP, Bases

LEAST_LEAF = 5  # rows on each side of a stump, so that one outlier cannot make a step
# The steps for which a column's last gain is kept to bound its present one. It affects only the speed: each
# costs a stored residual, and an older bound is seldom tight.
MEMORY = 32


@dataclass(frozen=True)
class Learners:
    """A smoother for each column and each set of training rows."""

    bases: Bases
    weights: FloatArray  # (sets, n), 0 or 1
    factor: FloatArray  # (sets, slots, 4): LDL' by rows, as 1 / D and three entries of L, nearest first
    penalty: FloatArray  # (sets, p)

    @classmethod
    def build(cls, bases: Bases, weights: FloatArray) -> "Learners":
        """Factorise the smoothers, giving each P-spline 4 degrees of freedom on its training rows."""
        factor = np.zeros((len(weights), bases.start[-1], 4))
        penalty = np.zeros((len(weights), len(bases.cell)))
        _factorise_all(*bases, weights, factor, penalty)
        return cls(bases, weights, factor, penalty)

    def gains(self, u: FloatArray) -> FloatArray:
        """How far each column's smoother on the first set of rows lowers the sum of squares of `u`."""
        search = Search(self, np.zeros(1, np.intp), np.full(1, -1))
        search.best(u[None])
        return search.length[0] ** 2

    def ranks(self) -> IntArray:
        """The number of independent functions in each column's basis, on the first set of rows."""
        return np.add.reduceat(self.factor[0, :, 0] > 0, self.bases.start[:-1])


class Search:
    """Finds the best learner at each step, for a stack of fits.

    The root of a learner's gain moves by no more than the residual does. So most columns are ruled out by
    an earlier gain without being fitted, and the winner is still exactly that of a full search.

    Parameters
    ----------
    sets : (fits,) each fit's set of training rows
    barred : (fits,) a column that the fit may not use, or -1
    """

    def __init__(self, learners: Learners, sets: IntArray, barred: IntArray) -> None:
        p, n = learners.bases.cell.shape
        self.step = 0
        self.length = np.full((len(sets), p), np.inf)
        self.length[barred[:, None] == np.arange(p)] = -np.inf
        seen, past = np.zeros((len(sets), p), np.intp), np.zeros((len(sets), MEMORY, n), np.float32)
        widest = int(np.diff(learners.bases.start).max())
        self.state = *learners.bases, learners.factor, learners.penalty, widest, sets, self.length, seen, past

    def best(self, u: FloatArray) -> tuple[IntArray, FloatArray]:
        """Each fit's best column for `u` (fits, n), which is 0 off its rows, and its fit on all rows."""
        self.step += 1
        return _best(u, self.step, *self.state)


@kernel
def _factorise(gram: FloatArray, size: int, weight: float, factor: FloatArray) -> float:
    """LDL' of gram + weight D'D, leaving out dependent functions. Returns the determinant."""
    determinant, d1, d2, d3 = 1.0, 0.0, 0.0, 0.0
    near1 = far1 = near2 = 0.0  # L[k-1, k-2], L[k-1, k-3] and L[k-2, k-3]
    for k in range(size):
        first, middle, last = int(k < size - 2), int(0 < k < size - 1), int(k > 1)
        diagonal = gram[k, 0] + weight * (first + 4 * middle + last)
        e3 = gram[k, 3]
        e2 = gram[k, 2] + weight * last - e3 * near2
        e1 = gram[k, 1] - 2 * weight * (middle + last) - e3 * far1 - e2 * near1
        pivot = diagonal - e3 * e3 * d3 - e2 * e2 * d2 - e1 * e1 * d1
        near2, near1, far1 = near1, e1 * d1, e2 * d2
        factor[k, 1], factor[k, 2], factor[k, 3] = near1, far1, e3 * d3
        d3, d2, d1 = d2, d1, 0.0
        if pivot > 1e-11 * (diagonal + 1):
            d1 = 1 / pivot
            determinant *= pivot
        factor[k, 0] = d1
    return determinant


@kernel
def _penalty_weight(gram: FloatArray, size: int, rows: float, guess: float, factor: FloatArray) -> float:
    """The weight at which trace(2S - S'S) is 4, by secants on its logarithm within a bracket.

    With f(t) the log determinant at weight exp(t), that trace is size - f'(t) + f''(t).
    """
    # The bracket is wide, h balances rounding against curvature, and the first slope only saves steps.
    low, high, h = np.log(1e-8 * rows), np.log(1e3 * rows), 0.02
    t, slope, last_t, last_miss = np.log(guess), -0.35, 0.0, 0.0
    for attempt in range(40):
        weight = np.exp(t)
        centre = _factorise(gram, size, weight, factor)
        up = np.log(_factorise(gram, size, weight * np.exp(h), factor) / centre)
        down = np.log(_factorise(gram, size, weight * np.exp(-h), factor) / centre)
        excess = size - (up - down) / (2 * h) + (up + down) / h**2 - 2  # lines are never penalised
        miss = np.log(excess / (DEGREES_OF_FREEDOM - 2)) if excess > 1e-3 else -8.0
        low, high = (t, high) if miss > 0 else (low, t)
        if attempt:
            slope = (miss - last_miss) / (t - last_t)
        last_t, last_miss = t, miss
        t -= miss / slope
        if not low <= t <= high:
            t = (low + high) / 2
        if abs(t - last_t) < 1e-3:
            break
    return np.exp(t)


@kernel
def _factorise_all(
    cell: IntArray,
    position: FloatArray,
    kind: IntArray,
    start: IntArray,
    piece: IntArray,
    pieces: FloatArray,
    weights: FloatArray,
    factor: FloatArray,
    penalty: FloatArray,
) -> None:
    sets, n = weights.shape
    left_out, counts = np.empty((sets, n), np.uint32), np.zeros(sets, np.intp)
    for s in range(sets):
        for i in range(n):
            if weights[s, i] == 0:
                left_out[s, counts[s]] = i
                counts[s] += 1
    for j in range(len(cell)):
        size = start[j + 1] - start[j]
        whole, moments, gram = np.zeros((size, 7)), np.empty((size, 7)), np.empty((size, 4))
        for i in range(n):
            c, t, value = cell[j, i], np.float64(position[j, i]), 1.0
            for power in range(7):
                whole[c, power] += value
                value *= t
        for s in range(sets):
            for c in range(size):
                for power in range(7):
                    moments[c, power] = whole[c, power]
                for a in range(4):
                    gram[c, a] = 0.0
            for k in range(counts[s]):
                i = left_out[s, k]
                c, t, value = cell[j, i], np.float64(position[j, i]), 1.0
                for power in range(7):
                    moments[c, power] -= value
                    value *= t
            block = factor[s, start[j] : start[j + 1]]
            if kind[j] == STUMP:  # needs only the count in each cell
                for c in range(size):
                    block[c, 0] = moments[c, 0]
                continue
            for c in range(size - 3):
                if moments[c, 0] > 0:
                    shape = piece[start[j] + c]
                    for a in range(4):
                        for power in range(4):
                            value = 0.0
                            for other in range(4):
                                value += pieces[shape, a, other] * moments[c, power + other]
                            for b in range(a + 1):
                                gram[c + a, a - b] += value * pieces[shape, b, power]
            if kind[j] == PENALISED:
                rows = float(n - counts[s])
                penalty[s, j] = _penalty_weight(gram, size, rows, penalty[0, j] if s else rows, block)
            _factorise(gram, size, penalty[s, j], block)


@kernel
def _split(sums: FloatArray, counts: FloatArray, size: int, coef: FloatArray) -> float:
    """The gain of the best stump, whose value in each cell goes to `coef`."""
    total = rows = left = below = 0.0
    for c in range(size):
        total += sums[c, 0]
        rows += counts[c, 0]
    gain, cut, low, high = total**2 / rows, size, total / rows, 0.0
    for c in range(size):
        left += sums[c, 0]
        below += counts[c, 0]
        if counts[c, 0] > 0 and LEAST_LEAF <= below <= rows - LEAST_LEAF:
            split = left**2 / below + (total - left) ** 2 / (rows - below)
            if split > gain:
                gain, cut, low, high = split, c, left / below, (total - left) / (rows - below)
    for c in range(size):
        coef[c] = low if c <= cut else high
    return gain


@kernel
def _best(
    u: FloatArray,
    step: int,
    cell: IntArray,
    position: FloatArray,
    kind: IntArray,
    start: IntArray,
    piece: IntArray,
    pieces: FloatArray,
    factor: FloatArray,
    penalty: FloatArray,
    widest: int,
    sets: IntArray,
    length: FloatArray,
    seen: IntArray,
    past: FloatArray,
) -> tuple[IntArray, FloatArray]:
    fits, n = u.shape
    p = len(cell)
    chosen, fitted = np.zeros(fits, np.intp), np.zeros((fits, n))
    sums, moved, bound = np.zeros((widest, 4)), np.empty(MEMORY), np.empty(p)
    b, coef, kept = np.empty(widest), np.empty(widest), np.empty(widest)
    for fit in range(fits):
        s, now, norm = sets[fit], step % MEMORY, 0.0
        for i in range(n):
            past[fit, now, i] = u[fit, i]
            norm += u[fit, i] ** 2
        for then in range(MEMORY):
            distance = np.float32(0)
            for i in range(n):
                distance += (past[fit, now, i] - past[fit, then, i]) ** 2
            moved[then] = np.sqrt(distance) + 1e-5 * np.sqrt(norm)  # the margin covers rounding
        moved[now] = 1e300  # that slot held the oldest residual
        first = 0
        for j in range(p):
            bound[j] = length[fit, j] + moved[seen[fit, j]]
            if length[fit, j] > length[fit, first]:
                first = j
        top = -1.0
        for turn in range(-1, p):  # the last leader goes first, to set a high bar
            j = first if turn < 0 else turn
            if bound[j] < top:
                continue
            bound[j], at, size = -np.inf, start[j], start[j + 1] - start[j]
            for c in range(size):
                b[c] = sums[c, 0] = sums[c, 1] = sums[c, 2] = sums[c, 3] = 0.0
            for i in range(n):
                c, t, value = cell[j, i], np.float64(position[j, i]), u[fit, i]
                for power in range(4):
                    sums[c, power] += value
                    value *= t
            if kind[j] == STUMP:
                gain = _split(sums, factor[s, at : at + size], size, coef)
            else:
                for c in range(size - 3):
                    shape = piece[at + c]
                    for a in range(4):
                        value = 0.0
                        for power in range(4):
                            value += pieces[shape, a, power] * sums[c, power]
                        b[c + a] += value
                gain = rough = z1 = z2 = z3 = 0.0
                for k in range(size):
                    row = at + k
                    z = b[k] - factor[s, row, 3] * z3 - factor[s, row, 2] * z2 - factor[s, row, 1] * z1
                    coef[k] = z * factor[s, row, 0]
                    gain += z * coef[k]
                    z1, z2, z3 = z, z1, z2
                z1 = z2 = z3 = 0.0
                for k in range(size - 1, -1, -1):
                    row, z = at + k, coef[k] - z1
                    coef[k] = z
                    z1, z2, z3 = z2 + factor[s, row, 1] * z, z3 + factor[s, row, 2] * z, factor[s, row, 3] * z
                for k in range(size - 2):
                    rough += (coef[k] - 2 * coef[k + 1] + coef[k + 2]) ** 2
                gain += penalty[s, j] * rough
            length[fit, j], seen[fit, j] = np.sqrt(gain), now
            if length[fit, j] > top:
                top, chosen[fit] = length[fit, j], j
                for k in range(size):
                    kept[k] = coef[k]
        if top <= 0:
            continue
        j = chosen[fit]
        for c in range(start[j + 1] - start[j] - 3):
            for power in range(4):
                sums[c, power] = 0.0
                for a in range(4):
                    sums[c, power] += kept[c + a] * pieces[piece[start[j] + c], a, power]
        for i in range(n):
            c, t = cell[j, i], position[j, i]
            fitted[fit, i] = sums[c, 0] + t * (sums[c, 1] + t * (sums[c, 2] + t * sums[c, 3]))
    return chosen, fitted
