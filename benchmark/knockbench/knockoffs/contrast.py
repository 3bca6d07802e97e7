"""From the importances of a variable's copies to its knockoff score W.

Importances have shape (copies + 1, variables), with each variable's rows in random order, so that a tie
favours nobody. Only the sign of W uses `original`, each variable's own row. All else is decided without
it, and for a null variable it is uniform whatever was decided: that is why the FDR is controlled.
"""

from typing import NamedTuple

import numpy as np

from knockbench.arrays import FloatArray, IntArray, Rng
from knockbench.testing.thresholds import within

_SIMULATIONS = 400  # enough to tell apart two rules whose expected discoveries differ by a few percent
_SIMULATED_VARIABLES = 600  # those whose copies differ most; the others are hardly ever selected


class Scores(NamedTuple):
    """Knockoff scores, and how many times likelier a null variable's is to be negative than positive."""

    w: FloatArray
    odds: float


def lead(importance: FloatArray, original: IntArray) -> Scores:
    """The best copy's lead over the mean of the rest, negative unless it is the original.

    With one knockoff, this is the original's importance less its knockoff's.
    """
    size = (importance.max(axis=0) - np.sort(importance, axis=0)[:-1]).mean(axis=0)
    return Scores(np.where(importance.argmax(axis=0) == original, size, -size) + 0.0, len(importance) - 1)


def posterior_lead(chance: FloatArray, original: IntArray, fdr: float, offset: int, rng: Rng) -> Scores:
    """Scores from each copy's posterior chance of having an effect.

    The original wins if it ranks among the first few copies, and loses if among the last few. One winning
    rank suits a few strong signals; several suit many weak ones, which some copy often outranks. The numbers
    of winning and losing ranks are those with the most true discoveries in simulations from the posterior.
    """
    blocks = len(chance)
    order = np.argsort(-chance, axis=0, kind="stable")
    ranked = np.take_along_axis(chance, order, axis=0) / np.maximum(chance.sum(axis=0), 1)
    belief = ranked + np.maximum(1 - ranked.sum(axis=0), 0) / blocks  # that the original has each rank

    promising = np.argsort(ranked[-1] - ranked[0])[:_SIMULATED_VARIABLES]
    drawn = rng.random((_SIMULATIONS, 1, len(promising)))
    places = (drawn > np.cumsum(belief[:-1, promising], axis=0)).sum(axis=1)
    real = (ranked / np.maximum(belief, 1e-300))[places, promising]

    def discoveries(split: tuple[int, int]) -> float:
        turn = np.argsort(-_size(belief[:, promising], *split))
        sign = _sign(places[:, turn], blocks, *split)
        passes = within(
            (sign > 0).cumsum(axis=1), (sign < 0).cumsum(axis=1), fdr, offset, split[1] / split[0]
        )
        return float(((real[:, turn] * (sign > 0)).cumsum(axis=1) * passes).max(axis=1).mean())

    splits = [(wins, losses) for wins in range(1, blocks // 2 + 1) for losses in {blocks - wins, blocks // 2}]
    wins, losses = max(sorted(splits, key=lambda split: split[0] / split[1]), key=discoveries)
    place = (order == original).argmax(axis=0)
    return Scores(_sign(place, blocks, wins, losses) * _size(belief, wins, losses) + 0.0, losses / wins)


def _sign(place: IntArray, blocks: int, wins: int, losses: int) -> IntArray:
    return (place < wins).astype(np.int8) - (place >= blocks - losses)


def _size(belief: FloatArray, wins: int, losses: int) -> FloatArray:
    """The log of how much likelier a winning place is to hold the original than a losing one."""
    return np.log((belief[:wins].mean(axis=0) + 1e-6) / (belief[-losses:].mean(axis=0) + 1e-6)).clip(0)
