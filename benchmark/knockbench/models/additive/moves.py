"""Gibbs moves on a quadratic approximation of the loss, which is exact for a Gaussian outcome."""

from typing import NamedTuple

import numpy as np

from knockbench.arrays import FloatArray, IntArray, Rng
from knockbench.compiled import kernel

SHAPES = ("linear", "linear in rank", "square", "step", "upper hinge", "lower hinge", "bump", "wave")
_COUNT = len(SHAPES)
BEND = 8.0  # a z-score t is tabulated at t / (1 + |t| / BEND), which lies within +-BEND


class Columns(NamedTuple):
    """The candidates, in blocks of p: columns j, p + j, 2p + j, ... are rivals for variable j."""

    raw: FloatArray  # (columns, n) float32: standardised values
    score: FloatArray  # (columns, n) float32: normal scores
    modifier: FloatArray  # (n,): multiplies every effect; ones, or a centred treatment
    scale: FloatArray  # (columns, shapes): 1 / the norm of the shape after adjustment; 0 if none is left


class Effects(NamedTuple):
    """The state of a chain, for each of p variables."""

    choice: IntArray  # rival * shapes + shape, or -1 for no effect
    component: IntArray  # of the prior on effect sizes
    coefficient: FloatArray


class Prior(NamedTuple):
    """A mixture of normals for an effect's expected z-score, with weights that depend on its shape."""

    log_odds: float  # of an effect through one given rival
    weight: FloatArray  # (shapes, components)
    mean: FloatArray  # (components,)
    variance: FloatArray  # (components,)
    table: FloatArray  # (shapes, grid): the log Bayes factor less t^2 / 2, shape's weight included


class Working(NamedTuple):
    """The quadratic approximation. The adjustment's coefficients follow each move at their optimum."""

    eta: FloatArray  # (n,)
    residual: FloatArray  # (n,): minus the gradient
    weight: FloatArray  # (n,)
    adjust: FloatArray  # (a, n)
    regress: FloatArray  # (a, n): takes a vector to its weighted ridge coefficients on `adjust`
    adjustment: FloatArray  # (a,)


@kernel
def _shapes(x: np.float32, z: np.float32) -> tuple[np.float32, ...]:
    zero, one, two = np.float32(0), np.float32(1), np.float32(2)
    size = z if z > zero else -z
    upper = z if z > zero else zero
    inner = one if z > one else (-one if z < -one else z)
    step = one if z + z > one else (-one if z + z < -one else z + z)
    outer = two if z > two else (-two if z < -two else z)
    return (
        x,
        z,
        z * z,
        step,
        upper,
        z - upper,
        size if size < one else one,
        step + inner - outer - outer * np.float32(0.25),
    )


@kernel
def _fill(x: FloatArray, z: FloatArray, shape: int | np.int64, out: FloatArray) -> None:
    """One shape of one column. Weights of 0 and 1 pick it, since an index would keep the loop scalar."""
    w = np.zeros(_COUNT, np.float32)
    w[shape] = 1
    w0, w1, w2, w3, w4, w5, w6, w7 = w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]
    for i in range(len(out)):
        f = _shapes(x[i], z[i])
        out[i] = w0 * f[0] + w1 * f[1] + w2 * f[2] + w3 * f[3] + w4 * f[4] + w5 * f[5] + w6 * f[6] + w7 * f[7]


@kernel
def expand(raw: FloatArray, score: FloatArray) -> FloatArray:
    """Every shape of every column, (columns, shapes, n)."""
    values = np.empty((len(raw), _COUNT, raw.shape[1]), np.float32)
    for j in range(len(raw)):
        for shape in range(_COUNT):
            _fill(raw[j], score[j], shape, values[j, shape])
    return values


