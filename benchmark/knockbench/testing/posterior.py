"""From posterior chances to findings: single units, and small sets of which at least one matters."""

import numpy as np
from scipy import sparse

from knockbench.arrays import BoolArray, FloatArray, IntArray

NEWTON = "Newton, Noueiry, Sarkar and Ahlquist (2004), Biostatistics"
LARGEST_SET = 10  # a larger one tells a reader little
_ALIKE = 0.5  # the least correlation of a set's first member with each other one
_MEMBER = 0.02  # the least that a member adds to its set's chance


def least_fdr(chance: FloatArray) -> FloatArray:
    """The smallest target at which each unit is selected, given its chance of mattering.

    A list's posterior FDR is its mean of 1 - chance (Newton et al. 2004). That rule alone would pad sure
    findings with hopeless ones, so at the target q a unit also needs a chance of its own of (1 - q) / 2.
    """
    doubt = np.sort(1 - chance)
    of_list = np.cumsum(doubt) / np.arange(1, len(doubt) + 1)
    last_tied = np.searchsorted(doubt, 1 - chance, side="right") - 1
    return np.maximum(of_list[last_tied], 1 - 2 * chance).clip(0, 1)


def find_sets(
    draws: sparse.csc_array, free: BoolArray, plural: BoolArray, scores: FloatArray, fdr: float
) -> list[IntArray]:
    """Disjoint sets of the `free` units, each with a chance of at least 1 - `fdr` that a member matters.

    Adding such sets to a list keeps its posterior FDR within `fdr`.

    Parameters
    ----------
    draws : (draws, units)
        The chance that each unit matters, given each posterior draw.
    free, plural : masks of shape (units,)
        Which may be used, and which stand for several columns and so can be a set on their own.
    scores : (units, n)
        Standardised values, by which units are alike.
    """
    chance = draws.mean(axis=0)
    pool = np.flatnonzero(free & (chance >= _MEMBER))
    pool = pool[np.argsort(-chance[pool], kind="stable")]
    absent, left = 1 - draws[:, pool].toarray(), np.ones(len(pool), bool)
    sets: list[IntArray] = []
    for first in np.flatnonzero(chance[pool] >= (1 - fdr) / LARGEST_SET):
        if not left[first]:
            continue
        others = np.flatnonzero(
            left & (np.abs(scores[pool] @ scores[pool[first]]) >= _ALIKE * scores.shape[1])
        )
        members, none, others = [first], absent[:, first], others[others != first]
        while len(others) and len(members) < LARGEST_SET and none.mean() > fdr:
            gains = none.mean() - none @ absent[:, others] / len(none)
            if gains.max() < _MEMBER:
                break
            members.append(others[gains.argmax()])
            none, others = none * absent[:, members[-1]], others[others != members[-1]]
        if (len(members) > 1 or plural[pool[first]]) and none.mean() <= fdr:
            sets.append(np.sort(pool[members]))
            left[members] = False
    return sets
