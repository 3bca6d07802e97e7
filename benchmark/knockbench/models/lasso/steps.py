"""The lasso's inner step: Newton's method on the non-zero coefficients, for a stack of fits.

Each fit keeps the Cholesky factor of its Hessian on the active columns, and updates it as columns enter and
leave. Unlike coordinate descent, this does not slow down on correlated columns. The factor only steers: the
solution is judged by the true gradient, so a stale or slightly damped Hessian cannot bias it.
"""

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.compiled import kernel

DAMPING = 1e-5  # keeps the factor positive on collinear columns, in spite of single-precision products


@kernel
def optimality(
    coef: FloatArray, gradient: FloatArray, spread: FloatArray, l1: float, l2: float
) -> tuple[FloatArray, FloatArray]:
    """For each fit: the worst violation of the optimality conditions, and the value of the penalty.

    `gradient` is minus that of the mean loss, and `spread` multiplies each coefficient in the penalty.
    """
    worst, penalty = np.empty(len(coef)), np.empty(len(coef))
    for fit in range(len(coef)):
        most = total = 0.0
        for j in range(coef.shape[1]):
            b, s = coef[fit, j], spread[fit, j]
            if b == 0:
                gap = abs(gradient[fit, j]) - l1 * s
            else:
                gap = abs(gradient[fit, j] - l2 * s * s * b - (l1 * s if b > 0 else -l1 * s))
                total += l1 * s * abs(b) + l2 * (s * b) ** 2 / 2
            if gap > most:
                most = gap
        worst[fit], penalty[fit] = most, total
    return worst, penalty


@kernel
def gram_gradient(gram: FloatArray, products: FloatArray, coef: FloatArray) -> FloatArray:
    """products - gram @ coef for each fit, reading only the rows of non-zero coefficients.

    `gram` holds a matrix for each fit, or one for all.
    """
    gradient = np.empty(coef.shape)
    for fit in range(len(coef)):
        own = fit if len(gram) > 1 else 0
        for j in range(coef.shape[1]):
            gradient[fit, j] = products[fit, j]
        for k in range(coef.shape[1]):
            b = coef[fit, k]
            if b != 0:
                for j in range(coef.shape[1]):
                    gradient[fit, j] -= b * gram[own, k, j]
    return gradient


@kernel
def newton_step(
    coef: FloatArray,
    gradient: FloatArray,
    drift: FloatArray,
    spread: FloatArray,
    l1: float,
    l2: float,
    moving: BoolArray,
    entrants: int,
    factor: FloatArray,
    active: IntArray,
    size: IntArray,
    gram: FloatArray,
    columns: FloatArray,
    working: IntArray,
    order: IntArray,
    scale: FloatArray,
    share: FloatArray,
) -> None:
    """Move each `moving` fit, letting in at most `entrants` columns. Updates `coef` and the factors.

    The Hessian is `gram` (fits, m, m) if that is not empty, and otherwise comes from the m `working` columns
    and a `HessianRoot`. A `size` of 0 makes a fit factorise afresh. A column enters only if it would still
    violate its condition after the gradient has moved on by `drift`.
    """
    m = coef.shape[1]
    sign, gap, pull = np.empty(m), np.empty(m), np.empty(m)
    bent, deviation = np.empty(columns.shape[1], np.float32), np.empty(columns.shape[1])
    for fit in range(len(coef)):
        if not moving[fit]:
            continue
        upper, members, k, b = factor[fit], active[fit], size[fit], coef[fit]
        for j in range(m):
            s = spread[fit, j]
            sign[j] = 0.0 if s == 0 else 1.0 if (b[j] if b[j] != 0 else gradient[fit, j]) > 0 else -1.0
            pull[j] = gradient[fit, j] - l2 * s * s * b[j] - l1 * s * sign[j]
            gap[j] = np.inf if b[j] != 0 or s == 0 else (pull[j] + drift[fit, j]) * sign[j]
        for a in range(k):
            gap[members[a]] = 0.0
        room, scan = entrants, 0
        while room > 0:
            while scan < m and gap[scan] < np.inf:
                scan += 1
            j = scan
            if scan == m:  # every column that must be active is, so take the worst violator
                j, most, room = -1, 0.0, room - 1
                for other in range(m):
                    if gap[other] > most:
                        j, most = other, gap[other]
                if j < 0:
                    break
            gap[j], members[k] = 0.0, j
            column = upper[k]  # the unused last row serves as scratch
            if len(gram):
                for a in range(k + 1):
                    column[a] = gram[fit, j, members[a]]
            else:
                _apply_hessian(columns[working[j]], order, scale[fit], share[fit], deviation, bent)
                for a in range(k + 1):
                    row, total = working[members[a]], np.float32(0)
                    for i in range(len(bent)):
                        total += columns[row, i] * bent[i]
                    column[a] = total
            _append(upper, k, column[k] + l2 * spread[fit, j] ** 2)
            k += 1
        size[fit] = _descend(upper, members, k, b, sign, pull)