@kernel
def variances(columns: Columns, which: IntArray, weight: FloatArray) -> FloatArray:
    """The variance (which, shapes) of some columns' modified shapes, under row weights that sum to 1."""
    first, second = np.empty(len(weight), np.float32), np.empty(len(weight), np.float32)
    for i in range(len(weight)):
        first[i], second[i] = weight[i] * columns.modifier[i], weight[i] * columns.modifier[i] ** 2
    out = np.empty((len(which), _COUNT))
    for place, j in enumerate(which):
        x, z = columns.raw[j], columns.score[j]
        s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = np.float32(0)
        for i in range(len(second)):
            f, u = _shapes(x[i], z[i]), second[i]
            s0, s1, s2, s3 = s0 + f[0] ** 2 * u, s1 + f[1] ** 2 * u, s2 + f[2] ** 2 * u, s3 + f[3] ** 2 * u
            s4, s5, s6, s7 = s4 + f[4] ** 2 * u, s5 + f[5] ** 2 * u, s6 + f[6] ** 2 * u, s7 + f[7] ** 2 * u
        squares, means = (s0, s1, s2, s3, s4, s5, s6, s7), _products(x, z, first)
        for shape in range(_COUNT):
            out[place, shape] = max(squares[shape] - means[shape] ** 2, 1e-4 * squares[shape] + 1e-12)
    return out


@kernel
def _products(x: FloatArray, z: FloatArray, vector: FloatArray) -> tuple[np.float32, ...]:
    """Each shape of one column times a vector."""
    s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = np.float32(0)
    for i in range(len(vector)):
        f, u = _shapes(x[i], z[i]), vector[i]
        s0, s1, s2, s3 = s0 + f[0] * u, s1 + f[1] * u, s2 + f[2] * u, s3 + f[3] * u
        s4, s5, s6, s7 = s4 + f[4] * u, s5 + f[5] * u, s6 + f[6] * u, s7 + f[7] * u
    return s0, s1, s2, s3, s4, s5, s6, s7


