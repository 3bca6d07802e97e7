"""The default method: a posterior of the outcome, in which every variable must beat knockoffs of itself.

docs/consensus.md has the mathematics.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from knockbench.arrays import FloatArray, IntArray, Rng
from knockbench.checks import check_count
from knockbench.contract.protocols import Method, Selector, described
from knockbench.contract.results import Account, Selection
from knockbench.covariates.copula.model import FactorGraphSampler
from knockbench.data.design import Design
from knockbench.data.outcomes import Outcome
from knockbench.knockoffs.filter import match
from knockbench.knockoffs.tested import Tested, check_clusters, find_tested
from knockbench.methods.knockoff_account import CANDES
from knockbench.models.additive.columns import Columns
from knockbench.models.additive.model import TAKES, AdditiveModel, Rows
from knockbench.testing.posterior import NEWTON, find_sets, least_fdr


@dataclass(frozen=True)
class ConsensusMethod(Method):
    """Select by the posterior chance of a genuine effect, pooled over independent draws of knockoffs.

    Parameters
    ----------
    draws : int
        Chains, each with knockoffs of its own. `stability` is the share of them that select a variable.
    copies : int
        Knockoffs of each variable in each draw.
    sweeps : int
        That each chain keeps after its warm-up.
    clusters : float, "auto" or None
        Without given groups, select clusters of columns with this mean absolute correlation; "auto" is 0.7.
    """

    draws: int = 3
    copies: int = 3
    sweeps: int = 120
    clusters: float | str | None = None

    takes = TAKES | {"groups"}
    description = "consensus knockoffs"
    references = (CANDES, NEWTON)

    def __post_init__(self) -> None:
        check_count("draws", self.draws)
        check_count("copies", self.copies)
        check_count("sweeps", self.sweeps, least=5)
        check_clusters(self.clusters)

    def prepare(self, design: Design, fdr: float, rng: Rng) -> Selector:
        """Fit the model of the covariates. Knockoffs are drawn for each outcome, so as not to be stored."""
        sampler = FactorGraphSampler()
        tested = find_tested(design, self.clusters, sampler)
        design = tested.design
        originals = Columns.of(design.X, design.categorical, tested.unit)
        rows, fitted = Rows.of(design, originals, rng), sampler.fit(design, rng)
        matched = match(design.X, np.take_along_axis(design.X, fitted.resample(rng).T, axis=0))

        def chain(y: Outcome, rng: Rng) -> sparse.csr_array:
            columns = originals.with_copies([fitted.resample(rng) for _ in range(self.copies)])
            model = AdditiveModel(columns, rows, known=True)
            return genuine(model.sample(y, self.sweeps, rng).active, self.copies)

        def select(y: Outcome, fdr: float, rng: Rng) -> Selection:
            chains = [chain(y, own) for own in rng.spawn(self.draws)]
            return replace(report(chains, tested, originals, fdr), match=matched)

        return select

    def account(self, found: Selection, fdr: float) -> Account:
        return Account(
            procedure=[
                f"We selected variables at a target false discovery rate (FDR) of {fdr:g}, using "
                f"{described(self)}.",
                "A Bayesian sparse model of the outcome, with effects of several shapes and pairwise "
                "interactions, was fitted to the variables together with knockoffs, which are decoys drawn "
                "without the outcome from each variable's distribution given the others.",
                "A variable's evidence is its posterior probability of an effect, discounted by the share of "
                "effects that fell on knockoffs, and averaged over independent draws of them.",
                "We reported the longest list whose mean evidence met the target, and sets of correlated "
                "variables where the data could not tell which of them mattered.",
            ],
            guarantee="The FDR is controlled, on average over the prior, if the model of the outcome is "
            "right. The knockoffs guard against faults in that model; that protection has been measured in "
            "simulations on real covariates, and is not proved.",
            references=self.references,
            scores="A score is the variable's evidence: its chance of a genuine effect, from 0 to 1.",
            stability=f"Stability is the share of {self.draws} independent draws that select the variable.",
            nothing=f"No variable had enough evidence for a list with an FDR of {fdr:g}.",
        )


def genuine(active: sparse.csr_array, copies: int) -> sparse.csr_array:
    """The chance (sweeps, units) that each original's effect is genuine, from the slots that are active.

    A spurious effect is as likely to be on the original as on each knockoff. So for every `copies` effects
    on knockoffs, one of those on originals is expected to be spurious.
    """
    units = active.shape[1] // (copies + 1)
    own, on_knockoffs = active[:, :units], active[:, units:].sum(axis=1)
    spurious = on_knockoffs / copies / np.maximum(own.sum(axis=1), 1)
    return own.multiply(np.maximum(1 - spurious, 0)[:, None]).tocsr()


def report(chains: list[sparse.csr_array], tested: Tested, columns: Columns, fdr: float) -> Selection:
    """The findings among all of the design's columns, from each chain's draws (sweeps, units)."""
    units, draws = tested.units, sparse.vstack(chains, format="csc")
    chance: FloatArray = draws.mean(axis=0)
    least = least_fdr(chance)
    stability = np.mean([least_fdr(chain.mean(axis=0)) <= fdr for chain in chains], axis=0)
    sets: list[IntArray] = []
    if tested.labels is None:
        # Exact duplicates cannot be told apart, so they are only ever found as a set.
        alone = np.bincount(units.label[units.label >= 0]) == 1
        least = np.ones(len(chance))
        least[alone] = least_fdr(chance[alone])
        scores = columns.score[np.unique(columns.unit, return_index=True)[1]]
        sets = find_sets(draws, least > fdr, ~alone, scores, fdr)
    return Selection(
        np.flatnonzero(units.spread(least <= fdr)),
        units.spread(chance),
        sets=[np.flatnonzero(np.isin(units.label, members)) for members in sets],
        groups=tested.labels,
        least_fdr=np.where(units.label < 0, 1.0, units.spread(least)),
        stability=units.spread(stability),
    )
