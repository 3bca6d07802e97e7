"""The shapes that an effect can have, as functions of a column's standardised value x and normal score z."""

from collections.abc import Callable

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.compiled import kernel

SHAPES = ("linear", "linear in rank", "square", "step", "upper hinge", "lower hinge", "bump", "wave")
SQUARE = SHAPES.index("square")
PRODUCT = len(SHAPES)  # the further kind of effect: one column's normal score times another's
# Effects of one family share their lean to one sign: rising shapes, U-shaped ones, the wave, and products.
FAMILY = np.array([0, 0, 1, 0, 0, 0, 1, 2, 3])
Sum = Callable[[FloatArray, FloatArray, FloatArray], FloatArray]  # `products` or `squares`


@kernel
def _shapes(x: np.float32, z: np.float32) -> tuple[np.float32, ...]:
    zero, one, two = np.float32(0), np.float32(1), np.float32(2)
    size = z if z > zero else -z
    upper = z if z > zero else zero
    inner = one if z > one else (-one if z < -one else z)
    step = one if z + z > one else (-one if z + z < -one else z + z)
    outer = two if z > two else (-two if z < -two else z)
    bump = size if size < one else one
    wave = step + inner - outer * np.float32(1.25)
    return x, z, z * z, step, upper, z - upper, bump, wave


@kernel
def evaluate(
    raw: FloatArray, score: FloatArray, column: IntArray, kind: IntArray, partner: IntArray
) -> FloatArray:
    """The values (effects, n) of effects, each a shape of a column or its product with a partner."""
    values = np.empty((len(column), raw.shape[1]), np.float32)
    for place in range(len(column)):
        x, z, out = raw[column[place]], score[column[place]], values[place]
        if kind[place] == PRODUCT:
            other = score[partner[place]]
            for i in range(len(out)):
                out[i] = z[i] * other[i]
            continue
        # Weights of 0 and 1 pick the shape, since an index would keep the loop scalar.
        w = np.zeros(PRODUCT, np.float32)
        w[kind[place]] = 1
        w0, w1, w2, w3, w4, w5, w6, w7 = w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]
        for i in range(len(out)):
            f = _shapes(x[i], z[i])
            out[i] = (
                w0 * f[0] + w1 * f[1] + w2 * f[2] + w3 * f[3] + w4 * f[4] + w5 * f[5] + w6 * f[6] + w7 * f[7]
            )
    return values


@kernel
def products(raw: FloatArray, score: FloatArray, vector: FloatArray) -> FloatArray:
    """Each shape of each column times a vector, as (columns, shapes). No shape is stored."""
    out = np.empty((len(raw), PRODUCT), np.float32)
    for j in range(len(raw)):
        x, z = raw[j], score[j]
        s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = np.float32(0)
        for i in range(len(vector)):
            f, u = _shapes(x[i], z[i]), vector[i]
            s0, s1, s2, s3 = s0 + f[0] * u, s1 + f[1] * u, s2 + f[2] * u, s3 + f[3] * u
            s4, s5, s6, s7 = s4 + f[4] * u, s5 + f[5] * u, s6 + f[6] * u, s7 + f[7] * u
        for shape, total in enumerate((s0, s1, s2, s3, s4, s5, s6, s7)):
            out[j, shape] = total
    return out


@kernel
def squares(raw: FloatArray, score: FloatArray, weight: FloatArray) -> FloatArray:
    """The weighted sum of squares of each shape of each column, as (columns, shapes)."""
    out = np.empty((len(raw), PRODUCT), np.float32)
    for j in range(len(raw)):
        x, z = raw[j], score[j]
        s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = np.float32(0)
        for i in range(len(weight)):
            f, u = _shapes(x[i], z[i]), weight[i]
            s0, s1, s2, s3 = s0 + f[0] ** 2 * u, s1 + f[1] ** 2 * u, s2 + f[2] ** 2 * u, s3 + f[3] ** 2 * u
            s4, s5, s6, s7 = s4 + f[4] ** 2 * u, s5 + f[5] ** 2 * u, s6 + f[6] ** 2 * u, s7 + f[7] ** 2 * u
        for shape, total in enumerate((s0, s1, s2, s3, s4, s5, s6, s7)):
            out[j, shape] = total
    return out