@kernel
def first_entries(
    gram: FloatArray,
    products: FloatArray,
    spread: FloatArray,
    grid: FloatArray,
    variable: IntArray,
    tolerance: float,
    steps: int,
) -> tuple[IntArray, FloatArray, bool]:
    """The place in a falling grid at which each coefficient of one lasso fit is first non-zero, and its size.

    Column j belongs to `variable[j]`, and the path ends once every variable has a column in it. On a fine
    grid this is several times quicker than driving the same steps from Python. The last result says whether
    every fit converged within `steps`.
    """
    m = products.shape[1]
    coef, drift, place, first = np.zeros((1, m)), np.zeros((1, m)), np.zeros(m, np.intp), np.zeros(m)
    factor, active, size = np.empty((1, m + 1, m + 1)), np.empty((1, m + 1), np.intp), np.zeros(1, np.intp)
    moving, columns, rows, root = (
        np.ones(1, np.bool_),
        np.empty((0, 0), np.float32),
        size[:0],
        np.empty((1, 0)),
    )
    gradient, waiting = gram_gradient(gram, products, coef), np.ones(variable.max() + 1)
    converged = True
    for at in range(1, len(grid)):
        for _ in range(steps):
            if optimality(coef, gradient, spread, grid[at], 0.0)[0][0] <= tolerance:
                break
            newton_step(
                coef, gradient, drift, spread, grid[at], 0.0, moving, 10 + size[0] // 4, factor, active, size,
                gram, columns, rows, rows, root, root,
            )  # fmt: skip
            gradient = gram_gradient(gram, products, coef)
        else:
            converged = False
        for j in range(m):
            if not place[j] and coef[0, j] != 0 and spread[0, j] > 0:
                place[j], first[j], waiting[variable[j]] = at, abs(coef[0, j]), 0
        if not waiting.sum():
            break
    return place, first, converged


@kernel
def _apply_hessian(
    x: FloatArray, order: IntArray, scale: FloatArray, share: FloatArray, work: FloatArray, out: FloatArray
) -> None:
    """out = Hx: the recursion that defines a `HessianRoot`, then its transpose."""
    n, carried = len(x), 0.0
    for i in range(n):
        carried += share[i]
    if carried == 0:
        for i in range(n):
            out[i] = scale[i] ** 2 * x[i]
        return
    mean = carried = 0.0
    for i in range(n):
        deviation = x[order[i]] - mean
        work[i] = scale[i] ** 2 * deviation
        mean += share[i] * deviation
    for i in range(n - 1, -1, -1):
        value = work[i] + share[i] * carried
        out[order[i]] = value
        carried -= value


@kernel
def _forward(upper: FloatArray, k: int, x: FloatArray) -> None:
    """Solve upper' z = x in place."""
    for a in range(k):
        x[a] /= upper[a, a]
        value = x[a]
        for c in range(np.uint64(a + 1), np.uint64(k)):  # unsigned indices let the loop vectorise
            x[c] -= value * upper[a, c]


@kernel
def _append(upper: FloatArray, k: int, diagonal: float) -> None:
    """Extend the factor by a column whose products with the k active ones are in row k."""
    _forward(upper, k, upper[k])
    left = diagonal
    for a in range(k):
        upper[a, k] = upper[k, a]
        left -= upper[k, a] ** 2
    upper[k, k] = np.sqrt((left if left > 0 else 0.0) + DAMPING * abs(diagonal) + 1e-12)


@kernel
def _remove(upper: FloatArray, k: int, gone: int) -> None:
    """Delete a column of the factor, and restore its shape by Givens rotations."""
    for a in range(k):
        for c in range(np.uint64(gone if gone >= a else a - 1), np.uint64(k - 1)):
            upper[a, c] = upper[a, c + np.uint64(1)]
    for a in range(gone, k - 1):
        top, bottom = upper[a], upper[a + 1]
        length = np.sqrt(top[a] ** 2 + bottom[a] ** 2)
        cos, sin = top[a] / length, bottom[a] / length
        for c in range(np.uint64(a), np.uint64(k - 1)):
            top[c], bottom[c] = cos * top[c] + sin * bottom[c], cos * bottom[c] - sin * top[c]


@kernel
def _descend(
    upper: FloatArray, members: IntArray, k: int, b: FloatArray, sign: FloatArray, pull: FloatArray
) -> int:
    """Minimise the quadratic model, dropping each coefficient that reaches 0. Returns the active count."""
    move, remaining = np.empty(k), 1.0
    while True:
        for a in range(k):
            move[a] = remaining * pull[members[a]]
        _forward(upper, k, move)
        for a in range(k - 1, -1, -1):
            total = move[a]
            for c in range(np.uint64(a + 1), np.uint64(k)):
                total -= upper[a, c] * move[c]
            move[a] = total / upper[a, a]
        length, gone = 1.0, k  # none; a literal such as -1 would compile `_remove` twice
        for a in range(k):
            j = members[a]
            if sign[j] * move[a] < 0 and -b[j] / move[a] <= length:
                length, gone = -b[j] / move[a], a
        for a in range(k):
            b[members[a]] += length * move[a]
        if gone == k:
            return k
        b[members[gone]] = 0.0
        _remove(upper, k, gone)
        k, remaining = k - 1, remaining * (1 - length)
        for a in range(gone, k):
            members[a] = members[a + 1]
