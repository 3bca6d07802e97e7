"""The prior on effects. How many there are, and their shapes, sizes and signs, are learned from the data."""

import numpy as np

from knockbench.arrays import FloatArray, IntArray, Rng
from knockbench.models.additive.shapes import PRODUCT

KINDS = PRODUCT + 1

# A size is an effect's expected z-score, so one prior serves every sample size and outcome type. It is a
# mixture of normals whose means keep away from 0: an effect that no data could show is no effect.
_SIZES = np.array([2.0, 3.0, 4.5, 7.0, 11.0, 18.0, 32.0, 64.0, 200.0, 1000.0])
MEAN = np.concatenate([_SIZES, -_SIZES])
VARIANCE = np.tile(_SIZES * np.linspace(0.2, 0.45, len(_SIZES)), 2) ** 2

# Dirichlet weights, in units of effects seen. Sizes at the edge of detection get most, as only there does
# the prior matter.
_SIZE_COUNTS = np.array([0.5, 3.0, 1.0, 0.5, 0.2, 0.1, 0.1, 0.05, 0.05, 0.02])
_SHAPE_COUNTS = np.array([0.7, 0.3, 0.22, 0.02, 0.02, 0.02, 0.02, 0.02])
_SIGN_COUNT = 5.0
_FLOOR = 1e-3  # a draw with so little weight would often all but rule a shape or a size out
# Rising shapes, U-shaped ones, the wave and products: each family shares its lean to one sign.
_FAMILY = np.array([0, 0, 1, 0, 0, 0, 1, 2, 3])
_FAMILIES = np.eye(4)[_FAMILY]

FURTHER_SHAPE = 0.1  # the odds of a unit's further effect, over those of its first given that it has one
_PRODUCT_ONLY_COUNTS = (1.0, 2.0)  # members of products seen without a shape of their own, and with one
_PRODUCT_COUNTS = (0.1, 5.0)  # products seen, and pairs of active units seen without one
SPURIOUS_COUNTS = (0.25, 4.75)  # spurious and genuine units seen: the prior of the spurious share
SPURIOUS_START = 0.05  # its mean


def starting_odds() -> FloatArray:
    """Each kind's odds before any effect is seen."""
    return np.append(_SHAPE_COUNTS / _SHAPE_COUNTS.sum(), _PRODUCT_COUNTS[0] / _PRODUCT_COUNTS[1])


def draw_weights(kind: IntArray, component: IntArray, active_units: int, rng: Rng) -> FloatArray:
    """Each kind's odds times its mixture's weights, (kinds, components), given the present effects."""
    seen = np.bincount(kind * len(MEAN) + component, minlength=KINDS * len(MEAN)).reshape(KINDS, 2, -1)
    of_kind = seen.sum(axis=(1, 2))
    shape = rng.standard_gamma(_SHAPE_COUNTS + of_kind[:PRODUCT]) + _FLOOR
    product = (_PRODUCT_COUNTS[0] + of_kind[PRODUCT]) / (_PRODUCT_COUNTS[1] + active_units**2 / 2)
    size = rng.standard_gamma(_SIZE_COUNTS + seen.sum(axis=(0, 1))) + _FLOOR
    sign = rng.standard_gamma(_SIGN_COUNT + _FAMILIES.T @ seen.sum(axis=2))[_FAMILY]
    odds = np.append(shape / shape.sum(), product)[:, None] * sign / sign.sum(axis=1, keepdims=True)
    return (odds[:, :, None] * size / size.sum()).reshape(KINDS, -1)


def draw_product_only(without: int, with_shape: int, rng: Rng) -> float:
    """The odds that a member of a product has no shape of its own, given how many lack one and have one."""
    lacking, having = rng.standard_gamma(np.add(_PRODUCT_ONLY_COUNTS, [without, with_shape]))
    return float(np.clip(lacking / having, 0.02, 50))


def ways_to_act(product_odds: float, product_only: float, active_units: int) -> float:
    """The summed odds of all the ways in which a further unit can act, over those of a single shape."""
    return 1 + (1 + product_only) * np.expm1(min(product_odds * active_units, 5))


def draw_activity(active: IntArray, units: int, rows: int, rng: Rng) -> float:
    """The prior odds that a unit is active, given how many are in each block."""
    found = int(active.sum())
    # A model with nearly as many effects as rows fits anything, and a chain would not leave it.
    share = min(rng.beta(1 + found, 2 + units / 10 + units - found), rows / (4 * units))
    return max(share, 1e-12) / (1 - share)


def draw_spurious(active: IntArray, share: float, rng: Rng) -> float:
    """The share of spurious units, given the active ones by block and its present value.

    Those in any block but the first are spurious. Those in the first are by the odds that `share` gives.
    """
    hidden = rng.binomial(active[0], share / len(active) / block_chances(share, len(active))[0])
    spurious, genuine = SPURIOUS_COUNTS
    return max(rng.beta(spurious + active[1:].sum() + hidden, genuine + active[0] - hidden), 1e-6)


def block_chances(spurious: float, blocks: int) -> FloatArray:
    """The chance that an active unit is in each block. A genuine one is in the first."""
    chances = np.full(blocks, spurious / blocks)
    chances[0] += 1 - spurious
    return chances
