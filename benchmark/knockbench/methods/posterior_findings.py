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

    @cached_property
    def chance(self) -> FloatArray:
        return self.draws.mean(axis=0)


@dataclass(frozen=True)
class Rule:
    """How the knockoffs' count of errors weighs, as `least_fdr` takes it."""

    trust: FloatArray  # (units,)
    margin: float = MARGIN

    def pooled(self, chains: Sequence[Evidence]) -> tuple[FloatArray, FloatArray]:
        """Each unit's chance, with every chain counting alike, and the smallest target that selects it."""
        chance = np.mean([chain.chance for chain in chains], axis=0)
        copy_odds = np.vstack([chain.copy_odds for chain in chains])
        return chance, least_fdr(chance, self.trust, copy_odds, self.margin)


def posterior_findings(
    chains: Sequence[Evidence], rule: Rule, tested: Tested, columns: Columns, fdr: float
) -> Selection:
    """The single findings and the sets."""
    units = tested.units
    chance, least = rule.pooled(chains)
    stability = np.mean([rule.pooled([chain])[1] <= fdr for chain in chains], axis=0)
    sets: list[IntArray] = []
    if tested.labels is None:
        # Exact duplicates cannot be told apart, so they are only ever found as a set.
        plural = np.bincount(units.label[units.label >= 0]) > 1
        if plural.any():
            alone = [replace(chain, draws=chain.draws.multiply(~plural).tocsr()) for chain in chains]
            least = rule.pooled(alone)[1]
        sweeps = max(chain.draws.shape[0] for chain in chains)
        evenly = [chain.draws[np.arange(sweeps) % chain.draws.shape[0]] for chain in chains]
        first = np.unique(columns.unit, return_index=True)[1]
        draws = sparse.vstack(evenly, format="csc")
        sets = find_sets(draws, least > fdr, plural, lambda some: columns.score(first[some]), fdr)
    return Selection(
        np.flatnonzero(units.spread(least <= fdr)),
        units.spread(chance),
        sets=[np.flatnonzero(np.isin(units.label, members)) for members in sets],
        groups=tested.labels,
        least_fdr=np.where(units.label < 0, 1.0, units.spread(least)),
        stability=units.spread(stability),
    )
