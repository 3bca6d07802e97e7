"""Importance as a posterior probability, given that only one of a variable's copies can have an effect.

This is the masked likelihood ratio of Spector and Fithian, for a sparse additive model.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from knockbench.arrays import FloatArray, Rng
from knockbench.checks import check_count
from knockbench.contract.protocols import Importances, Statistic
from knockbench.data.columns import expand_categories
from knockbench.data.design import Design
from knockbench.data.outcomes import Outcome
from knockbench.errors import NotApplicable
from knockbench.models.additive.model import AdditiveModel
from knockbench.models.regression import explained_basis


@dataclass(frozen=True)
class _Posterior(Statistic):
    chains: int = 4
    sweeps: int = 150

    references = ("Spector and Fithian (2022), Asymptotically optimal knockoff statistics",)
    posterior = pairs_copies = True

    def __post_init__(self) -> None:
        check_count("chains", self.chains)
        check_count("sweeps", self.sweeps, least=5)

    def _last_term(
        self, design: Design, copies: int, adjust: FloatArray | None, modifiers: Sequence[FloatArray]
    ) -> Importances:
        expanded, source = expand_categories(design.X, design.categorical)
        blocks = np.split(np.bincount(source), copies + 1)
        # Copies of a category can compete level by level only if they have the same levels.
        rivals = copies + 1 if all(np.array_equal(block, blocks[0]) for block in blocks) else 1
        model = AdditiveModel(expanded, rivals, explained_basis(len(expanded), adjust), modifiers)

        def importances(y: Outcome, rng: Rng) -> FloatArray:
            chances = model.inclusion(y, self.chains, self.sweeps, rng)[-1]
            return np.bincount(source, chances).astype(float)

        return importances


class EffectPosterior(_Posterior):
    """The chance that a column has an effect of any shape.

    Parameters
    ----------
    chains, sweeps : int
        Independent runs of the Gibbs sampler, and the sweeps in each.
    """

    takes = frozenset({"categorical", "adjust"})
    description = "the posterior evidence for an effect in a Bayesian sparse additive model"

    def prepare(self, design: Design, copies: int, rng: Rng) -> Importances:
        return self._last_term(design, copies, design.adjust, [np.ones(len(design.X))])


class InteractionPosterior(_Posterior):
    """The chance that a column changes the effect of a treatment, in a model with main effects too.

    Parameters
    ----------
    chains, sweeps : int
        Independent runs of the Gibbs sampler, and the sweeps in each.
    """

    takes = frozenset({"categorical", "adjust", "treatment"})
    description = (
        "the posterior evidence for an interaction with the treatment in a Bayesian sparse additive model"
    )
    limits = "For variables that are only prognostic, that control is approximate."

    def prepare(self, design: Design, copies: int, rng: Rng) -> Importances:
        treatment, adjust = design.treatment, design.adjust
        if treatment is None:
            raise NotApplicable("needs a treatment")
        given = treatment[:, None] if adjust is None else np.column_stack([adjust, treatment])
        return self._last_term(design, copies, given, [np.ones(len(treatment)), treatment - treatment.mean()])
