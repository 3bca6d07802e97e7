"""From posterior draws of which units matter to a `Selection` of all the columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from knockbench.arrays import FloatArray, IntArray
from knockbench.contract.results import Selection
from knockbench.knockoffs.tested import Tested
from knockbench.models.additive.columns import Columns
from knockbench.testing.posterior import MARGIN, find_sets, least_fdr


@dataclass(frozen=True)
class Evidence:
    """What one chain says of the units."""

    draws: sparse.csr_array  # (sweeps, units): the chance that each matters, given the model at that sweep
    copy_odds: FloatArray  # (copies, units): as `least_fdr` takes them
    margin: float = MARGIN  # likewise

    @cached_property
    def chance(self) -> FloatArray:
        return self.draws.mean(axis=0)


def pooled(chains: Sequence[Evidence], trust: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Each unit's chance, with every chain counting alike, and the smallest target that selects it."""
    chance = np.mean([chain.chance for chain in chains], axis=0)
    copy_odds = np.vstack([chain.copy_odds for chain in chains])
    return chance, least_fdr(chance, trust, copy_odds, chains[0].margin)


def posterior_findings(
    chains: Sequence[Evidence], trust: FloatArray, tested: Tested, columns: Columns, fdr: float
) -> Selection:
    """The single findings and the sets. `trust` (units,) is the weight of the knockoffs' count of errors."""
    units = tested.units
    chance, least = pooled(chains, trust)
    stability = np.mean([pooled([chain], trust)[1] <= fdr for chain in chains], axis=0)
    sets: list[IntArray] = []
    if tested.labels is None:
        # Exact duplicates cannot be told apart, so they are only ever found as a set.
        plural = np.bincount(units.label[units.label >= 0]) > 1
        if plural.any():
            alone = [replace(chain, draws=chain.draws.multiply(~plural).tocsr()) for chain in chains]
            least = pooled(alone, trust)[1]
        sweeps = max(chain.draws.shape[0] for chain in chains)
        evenly = [chain.draws[np.arange(sweeps) % chain.draws.shape[0]] for chain in chains]
        scores = columns.score[np.unique(columns.unit, return_index=True)[1]]
        sets = find_sets(sparse.vstack(evenly, format="csc"), least > fdr, plural, scores, fdr)
    return Selection(
        np.flatnonzero(units.spread(least <= fdr)),
        units.spread(chance),
        sets=[np.flatnonzero(np.isin(units.label, members)) for members in sets],
        groups=tested.labels,
        least_fdr=np.where(units.label < 0, 1.0, units.spread(least)),
        stability=units.spread(stability),
    )
