"""One chain, in rounds: each refits the working regression, renews the candidate effects and samples on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np
from scipy import sparse

from knockbench.arrays import FloatArray, IntArray, Rng
from knockbench.data.design import Design
from knockbench.data.outcomes import Outcome
from knockbench.data.strata import Strata
from knockbench.data.units import components
from knockbench.models.additive import background, gibbs
from knockbench.models.additive.columns import Columns, Effects
from knockbench.models.additive.likelihood import Likelihood
from knockbench.models.additive.posterior import LIKELY, Draws, standard_errors
from knockbench.models.additive.regression import Adjustment, Regression
from knockbench.models.additive.search import CurrentModel, Search
from knockbench.models.additive.settings import Settings
from knockbench.models.regression import explained_basis

SHORT_ROUND = 24  # sweeps
WARM_ROUNDS = (2, 14)  # the least and the most; a link or a separable outcome takes many steps to settle
# A chain that mixes slowly runs up to 8 times the least number of sweeps. In a model of over 12 effects that
# limit falls in proportion, as each sweep costs more.
LONGEST = (8, 12)


@dataclass(frozen=True)
class Rows:
    """All that the model knows of the rows, apart from the columns and the outcome."""

    fixed: FloatArray  # (a, n): orthogonal, with mean square 1; the constant comes first
    background: Callable[[], FloatArray]  # gives the directions of a dense background, (any, n)
    contrasts: FloatArray  # (arms - 1, n): each arm's indicator less its propensity, or none
    subject: IntArray | None
    matched: Strata | None  # strata that are conditioned on; larger ones have dummies in `fixed`
    extremity: FloatArray | None = None  # (n,): of each row's columns, if the noise's variance may follow it

    @classmethod
    def of(cls, columns: Columns, design: Design) -> "Rows":
        """The rows of a design, without its treatment."""
        n = len(design.X)
        basis = explained_basis(n, design.fixed)
        directions = cache(partial(background.directions, columns, basis))
        subject = design.subject
        if subject is not None and design.matched and np.array_equal(subject, design.matched.codes):
            subject = None  # conditioning has removed all that a subject's rows share
        return cls(basis.T * np.sqrt(n), directions, np.empty((0, n)), subject, design.matched)

    @property
    def absorbed(self) -> int:
        """The degrees of freedom that the matched strata take."""
        return 0 if self.matched is None else len(self.matched) - 1

    @cached_property
    def independent(self) -> int:
        """About how many independent rows there are."""
        n = self.fixed.shape[1]
        return min(n - self.absorbed, n if self.subject is None else int(self.subject.max()) + 1)

    @cached_property
    def clusters(self) -> IntArray:
        """A code (n,) that rows share if they have a subject or a matched set in common."""
        if self.matched is None:
            return np.arange(self.fixed.shape[1]) if self.subject is None else self.subject
        if self.subject is None:
            return self.matched.codes
        strata = len(self.matched)
        joined = components(strata + self.subject.max() + 1, self.matched.codes, strata + self.subject)
        return joined[self.matched.codes] if 2 * joined.max() > strata else self.subject

    def within(self, values: FloatArray) -> FloatArray:
        """Values (..., n), less their means in any matched strata."""
        return values if self.matched is None else self.matched.centred(values)


class Chain:
    """One Markov chain. Each round starts from its latest draws of the linear predictor."""

    def __init__(self, columns: Columns, rows: Rows, y: Outcome, settings: Settings, rng: Rng) -> None:
        self.columns, self.rows, self.settings, self.rng = columns, rows, settings, rng
        self.main_terms = y.predictors
        in_all_rows = np.eye(self.main_terms)[:, :, None] * np.ones(len(y))
        self.placement = np.concatenate([in_all_rows, *(in_all_rows * arm for arm in rows.contrasts)])
        self.likelihood = Likelihood(y, self.placement, rows.subject, rows.matched, rows.extremity, settings)
        role = (np.arange(len(self.placement)) >= self.main_terms).astype(np.int64)
        self.tested = np.flatnonzero(role == role[-1])
        self.layout = gibbs.Layout(
            role, max(round(self.likelihood.count.sum()) - rows.absorbed, 3), settings.prior
        )
        self.state, self.search = gibbs.State(), Search(columns, rows.fixed, settings.prior)
        self.predictors = self.likelihood.start[None]
        self.directions = np.empty((0, len(y)), np.float32)
        self.shrinkage, self.settled = 1.0, False

        log_odds, nothing = np.full(len(role), -np.log(columns.units)), np.arange(0)
        effects = Effects(nothing, nothing, nothing, nothing)
        self.current = CurrentModel(effects, np.zeros(0), log_odds, settings.prior.kind_odds(), 1.0)

    @property
    def has_background(self) -> bool:
        return len(self.directions) > 0

    def needs_background(self, draws: Draws) -> bool:
        """Whether these draws point to a dense signal."""
        inclusion = draws.active(self.columns, self.tested).mean(axis=0)
        return background.is_needed(inclusion, self.layout.rows)

    def add_background(self) -> None:
        """From now on the model may have a dense background, in each predictor."""
        directions = self.rows.background()
        self.directions = np.tile(directions[: len(directions) // self.main_terms], (self.main_terms, 1))

    def warm_up(self) -> None:
        """Advance until the predictor has settled."""
        for count in range(1, WARM_ROUNDS[1] + 1):
            self.advance(SHORT_ROUND, warming=True)
            if count >= WARM_ROUNDS[0] and self.settled:
                break

    def run(self) -> Draws:
        """Sample in stretches that double in length, until the chain's own error is within the tolerance."""
        sweeps, tol = self.settings.sweeps, self.settings.tol
        draws = Draws.pooled([self.advance(sweeps // 2), self.advance(sweeps // 2)])
        most = sweeps * LONGEST[0] * min(1, LONGEST[1] / max(len(self.state.active), 1))
        while 1.5 * draws.sweeps < most:
            if standard_errors(draws.active(self.columns, self.tested)).mean() <= tol:
                break
            draws = Draws.pooled([draws, self.advance(draws.sweeps)])
        return draws

    def linearised(self, mean: FloatArray) -> Adjustment:
        """The working regression at a predictor (predictors, n), with the spread of the latest draws."""
        draws = self.predictors - self.predictors.mean(axis=0) + mean
        return Adjustment(self.rows.fixed, self.main_terms, self.likelihood.approximate(draws))

    def null_fit(self) -> Adjustment:
        """The working regression at the fit of the adjusters alone, by Fisher scoring."""
        predictor: FloatArray = self.likelihood.start[None]
        for _ in range(8):
            working = self.likelihood.approximate(predictor)
            adjustment = Adjustment(self.rows.fixed, self.main_terms, working)
            predictor = adjustment.predictor(working.whiten(working.fitted + working.residual).reshape(1, -1))
        return adjustment

    def advance(self, sweeps: int, warming: bool = False) -> Draws:
        """One round. While the chain is `warming` up, the predictor leaves out the round's first draw."""
        working = self.likelihood.approximate(self.predictors)
        adjustment = Adjustment(self.rows.fixed, self.main_terms, working)
        effects = self.search.candidates(self.current, adjustment)
        values = self.columns.values(effects)
        if self.has_background:
            values = np.vstack([values, self.directions])
        terms = np.append(
            effects.term, np.arange(self.main_terms).repeat(len(self.directions) // self.main_terms)
        )
        fit = Regression(values, terms, len(self.directions), adjustment)
        run = gibbs.run(self.columns, effects, fit, self.layout, self.state, sweeps, self.rng)

        thinning = max(len(run.coefficients) // 16, 1)
        coefficients = run.coefficients[int(warming) :: thinning]
        by_term, adjusted = fit.predictor(coefficients)
        earlier = self.predictors
        self.predictors = np.einsum("dtn,tkn->dkn", by_term, self.placement) + adjusted
        weight = self.state.precision * working.loading[: self.main_terms].max(axis=1)
        # The weights keep on falling while a fit that separates the rows grows.
        self.settled = (
            _is_near(earlier, self.predictors, weight) and working.shrinkage > 0.95 * self.shrinkage
        )
        self.shrinkage = working.shrinkage
        self.current = self._current_model(effects, run)

        used = np.flatnonzero(run.seen.any(axis=0))
        return Draws(
            effects.take(used),
            sparse.csr_array(run.seen[:, used]),
            run.coefficients[:, used].mean(axis=0) * fit.scale[used],
            self.predictors.mean(axis=0),
            run.activity,
            run.weight,
        )

    def _current_model(self, effects: Effects, run: gibbs.Run) -> CurrentModel:
        """The model after a run. Its last effects come first, and the state is renumbered to match."""
        state, often = self.state, np.flatnonzero(run.seen.mean(axis=0) > LIKELY)
        members = np.append(state.active, np.setdiff1d(often, state.active))
        state.active = np.arange(len(state.active))
        drawn = np.abs(run.coefficients[:, members])
        size = state.precision * drawn.sum(axis=0) / np.maximum(np.count_nonzero(drawn, axis=0), 1)
        log_odds = np.log(run.odds)[self.layout.role]
        return CurrentModel(effects.take(members), size, log_odds, run.weight.sum(axis=1), state.precision)


def _is_near(earlier: FloatArray, later: FloatArray, weight: FloatArray) -> bool:
    """Whether the predictor's mean has moved within its posterior spread, or a tenth of the noise."""
    moved = np.mean((weight * (later.mean(axis=0) - earlier.mean(axis=0))) ** 2)
    return bool(moved < 0.1**2 + 1.5 * np.mean(weight**2 * later.var(axis=0, ddof=1)))
