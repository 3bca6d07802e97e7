"""The law of a stratum's cases given their number, which is the conditional logistic likelihood.

Give the stratum the intercept at which its expected number of cases is the observed k, so that row i is a
case with chance p[i]. Let B[i, c] be the chance of c cases among the rows from i on (Gail, Lubin and
Rubinstein 1981):

    B[i, c] = p[i] B[i + 1, c - 1] + (1 - p[i]) B[i + 1, c].

The conditional likelihood is the ordinary one over B[0, k]. Given k, the number of cases still to come is a
Markov chain, in which row i is a case with chance p[i] B[i + 1, c - 1] / B[i, c]. The gradient and the
Hessian follow from that chain, in O(k) a row.

Each function takes the rows in `order`, where stratum s has the places bounds[s] to bounds[s + 1] - 1. A row
of weight 0 is left out of its stratum, and the stratum counts with the mean weight of the others.
"""

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.compiled import kernel, step

# With more cases than this and more controls, the fitted intercept stands in for the conditioning. The
# stratum then has over 100 rows, and the two differ by under 1%.
MOST_CASES = 50


@kernel
def loss_and_residuals(
    eta: FloatArray, weights: FloatArray, cases: FloatArray, order: IntArray, bounds: IntArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """For `eta` and `weights` (fits, n): each fit's loss, and each row's residual and curvature."""
    loss, residual, curvature = np.zeros(len(eta)), np.zeros(eta.shape), np.zeros(eta.shape)
    rows, p, chain, reach = _workspace(bounds)
    for fit in range(len(eta)):
        for s in range(len(bounds) - 1):
            m, k, sign, weight = _rows_in_use(weights[fit], cases, order[bounds[s] : bounds[s + 1]], rows)
            if k == 0:
                continue
            if k == 1:
                own = _softmax(eta[fit], cases, rows[:m], sign, p)
            else:
                own = _fit_intercept(eta[fit], cases, rows[:m], k, sign, p)
            if 1 < k <= MOST_CASES:
                own += _condition(p, m, k, chain, reach)
            loss[fit] += weight * own
            for i in range(m):
                chance = p[i] if sign > 0 else 1 - p[i]
                residual[fit, rows[i]] = weight * (cases[rows[i]] - chance)
                curvature[fit, rows[i]] = weight * max(p[i] * (1 - p[i]), 0.0)
    return loss, residual, curvature


@kernel
def covariance_times(
    X: FloatArray, eta: FloatArray, weights: FloatArray, cases: FloatArray, order: IntArray, bounds: IntArray
) -> FloatArray:
    """HX for X of shape (n, any). The Hessian H is the covariance of the cases, given their number."""
    product = np.zeros(X.shape)
    rows, p, chain, reach = _workspace(bounds)
    total, moved = np.empty(chain.shape), np.empty(MOST_CASES + 1)
    for s in range(len(bounds) - 1):
        m, k, sign, weight = _rows_in_use(weights, cases, order[bounds[s] : bounds[s + 1]], rows)
        if k == 0:
            continue
        _fit_intercept(eta, cases, rows[:m], k, sign, p)
        if k > MOST_CASES:
            variance = p[:m] * (1 - p[:m])
            for j in range(X.shape[1]):
                mean = 0.0
                for i in range(m):
                    mean += variance[i] * X[rows[i], j]
                mean /= max(variance.sum(), 1e-300)
                for i in range(m):
                    product[rows[i], j] = weight * variance[i] * (X[rows[i], j] - mean)
        else:
            _condition(p, m, k, chain, reach)
            for j in range(X.shape[1]):
                # total[i, c]: the expected sum of x over the cases from row i on, if there are c of them.
                for c in range(k + 1):
                    total[m, c] = moved[c] = 0.0
                for i in range(m - 1, -1, -1):
                    total[i, 0] = 0.0
                    for c in range(1, k + 1):
                        gain = X[rows[i], j] + total[i + 1, c - 1] - total[i + 1, c]
                        total[i, c] = total[i + 1, c] + chain[i, c] * gain
                # moved[c]: the derivative of reach[i, c] as eta moves along x.
                for i in range(m):
                    for c in range(1, k + 1):
                        gain = X[rows[i], j] + total[i + 1, c - 1] - total[i + 1, c]
                        flow = chain[i, c] * (moved[c] + reach[i, c] * (1 - chain[i, c]) * gain)
                        moved[c - 1] += flow
                        moved[c] -= flow
                        product[rows[i], j] += weight * flow
    return product


@kernel
def _workspace(bounds: IntArray) -> tuple[IntArray, FloatArray, FloatArray, FloatArray]:
    most = 0
    for s in range(len(bounds) - 1):
        most = max(most, bounds[s + 1] - bounds[s])
    shape = most + 1, min(most // 2, MOST_CASES) + 1
    return np.empty(most, np.intp), np.empty(most), np.empty(shape), np.empty(shape)


@step
def _rows_in_use(
    weights: FloatArray, cases: FloatArray, members: IntArray, rows: IntArray
) -> tuple[int, int, float, float]:
    """Put in `rows` those m of a stratum's `members` that have a weight.

    Returns m, the size k of their rarer class, its sign (1 for the cases, -1 otherwise) and their mean
    weight.
    """
    m, k, weight = 0, 0, 0.0
    for row in members:
        if weights[row] > 0:
            rows[m] = row
            m, k, weight = m + 1, k + int(cases[row]), weight + weights[row]
    return m, min(k, m - k), 1.0 if 2 * k <= m else -1.0, weight / max(m, 1)


@step
def _softmax(eta: FloatArray, cases: FloatArray, rows: IntArray, sign: float, p: FloatArray) -> float:
    """For k = 1, the usual design: put the conditional chances in `p`, and return the conditional loss."""
    top, total, observed = -np.inf, 0.0, 0.0
    for row in rows:
        top = max(top, sign * eta[row])
    for i, row in enumerate(rows):
        p[i] = np.exp(sign * eta[row] - top)
        total += p[i]
        observed += sign * eta[row] * (2 * cases[row] - 1 == sign)
    for i in range(len(rows)):
        p[i] /= total
    return np.log(total) + top - observed


@step
def _fit_intercept(
    eta: FloatArray, cases: FloatArray, rows: IntArray, k: int, sign: float, p: FloatArray
) -> float:
    """Put each row's ordinary chance of being in the rarer class in `p`, and return the logistic loss."""
    m, centre, least, most = len(rows), 0.0, np.inf, -np.inf
    for row in rows:
        centre, least, most = centre + eta[row] / m, min(least, eta[row]), max(most, eta[row])
    intercept = np.log(k / (m - k))
    low, high = intercept - (most - least), intercept + (most - least)
    tolerance = 0.5 if k <= MOST_CASES else 1e-10 * k  # conditioning needs only that B[0, k] is not tiny
    for _ in range(100):  # Newton's method, with bisection wherever it leaves the bracket
        excess, slope = -float(k), 0.0
        for i in range(m):
            p[i] = 1 / (1 + np.exp(-intercept - sign * (eta[rows[i]] - centre)))
            excess, slope = excess + p[i], slope + p[i] * (1 - p[i])
        if abs(excess) < tolerance:
            break
        low, high = (low, intercept) if excess > 0 else (intercept, high)
        intercept -= excess / slope
        if not low < intercept < high:
            intercept = (low + high) / 2
    loss = 0.0
    for i in range(m):
        margin = (2 * cases[rows[i]] - 1) * (sign * intercept + eta[rows[i]] - centre)
        loss += np.log1p(np.exp(-abs(margin))) + max(-margin, 0.0)
    return loss


@step
def _condition(p: FloatArray, m: int, k: int, chain: FloatArray, reach: FloatArray) -> float:
    """Replace `p` by the chances given k cases in all, and return log B[0, k].

    With c cases to come, row i is one with the chance chain[i, c]. It has c to come with the chance reach[i,
    c].
    """
    B = reach  # which is not needed until B has served
    for c in range(k + 1):
        B[m, c] = c == 0
    for i in range(m - 1, -1, -1):
        B[i, 0] = (1 - p[i]) * B[i + 1, 0]
        for c in range(1, k + 1):
            B[i, c] = p[i] * B[i + 1, c - 1] + (1 - p[i]) * B[i + 1, c]
            chain[i, c] = p[i] * B[i + 1, c - 1] / B[i, c] if B[i, c] > 0 else 0.0
    log_chance = np.log(B[0, k])
    for c in range(k + 1):
        reach[0, c] = c == k
    for i in range(m):
        p[i], reach[i + 1, 0] = 0.0, reach[i, 0]
        for c in range(1, k + 1):
            flow = reach[i, c] * chain[i, c]
            reach[i + 1, c - 1] += flow
            reach[i + 1, c] = reach[i, c] - flow
            p[i] += flow
    return log_chance
