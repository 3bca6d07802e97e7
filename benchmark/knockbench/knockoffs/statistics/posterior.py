"""Importance as a posterior probability, given that only one of a variable's copies can have an effect.

This is the masked likelihood ratio of Spector and Fithian, for a sparse additive model.
"""

from dataclasses import dataclass

import numpy as np

from knockbench.arrays import FloatArray, Rng
from knockbench.checks import check_count
from knockbench.contract.protocols import Importances, Statistic
from knockbench.data.coded import Coded
from knockbench.data.design import Design
from knockbench.data.outcomes import Outcome
from knockbench.errors import NotApplicable
from knockbench.models.additive.columns import Columns
from knockbench.models.additive.model import TAKES, AdditiveModel
from knockbench.models.additive.settings import Settings
from knockbench.models.additive.threads import one_thread

_LEAST_CHANCE = 0.5  # asked of a variable whose copies are all but identical


@dataclass(frozen=True)
class EffectPosterior(Statistic):
    """The chance that a column has an effect of any shape, alone or in a product with another.

    Parameters
    ----------
    chains, sweeps : int
        Independent runs of the sampler, and the sweeps that each keeps.
    """

    chains: int = 2
    sweeps: int = 150

    takes = TAKES - {"treatment"}
    description = "the posterior evidence for an effect in a Bayesian sparse additive model"
    references = ("Spector and Fithian (2022), Asymptotically optimal knockoff statistics",)
    posterior = pairs_copies = True

    def __post_init__(self) -> None:
        check_count("chains", self.chains)
        check_count("sweeps", self.sweeps, least=5)

    def prepare(self, design: Design, copies: int, rng: Rng) -> Importances:
        columns = Columns.of(
            Coded.of(design.X), design.categorical, np.arange(design.X.shape[1] // (copies + 1))
        )
        with one_thread():
            model = AdditiveModel(columns, design, Settings(chains=self.chains, sweeps=self.sweeps), rng)
        least = _least_chance(columns)

        def importances(y: Outcome, rng: Rng) -> FloatArray:
            with one_thread():
                chances = model.fit(y, rng).inclusion.reshape(copies + 1, -1)
            return (chances * (chances.sum(axis=0) >= least)).ravel()

        return importances


@dataclass(frozen=True)
class InteractionPosterior(EffectPosterior):
    """The chance that a column changes the effect of a treatment, in a model with main effects too.

    Parameters
    ----------
    chains, sweeps : int
        As in `EffectPosterior`.
    """

    takes = TAKES
    description = (
        "the posterior evidence for an interaction with the treatment in a Bayesian sparse additive model"
    )
    limits = "For variables that are only prognostic, that control is approximate."

    def prepare(self, design: Design, copies: int, rng: Rng) -> Importances:
        if design.treatment is None:
            raise NotApplicable("needs a treatment")
        return super().prepare(design, copies, rng)


def _least_chance(columns: Columns) -> FloatArray:
    """The chance, summed over its copies, below which a variable gets no importance.

    Copies are alike where other variables nearly determine the original. A slight fault in the sampler then
    lets the original of a signal's near twin beat its knockoffs every time, on next to no evidence. This
    treats all copies alike, so the filter's guarantee stands.
    """
    first, second = np.unique(columns.slot, return_index=True)[1].reshape(columns.blocks, -1)[[0, -1]]
    alike = np.vecdot(columns.score(first), columns.score(second)) / columns.code.shape[1]
    return _LEAST_CHANCE * alike**4 if columns.blocks > 1 else np.zeros(columns.units)
