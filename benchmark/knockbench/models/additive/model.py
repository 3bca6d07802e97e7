"""The additive model as a whole: its chains, and the scale on which they see the outcome."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import expit

from knockbench.arrays import FloatArray, IntArray, Rng
from knockbench.data.design import Design
from knockbench.data.outcomes import Outcome
from knockbench.data.valued import Binary
from knockbench.models.additive import omitted, scales
from knockbench.models.additive.columns import Columns
from knockbench.models.additive.posterior import Draws, frequency, standard_errors
from knockbench.models.additive.regression import Adjustment
from knockbench.models.additive.rounds import SHORT_ROUND, Chain, Rows
from knockbench.models.additive.settings import Settings
from knockbench.models.regression import explained_basis

TAKES = frozenset(
    {"categorical", "adjust", "strata", "subject", "treatment", "entry", "ordinal", "multiclass"}
)
CHAINS = (3, 12)  # the least and the most of "auto"
_WORST_ERROR = 6  # times the tolerance: the standard error of a unit on which the chains disagree
_CELLS = 600_000  # "auto" adds chains only while their number times the table's size is within this
_OMITTED = {
    "extremes": omitted.with_noisy_extremes,
    "varying": omitted.with_varying_effects,
    "factors": omitted.with_factor_curves,
}


@dataclass(frozen=True)
class Posterior:
    """A fit of the additive model."""

    chains: Sequence[Draws]
    draws: Draws  # all the chains, each counting alike
    active: sparse.csr_array  # (sweeps, slots): which have an effect in the tested role
    tested: IntArray  # the terms of that role
    scale: scales.Scale
    converged: bool  # whether the chains agree on every unit
    background: bool  # whether the model has a dense background
    factor_curves: bool  # whether it is adjusted for curves in the columns' common factors
    linearise: Callable[[], Adjustment]  # gives the working regression at the posterior mean

    @cached_property
    def inclusion(self) -> FloatArray:
        """Each slot's posterior probability of an effect in the tested role."""
        return frequency(self.active)


class AdditiveModel:
    """The outcome depends on a few units, by shapes of their columns and by products of two columns.

    With a treatment, a unit has two roles: it may act in all rows, and it may change the arms' difference.
    The second is then the one that is tested.
    """

    def __init__(self, columns: Columns, design: Design, settings: Settings, rng: Rng) -> None:
        """Do the work that needs no outcome. Of `design`, only what is known of the rows is read."""
        self.columns, self.settings = columns, settings
        self.rows = self.rows_without_arms = Rows.of(columns, design)
        if design.treatment is not None:
            self.rows = self._with_arms(design.treatment, rng)

    def fit(self, y: Outcome, rng: Rng) -> Posterior:
        """Run chains until the inclusion probabilities have a Monte Carlo error within the tolerance."""
        settings = self.settings
        fewest = most = CHAINS[0] if settings.chains == "auto" else int(settings.chains)
        if settings.chains == "auto":
            most = int(np.clip(_CELLS // self.columns.code.size, *CHAINS))
        streams = rng.spawn(most)

        scale = self._scale(y)

        def warmed(rows: Rows, rng: Rng, background: bool = False) -> Chain:
            chain = Chain(self.columns, rows, scale.outcome, settings, rng)
            if background:
                chain.add_background()
            chain.warm_up()
            return chain

        # The first chain settles the adjusters and the need for a background, for all of them.
        first = warmed(self.rows, streams[0])
        chains = [first.run()]
        applied = set()
        for rule, widened in _OMITTED.items():
            # With a treatment, no square or product in all rows is tested, so none can be a false finding.
            if settings.uses(rule) and not len(self.rows.contrasts) and (rows := widened(first, chains[0])):
                applied.add(rule)
                first = warmed(rows, streams[0])
                chains = [first.run()]
        if settings.uses("background") and first.needs_background(chains[0]):
            first.add_background()
            first.warm_up()
            chains = [first.run()]

        def further(rng: Rng) -> Draws:
            return warmed(first.rows, rng, first.has_background).run()

        chains += map(further, streams[1:fewest])
        while True:
            draws = Draws.pooled(chains, evenly=True)
            active = draws.active(self.columns, first.tested)
            errors = standard_errors(active, len(chains)) if len(chains) > 1 else standard_errors(active)
            converged = bool(errors.max() <= _WORST_ERROR * settings.tol)
            if (converged and errors.mean() <= settings.tol) or len(chains) == most:
                break
            chains += map(further, streams[len(chains) : len(chains) + fewest])
        return Posterior(
            chains,
            draws,
            active,
            first.tested,
            scale,
            converged,
            first.has_background,
            "factors" in applied,
            lambda: first.linearised(draws.predictor),
        )

    def _scale(self, y: Outcome) -> scales.Scale:
        """The scale on which the outcome is modelled."""
        # Another scale, like a link, would change what it means for an effect to differ between the arms.
        if not y.is_quadratic or len(self.rows.contrasts):
            return scales.Scale(y)
        scale = scales.choose(y, self.settings)
        if scale.outcome is y or self.rows.matched is None:
            return scale
        return scale._replace(outcome=scale.outcome.stratified(self.rows.matched.codes))

    def _with_arms(self, treatment: FloatArray, rng: Rng) -> Rows:
        """The rows with each arm's indicator less its propensity, which this model fits (Robinson 1988)."""
        arms = (treatment == np.unique(treatment)[1:, None]).astype(float)
        propensities = np.empty(arms.shape)
        for arm, propensity in zip(arms, propensities, strict=True):
            chain = Chain(self.columns, replace(self.rows, matched=None), Binary(arm), self.settings, rng)
            chain.warm_up()
            propensity[:] = expit(chain.advance(SHORT_ROUND).predictor[0])
        basis = explained_basis(len(treatment), np.vstack([self.rows.fixed[1:], arms, propensities]).T)
        return replace(self.rows, fixed=basis.T * np.sqrt(len(treatment)), contrasts=arms - propensities)