@kernel
def _evidence(
    columns: Columns, j: int, p: int, pull: FloatArray, table: FloatArray, out: FloatArray
) -> float:
    """Log of variable j's summed Bayes factors. `out` gets each choice's share of the sum."""
    largest, last = -np.inf, table.shape[1] - 1
    for rival in range(len(out) // _COUNT):
        sums = _products(columns.raw[rival * p + j], columns.score[rival * p + j], pull)
        for shape in range(_COUNT):
            scale = columns.scale[rival * p + j, shape]
            t = sums[shape] * scale
            at = (t / (BEND + abs(t)) + 1) * (last / 2)
            cell = min(max(int(at), 0), last - 1)
            low = table[shape, cell]
            value = t * t / 2 + low + (at - cell) * (table[shape, cell + 1] - low) if scale > 0 else -1e300
            out[rival * _COUNT + shape] = value
            largest = max(largest, value)
    total = 0.0
    for k in range(len(out)):
        out[k] = np.exp(np.float32(out[k] - largest))
        total += out[k]
    for k in range(len(out)):
        out[k] /= total
    return largest + np.log(total)


@kernel
def _pick(weights: FloatArray, rng: Rng) -> int:
    target = rng.random() * weights.sum()
    for k in range(len(weights)):
        target -= weights[k]
        if target < 0:
            return k
    return int(np.argmax(weights))


@kernel
def _set(
    columns: Columns,
    effects: Effects,
    prior: Prior,
    fit: Working,
    j: int,
    choice: int | np.int64,
    pull: FloatArray,
    rng: Rng,
) -> None:
    """Give variable j the effect `choice`, with a coefficient from its posterior; -1 removes its effect.

    `pull` is kept equal to the residual, scaled so that its products with the shapes give z-scores.
    """
    n, p = len(pull), len(effects.choice)
    which = choice if choice >= 0 else effects.choice[j]
    column = which // _COUNT * p + j
    values, shape, free = np.empty(n, np.float32), np.empty(n), np.empty(n)
    _fill(columns.raw[column], columns.score[column], which % _COUNT, values)
    for i in range(n):
        shape[i] = free[i] = values[i] * columns.modifier[i]
    absorbed = np.zeros(len(fit.adjust))
    for a in range(len(absorbed)):
        total = 0.0
        for i in range(n):
            total += fit.regress[a, i] * shape[i]
        absorbed[a] = total
        for i in range(n):
            free[i] -= total * fit.adjust[a, i]
    change = -effects.coefficient[j]
    if choice >= 0:
        slope, information = 0.0, 1e-300
        for i in range(n):
            slope += shape[i] * fit.residual[i]
            information += shape[i] * fit.weight[i] * free[i]
        t = slope / np.sqrt(abs(information))
        odds, best = np.empty(len(prior.mean)), -np.inf
        for k in range(len(odds)):
            spread = 1 + prior.variance[k]
            odds[k] = np.log(prior.weight[choice % _COUNT, k] / np.sqrt(spread)) - (
                t - prior.mean[k]
            ) ** 2 / (2 * spread)
            best = max(best, odds[k])
        for k in range(len(odds)):
            odds[k] = np.exp(odds[k] - best)
        k = effects.component[j] = _pick(odds, rng)
        trust = prior.variance[k] / (1 + prior.variance[k])
        size = prior.mean[k] + trust * (t - prior.mean[k]) + np.sqrt(trust) * rng.standard_normal()
        change = size / np.sqrt(abs(information))
    effects.choice[j] = choice
    effects.coefficient[j] += change
    for a in range(len(absorbed)):
        fit.adjustment[a] -= change * absorbed[a]
    for i in range(n):
        fit.eta[i] += change * free[i]
        fit.residual[i] -= change * fit.weight[i] * free[i]
    _refresh(columns, fit, pull)


@kernel
def _refresh(columns: Columns, fit: Working, pull: FloatArray) -> None:
    unit = np.sqrt(len(pull) / fit.weight.sum())
    for i in range(len(pull)):
        pull[i] = unit * fit.residual[i] * columns.modifier[i]


@kernel
def sweep(
    columns: Columns,
    effects: Effects,
    prior: Prior,
    fit: Working,
    visit: IntArray,
    relocate: IntArray,
    rng: Rng,
) -> FloatArray:
    """Redraw each visited variable's effect, and return the chances (visited, rivals) that were drawn from.

    Then one effect is redrawn among all idle variables of `relocate`. Without that move, an effect stays
    with whichever of two correlated variables took it first.
    """
    p = len(effects.choice)
    rivals = len(columns.raw) // p
    pull, shares = np.empty(len(fit.eta), np.float32), np.empty(rivals * _COUNT)
    chances = np.zeros((len(visit), rivals))
    _refresh(columns, fit, pull)
    for place, j in enumerate(visit):
        if effects.choice[j] >= 0:
            _set(columns, effects, prior, fit, j, np.int64(-1), pull, rng)
        chance = 1 / (1 + np.exp(-prior.log_odds - _evidence(columns, j, p, pull, prior.table, shares)))
        for k in range(len(shares)):
            chances[place, k // _COUNT] += chance * shares[k]
        if rng.random() < chance:
            _set(columns, effects, prior, fit, j, _pick(shares, rng), pull, rng)

    odds = np.empty(len(relocate))
    for place, j in enumerate(relocate):
        odds[place] = effects.choice[j] >= 0
    if odds.sum() > 0:
        _set(columns, effects, prior, fit, relocate[_pick(odds, rng)], np.int64(-1), pull, rng)
        best = -np.inf
        for place, j in enumerate(relocate):
            odds[place] = (
                _evidence(columns, j, p, pull, prior.table, shares) if effects.choice[j] < 0 else -np.inf
            )
            best = max(best, odds[place])
        for place in range(len(odds)):
            odds[place] = np.exp(odds[place] - best)
        j = relocate[_pick(odds, rng)]
        _evidence(columns, j, p, pull, prior.table, shares)
        _set(columns, effects, prior, fit, j, _pick(shares, rng), pull, rng)
    return chances
