"""From posterior chances to findings: single units, and small sets of which at least one matters."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from knockbench.arrays import BoolArray, FloatArray, IntArray

NEWTON = "Newton, Noueiry, Sarkar and Ahlquist (2004), Biostatistics"
LARGEST_SET = 10  # a larger one tells a reader little
_SURE = 1e-3  # a chain of a few hundred sweeps cannot show a smaller doubt
# The knockoffs' count is too low by 1.1 to 1.6 times in simulations: the search leaves some out, their
# products go uncounted, and a short mean of odds is usually too low.
MARGIN = 1.4
CLASS_MARGIN = 2.8  # for unordered classes, where each knockoff has an effect to search for in each class
_OWN_POWER = 4  # at a target of 0.1 this asks for 2 to 1, so that twins which share an effect form a set
_TAIL = 30  # knockoffs; their tail's index is then known to a fifth
_ALIKE = 0.5  # the least correlation of a set's first member with each other one
_MEMBER = 0.02  # the least that a member adds to its set's chance


def least_fdr(
    chance: FloatArray, trust: FloatArray, copy_odds: FloatArray, margin: float = MARGIN
) -> FloatArray:
    """The smallest target at which each unit is selected; 1 if there is none.

    The lists are those of the units with the highest chances. A unit adds to a list's expected false
    discoveries in two ways: by 1 - chance if it is listed (Newton et al. 2004), and by how often its
    knockoffs have odds that would list them. `trust` weighs the second against the first.

    Such a rule alone would pad sure findings with hopeless ones. So at the target q a unit also needs a
    chance of its own of (1 - q)^4, or down to (1 - q)^8 as its knockoffs are trusted.

    Parameters
    ----------
    chance, trust : arrays of shape (units,), from 0 to 1
    copy_odds : array of shape (copies, units)
        The posterior odds that each knockoff would have in its original's place.
    margin : float
        The factor on the knockoffs' count.
    """
    order = np.argsort(-chance, kind="stable")
    ranked, doubted = chance[order], 1 - trust[order]
    odds = ranked / np.maximum(1 - ranked, _SURE)
    false = np.cumsum(doubted * (1 - ranked)) + margin * _exceedances(copy_odds, trust, odds)
    last_tied = np.searchsorted(-ranked, -ranked, side="right") - 1
    of_list = (false / np.arange(1, len(order) + 1))[last_tied]
    own = 1 - ranked ** (1 / (_OWN_POWER * (2 - doubted)))
    least = np.empty(len(order))
    least[order] = np.minimum.accumulate(np.maximum(of_list, np.maximum.accumulate(own))[::-1])[::-1]
    return least.clip(0, 1)


def _exceedances(copy_odds: FloatArray, weight: FloatArray, bars: FloatArray) -> FloatArray:
    """The weighted number of units whose knockoff has odds of at least each bar, averaged over the copies.

    Far out so few knockoffs pass that the count would change with the seed. There it follows a Pareto tail,
    fitted to the highest odds by Hill's estimator.
    """
    odds, weights = copy_odds.ravel(), np.tile(weight, len(copy_odds)) / max(len(copy_odds), 1)
    order = np.flatnonzero((odds > 0) & (weights > 0))
    order = order[np.argsort(-odds[order])]
    odds, weights = odds[order], weights[order]
    totals = np.append(0, np.cumsum(weights))
    counted = totals[np.searchsorted(-odds, -bars, side="right")]
    tail = min(_TAIL, len(odds) // 2)
    if tail < 4:
        return counted
    index = totals[tail] / max(weights[:tail] @ np.log(odds[:tail] / odds[tail]), 1e-9)
    return np.where(bars > odds[tail], totals[tail] * np.maximum(bars / odds[tail], 1) ** -index, counted)


def find_sets(
    draws: sparse.csc_array,
    free: BoolArray,
    plural: BoolArray,
    scores_of: Callable[[IntArray], FloatArray],
    fdr: float,
) -> list[IntArray]:
    """Disjoint sets of the `free` units, each with a chance of at least 1 - `fdr` that a member matters.

    Adding such sets to a list keeps its posterior FDR within `fdr`.

    Parameters
    ----------
    draws : (draws, units)
        The chance that each unit matters, given each posterior draw.
    free, plural : masks of shape (units,)
        Which may be used, and which stand for several columns and so can be a set on their own.
    scores_of : function
        Gives the standardised values (any, n) of some units, by which they are alike.
    """
    chance = draws.mean(axis=0)
    pool = np.flatnonzero(free & (chance >= _MEMBER))
    pool = pool[np.argsort(-chance[pool], kind="stable")]
    absent, left = 1 - draws[:, pool].toarray(), np.ones(len(pool), bool)
    scores = scores_of(pool)
    sets: list[IntArray] = []
    for first in np.flatnonzero(chance[pool] >= (1 - fdr) / LARGEST_SET):
        if not left[first]:
            continue
        others = np.flatnonzero(left & (np.abs(scores @ scores[first]) >= _ALIKE * scores.shape[1]))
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
