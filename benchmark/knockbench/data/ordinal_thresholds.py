"""Fitting the thresholds of the proportional-odds model at a given linear predictor."""

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.compiled import kernel

_WIDEST = 150.0  # of a centred predictor, so that products of two odds stay in range


@kernel
def profile(
    eta: FloatArray, weights: FloatArray, codes: IntArray, levels: int
) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
    """Each fit's loss, residuals and curvature at its best thresholds, and those, from -inf to inf."""
    fits, n = eta.shape
    losses, residual, curvature = np.zeros(fits), np.zeros((fits, n)), np.zeros((fits, n))
    thresholds = np.full((fits, levels + 1), np.inf)
    odds, level, place = np.empty(n), np.empty(n, np.intp), np.empty(levels, np.intp)
    for fit in range(fits):
        w, mass, total, centre, square = weights[fit], np.zeros(levels), 0.0, 0.0, 0.0
        for i in range(n):
            mass[codes[i]] += w[i]
            total += w[i]
            centre += w[i] * eta[fit, i]
        count = 0  # of the levels that these rows hold: a fold may lack some
        for k in range(levels):
            place[k] = count
            if mass[k] > 0:
                mass[count] = mass[k]
                count += 1
        if count < 2:
            continue
        centre /= total
        for i in range(n):
            deviation = min(max(eta[fit, i] - centre, -_WIDEST), _WIDEST)
            odds[i], level[i] = np.exp(deviation), place[codes[i]]
            square += w[i] * deviation**2
        # The start is the marginal log odds, widened as a normal predictor would widen them.
        cuts, below = thresholds[fit, : count + 1], 0.0
        cuts[0] = -np.inf
        for k in range(1, count):
            below += mass[k - 1]
            cuts[k] = np.log(below / (total - below)) * np.sqrt(1 + 0.35 * square / total)
        losses[fit] = _fit_thresholds(cuts, odds, level, w, mass, residual[fit], curvature[fit])
        for k in range(1, count):
            cuts[k] += centre
    return losses, residual, curvature, thresholds


@kernel
def _fit_thresholds(
    cuts: FloatArray,
    odds: FloatArray,
    level: IntArray,
    w: FloatArray,
    mass: FloatArray,
    residual: FloatArray,
    curvature: FloatArray,
) -> float:
    """Newton's method with step halving. Updates `cuts`, `residual` and `curvature`, and returns the loss."""
    size = len(cuts)
    step, least = np.zeros(size), np.inf
    for _ in range(200):
        loss, scales = 0.0, np.exp(cuts)
        score, diagonal, beside = np.zeros(size), np.full(size, 1e-12), np.zeros(size)
        for i in range(len(odds)):
            if w[i] > 0:
                k = level[i]
                under, over = scales[k] / odds[i], odds[i] / scales[k + 1]
                below, above = under / (1 + under), over / (1 + over)
                loss += w[i] * np.log((1 + under) * (1 + over))
                score[k] -= w[i] * below
                score[k + 1] += w[i] * above
                diagonal[k] += w[i] * below * (1 - below)
                diagonal[k + 1] += w[i] * above * (1 - above)
                residual[i] = w[i] * (below - above)
                curvature[i] = w[i] * (below * (1 - below) + above * (1 - above))
        for k in range(1, size - 2):
            push = 1 / np.expm1(cuts[k + 1] - cuts[k])
            loss += mass[k] * np.log1p(push) if cuts[k + 1] > cuts[k] else np.inf
            score[k] -= mass[k] * push
            score[k + 1] += mass[k] * push
            beside[k] = mass[k] * push * (1 + push)
            diagonal[k] += beside[k]
            diagonal[k + 1] += beside[k]
        if loss <= least * (1 + 1e-12):
            least = loss
            if _newton_step(score, diagonal, beside, step) < 1e-16 * (1 + loss):
                break
            for k in range(size):
                cuts[k] += step[k]
        else:
            for k in range(size):
                step[k] /= 2
                cuts[k] -= step[k]
    return least


@kernel
def _newton_step(score: FloatArray, diagonal: FloatArray, beside: FloatArray, step: FloatArray) -> float:
    """Solve for the inner thresholds, whose Hessian has `diagonal` and -`beside`. Returns score' step."""
    last, decrement = len(score) - 2, 0.0
    for k in range(2, last + 1):
        ratio = beside[k - 1] / diagonal[k - 1]
        diagonal[k] -= ratio * beside[k - 1]
        score[k] += ratio * score[k - 1]
    for k in range(last, 0, -1):
        step[k] = (score[k] + beside[k] * step[k + 1]) / diagonal[k]
        decrement += score[k] ** 2 / diagonal[k]
    return decrement
