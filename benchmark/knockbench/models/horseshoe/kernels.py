"""The sampler's inner loops, for a log likelihood of -weight |residual|^2 / 2.

Raising coefficient j by one lowers the residual by `root[j]`. Random numbers are passed in.
"""

import math
from typing import Any

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.compiled import kernel


@kernel
def combine(root: FloatArray, block: IntArray, values: FloatArray) -> FloatArray:
    """`values @ root[block]`, without copying the rows."""
    total = np.zeros(root.shape[1])
    for place in range(len(block)):
        row, value = root[block[place]], values[place]
        for i in range(len(total)):
            total[i] += value * row[i]
    return total


@kernel
def laplace_tilt(square: Any) -> Any:
    """The log of the Laplace prior's density over the horseshoe's, up to a constant, at lambda^2 = `square`.

    A normal variable whose lambda^2 is exponential with mean 2 has a Laplace distribution.
    """
    return np.log(square) / 2 - square / 2 + np.log1p(square)


@kernel
def sweep(
    root: FloatArray,
    information: FloatArray,
    weight: float,
    residual: FloatArray,
    coef: FloatArray,
    local: FloatArray,
    tau: float,
    slab: float,
    laplace: bool,
    block: IntArray,
    uniform: FloatArray,
    normal: FloatArray,
) -> None:
    """For each coefficient of `block` in turn, update its local scale with it integrated out, then draw it.

    The scale's proposal mixes the prior with a half-Cauchy as wide as the coefficient's estimate, in about
    the posterior's proportions, so a coefficient moves between noise and signal in one step.
    """
    for place in range(len(block)):
        j = block[place]
        row, a = root[j], information[j] + 1e-300
        score = 0.0
        for i in range(len(residual)):
            score += row[i] * residual[i]
        score = weight * score + a * coef[j]
        z2 = score * score / a
        wide = math.sqrt(tau * tau + min(z2 / a, slab))
        # Roughly the posterior odds of a signal; 0.64 is 2 / pi. The cap keeps the prior in the proposal.
        odds = min(0.64 * tau * math.sqrt(a) * (math.exp(min(z2 / 2, 50.0)) - 1) / (1 + z2), 20.0)
        centre = wide if uniform[place, 0] * (1 + odds) < odds else tau
        proposal = centre * math.tan(math.pi / 2 * (1 - uniform[place, 1]))

        old, new = local[j] ** 2, proposal**2
        old_precision, new_precision = 1 / old + 1 / slab, 1 / new + 1 / slab
        old_kappa, new_kappa = old_precision / (old_precision + a), new_precision / (new_precision + a)
        old_excess = tau + odds * wide * (tau * tau + old) / (wide * wide + old)  # proposal over prior
        new_excess = tau + odds * wide * (tau * tau + new) / (wide * wide + new)
        tilt = laplace_tilt(new / tau**2) - laplace_tilt(old / tau**2) if laplace else 0.0
        evidence = math.sqrt(new_kappa / old_kappa) * math.exp(z2 * (old_kappa - new_kappa) / 2 + tilt)
        precision = a + old_precision
        if uniform[place, 2] * new_excess < evidence * old_excess:
            local[j], precision = proposal, a + new_precision

        drawn = score / precision + normal[place] / math.sqrt(precision)
        change, coef[j] = drawn - coef[j], drawn
        for i in range(len(residual)):
            residual[i] -= change * row[i]


@kernel
def swap(
    root: FloatArray,
    information: FloatArray,
    weight: float,
    residual: FloatArray,
    coef: FloatArray,
    local: FloatArray,
    twins: IntArray,
    exponential: FloatArray,
) -> None:
    """For each (j, k, sign) of `twins`, offer to exchange two coefficients along with their local scales.

    The prior is the same either way, so the likelihood alone decides.
    """
    for place in range(len(twins)):
        j, k, sign = twins[place, 0], twins[place, 1], twins[place, 2]
        if max(local[j], local[k]) ** 2 * information[j] < 1:
            continue
        change, gain = sign * coef[k] - coef[j], 0.0
        for i in range(len(residual)):
            drop = change * (root[j, i] - sign * root[k, i])
            gain += drop * (residual[i] - drop / 2)
        if -weight * gain < exponential[place]:
            for i in range(len(residual)):
                residual[i] -= change * (root[j, i] - sign * root[k, i])
            coef[j], coef[k] = sign * coef[k], sign * coef[j]
            local[j], local[k] = local[k], local[j]


@kernel
def global_factor(
    local: FloatArray,
    sharpness: FloatArray,
    small: BoolArray,
    tau: float,
    global_scale: float,
    slab: float,
    laplace: bool,
    size: float,
    slope: float,
    curvature: float,
    steps: FloatArray,
    exponential: FloatArray,
) -> float:
    """Random-walk Metropolis for a factor f on tau, the `small` local scales and their coefficients.

    Those coefficients have the sum of squares `size`, and change the log likelihood by
    slope (f - 1) - curvature (f - 1)^2 / 2. A scale s was marked small with chance 1 / (1 + sharpness s^2).
    """
    factor, current = 1.0, -math.inf
    for step in range(-1, len(steps)):
        f = factor * math.exp(steps[step]) if step >= 0 else 1.0
        density = slope * (f - 1) - curvature * (f - 1) ** 2 / 2 - size * f * f / slab / 2
        density -= math.log(f * tau / global_scale + global_scale / (f * tau))
        product = 1.0  # gathered, to take few logarithms
        for j in range(len(local)):
            if small[j]:
                square = (f * local[j]) ** 2
                product *= math.sqrt(1 + square / slab) / (1 + sharpness[j] * square)
            else:
                product *= f * tau * local[j] / ((f * tau) ** 2 + local[j] ** 2)
                if laplace:
                    density += laplace_tilt((local[j] / (f * tau)) ** 2)
            if not 1e-100 < product < 1e100:
                density, product = density + math.log(product), 1.0
        density += math.log(product)
        if step < 0 or current - density < exponential[step]:
            factor, current = f, density
    return factor
