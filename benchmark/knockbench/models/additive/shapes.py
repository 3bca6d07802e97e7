"""The shapes that an effect can have, as functions of a column's standardised value x and normal score z."""

from collections.abc import Callable

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.compiled import kernel, step

SHAPES = ("linear", "linear in rank", "square", "step", "upper hinge", "lower hinge", "bump", "wave")
SQUARE = SHAPES.index("square")
PRODUCT = len(SHAPES)  # the further kind of effect: one column's normal score times another's
# Effects of one family share their lean to one sign: rising shapes, U-shaped ones, the wave, and products.
FAMILY = np.array([0, 0, 1, 0, 0, 0, 1, 2, 3])
Sum = Callable[[FloatArray, FloatArray, FloatArray], FloatArray]  # `products` or `squares`


@step
def _shapes(x: np.float32, z: np.float32) -> tuple[np.float32, ...]:
    zero, one, two = np.float32(0), np.float32(1), np.float32(2)
    size = z if z > zero else -z
    upper = z if z > zero else zero
    inner = one if z > one else (-one if z < -one else z)
    ramp = one if z + z > one else (-one if z + z < -one else z + z)
    outer = two if z > two else (-two if z < -two else z)
    bump = size if size < one else one
    wave = ramp + inner - outer * np.float32(1.25)
    return x, z, z * z, ramp, upper, z - upper, bump, wave


def evaluate(
    raw: FloatArray, score: FloatArray, column: IntArray, kind: IntArray, partner: IntArray
) -> FloatArray:
    """The values (effects, n) of effects, each a shape of a column or its product with a partner."""
    values = np.empty((len(column), raw.shape[1]), np.float32)
    _evaluate(raw, score, column, np.eye(PRODUCT + 1, dtype=np.float32)[kind], partner, values)
    return values


@kernel
def _evaluate(
    raw: FloatArray, score: FloatArray, column: IntArray, kind: FloatArray, partner: IntArray, out: FloatArray
) -> None:
    """Indicators (effects, kinds) pick each `kind`, since an index would keep the loop from vectorising."""
    for k in range(len(column)):
        x, z, other, w, values = raw[column[k]], score[column[k]], score[partner[k]], kind[k], out[k]
        w0, w1, w2, w3, w4, w5, w6, w7, w8 = w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8]
        for i in range(len(values)):
            f0, f1, f2, f3, f4, f5, f6, f7 = _shapes(x[i], z[i])
            shape = w0 * f0 + w1 * f1 + w2 * f2 + w3 * f3 + w4 * f4 + w5 * f5 + w6 * f6 + w7 * f7
            values[i] = shape + w8 * z[i] * other[i]


def hinges(values: FloatArray, quantiles: tuple[float, ...]) -> FloatArray:
    """A linear spline's basis (knots + 1, n), with knots at these quantiles. Each hinge opens outward."""
    values, levels = (values - values.mean()) / (values.std() + 1e-12), np.array(quantiles)[:, None]
    knots = np.sort(values)[(levels * len(values)).astype(int)]
    return np.vstack([values, np.maximum(np.where(levels < 0.5, knots - values, values - knots), 0)])


def products(raw: FloatArray, score: FloatArray, vector: FloatArray) -> FloatArray:
    """Each shape of each column times a vector, as (columns, shapes). No shape is stored."""
    out = np.empty((len(raw), PRODUCT), np.float32)
    _products(raw, score, vector, out)
    return out


def squares(raw: FloatArray, score: FloatArray, weight: FloatArray) -> FloatArray:
    """The weighted sum of squares of each shape of each column, as (columns, shapes)."""
    out = np.empty((len(raw), PRODUCT), np.float32)
    _squares(raw, score, weight, out)
    return out


@kernel
def _products(raw: FloatArray, score: FloatArray, vector: FloatArray, out: FloatArray) -> None:
    for j in range(len(raw)):
        x, z, sums = raw[j], score[j], out[j]
        s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = np.float32(0)
        for i in range(len(vector)):
            (f0, f1, f2, f3, f4, f5, f6, f7), u = _shapes(x[i], z[i]), vector[i]
            s0, s1, s2, s3 = s0 + f0 * u, s1 + f1 * u, s2 + f2 * u, s3 + f3 * u
            s4, s5, s6, s7 = s4 + f4 * u, s5 + f5 * u, s6 + f6 * u, s7 + f7 * u
        sums[0], sums[1], sums[2], sums[3] = s0, s1, s2, s3
        sums[4], sums[5], sums[6], sums[7] = s4, s5, s6, s7


@kernel
def _squares(raw: FloatArray, score: FloatArray, weight: FloatArray, out: FloatArray) -> None:
    for j in range(len(raw)):
        x, z, sums = raw[j], score[j], out[j]
        s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = np.float32(0)
        for i in range(len(weight)):
            (f0, f1, f2, f3, f4, f5, f6, f7), u = _shapes(x[i], z[i]), weight[i]
            s0, s1, s2, s3 = s0 + f0 * f0 * u, s1 + f1 * f1 * u, s2 + f2 * f2 * u, s3 + f3 * f3 * u
            s4, s5, s6, s7 = s4 + f4 * f4 * u, s5 + f5 * f5 * u, s6 + f6 * f6 * u, s7 + f7 * f7 * u
        sums[0], sums[1], sums[2], sums[3] = s0, s1, s2, s3
        sums[4], sums[5], sums[6], sums[7] = s4, s5, s6, s7
