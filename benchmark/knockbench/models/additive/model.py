"""The model as a whole: rounds that refit the working regression, renew the candidates and run the chain."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from knockbench.arrays import FloatArray, IntArray, Rng
from knockbench.data.design import Design
from knockbench.data.outcomes import Outcome
from knockbench.data.valued import Binary
from knockbench.models.additive import background, chain, prior, scales
from knockbench.models.additive.columns import Columns, Effects
from knockbench.models.additive.likelihood import Likelihood
from knockbench.models.additive.noise import spline_basis
from knockbench.models.additive.regression import Adjustment, Regression
from knockbench.models.additive.search import Present, Search
from knockbench.models.regression import explained_basis

TAKES = frozenset(
    {"categorical", "adjust", "strata", "subject", "treatment", "entry", "ordinal", "multiclass"}
)
WARM_ROUNDS = (2, 14)  # the least and the most; a link or a separable outcome takes many steps to settle
WARM_DRAWS = 4  # in each of them
LONGEST = 8  # times the least number of sweeps, for a chain that mixes slowly
_WORK = 12  # effects; a sweep of a larger model costs more, and so its chain may not run as long
_PRECISION = 0.03  # the Monte Carlo error of the likely units' chances, as a share of their sum
_BATCHES = 8  # whose means estimate that error
_SETTLED = 0.01  # a change in the predictor of so small a share of the noise's variance is none
_OFTEN = 0.2  # the share of sweeps from which an effect counts as part of the model
_LEAST_RIVAL = 0.4  # in the search, a copy's odds are at least this share of its original's, or few are seen


class Posterior(NamedTuple):
    """What a chain has found.

    A copy's odds are those that it would have in its original's place: its Bayes factor given the rest of
    the model, times an original's prior odds. They are 0 while its unit is active, and unless `known`.
    """

    active: sparse.csr_array  # (sweeps, blocks * units): which slots have an effect in the tested role
    copy_odds: FloatArray  # (blocks * units,)
    predictor: FloatArray  # (predictors, n): the mean

    def followed_by(self, later: "Posterior") -> "Posterior":
        """Both stretches of the chain together."""
        sweeps = self.active.shape[0], later.active.shape[0]
        return Posterior(
            sparse.vstack([self.active, later.active], format="csr"),
            np.average([self.copy_odds, later.copy_odds], axis=0, weights=sweeps),
            np.average([self.predictor, later.predictor], axis=0, weights=sweeps),
        )


@dataclass(frozen=True)
class Rows:
    """All that the model knows of the rows, apart from the columns and the outcome."""

    fixed: FloatArray  # (a, n): orthogonal, with mean square 1; the constant comes first
    background: Callable[[], FloatArray]  # gives the directions of a dense background, (any, n)
    contrasts: FloatArray  # (arms - 1, n): each arm's indicator less its chance, or none
    subject: IntArray | None

    @classmethod
    def of(cls, design: Design, columns: Columns, rng: Rng) -> "Rows":
        """With a treatment, this fits each row's chance of each arm, given the columns."""
        n = len(design.X)
        basis = explained_basis(n, design.fixed)
        directions = cache(partial(background.directions, columns, basis))
        rows = cls(basis.T * np.sqrt(n), directions, np.empty((0, n)), design.subject)
        if design.treatment is None:
            return rows
        arms = (design.treatment == np.unique(design.treatment)[1:, None]).astype(float)
        model = AdditiveModel(columns, rows, known=False)
        chances = np.array(
            [expit(model.sample(Binary(arm), 24, rng, longest=1).predictor[0]) for arm in arms]
        )
        basis = explained_basis(n, np.vstack([rows.fixed[1:], arms, chances]).T)
        return cls(basis.T * np.sqrt(n), directions, arms - chances, design.subject)


class AdditiveModel:
    """The outcome depends on a few units, each through one of its rival blocks of columns.

    With a treatment, a unit has two roles: it may act in all rows, and it may change the arms' difference.
    The second is then the one that is tested.

    Parameters
    ----------
    known
        Whether the first block holds the originals and the others mere copies, which only a spurious effect
        can be on. Otherwise the model treats all blocks alike.
    """

    def __init__(self, columns: Columns, rows: Rows, known: bool) -> None:
        self.columns, self.rows, self.known = columns, rows, known

    def sample(self, y: Outcome, sweeps: int, rng: Rng, longest: int | None = None) -> Posterior:
        """Run one chain of `sweeps` sweeps, or up to `longest` times that while its chances are noisy."""
        # Another scale, like a link, would change what it means for an effect to differ between the arms.
        rescalable = y.is_quadratic and not len(self.rows.contrasts)
        rounds = _Rounds(self, scales.tamed(y) if rescalable else y, rng)
        rounds.warm_up()
        if rescalable and rounds.likelihood.widens:  # its highest rows would otherwise fill the model
            rounds = _Rounds(self, scales.by_ranks(y), rng)
            rounds.warm_up()
        found = rounds.run(sweeps, longest or LONGEST)
        if background.is_called_for(found.active.mean(axis=0), rounds.layout.rows):
            rounds.add_background()
            rounds.warm_up()
            found = rounds.run(sweeps, longest or LONGEST)
        return found


class _Rounds:
    """One chain. Each round refits the working regression, renews the candidates and runs on."""

    def __init__(self, model: AdditiveModel, y: Outcome, rng: Rng) -> None:
        self.columns, self.rows, self.rng = model.columns, model.rows, rng
        self.mains, self.treated = y.predictors, len(model.rows.contrasts) > 0
        in_all_rows = np.eye(self.mains)[:, :, None] * np.ones(len(y))
        self.placement = np.concatenate([in_all_rows, *(in_all_rows * arm for arm in self.rows.contrasts)])
        # A link would change what it means for an effect to differ between the arms.
        self.likelihood = Likelihood(y, self.placement, self.rows.subject, linked=not self.treated)
        role = (np.arange(len(self.placement)) >= self.mains).astype(np.int64)
        self.layout = chain.Layout(role, model.known, round(self.likelihood.count.sum()))
        self.state = chain.State(spurious=prior.SPURIOUS_START if model.known else 1.0)
        # Known originals warm up alone: a copy that took an effect while the fit was rough could keep it.
        self.search = Search(self.columns.first_block() if model.known else self.columns, self.rows.fixed)
        self.predictors, self.fixed = self.likelihood.start[None], self.rows.fixed
        self.directions = np.empty((0, len(y)), np.float32)
        self.shrinkage, self.settled = 1.0, False

        log_odds = np.full((len(role), self.columns.blocks), -np.log(self.columns.units))
        nothing = np.arange(0)
        self.present = Present(
            Effects(nothing, nothing, nothing, nothing), np.zeros(0), log_odds, prior.starting_odds(), 1.0
        )

    def add_background(self) -> None:
        """From now on the model may have a dense background, in each predictor."""
        directions = self.rows.background()
        self.directions = np.tile(directions[: len(directions) // self.mains], (self.mains, 1))

    def warm_up(self) -> None:
        """Advance until the predictor has settled."""
        for count in range(1, WARM_ROUNDS[1] + 1):
            self.advance(WARM_DRAWS * chain.SWEEPS, rising=True)
            if count >= WARM_ROUNDS[0] and self.settled:
                break

    def run(self, sweeps: int, longest: int) -> Posterior:
        """Sample, with any copies, until the chances are precise."""
        if self.search.columns is not self.columns:
            self.search = Search(self.columns, self.rows.fixed)
            self.advance(2 * WARM_DRAWS * chain.SWEEPS, rising=True)
        found = self.advance(sweeps // 2).followed_by(self.advance(sweeps // 2))
        most = sweeps * longest * min(1, _WORK / max(len(self.state.active), 1))
        while (done := found.active.shape[0]) < most / 1.5 and _is_noisy(found.active):
            found = found.followed_by(self.advance(done))
        return found

    def advance(self, sweeps: int, rising: bool = False) -> Posterior:
        """One round. While the chain is `rising` to its level, the predictor leaves out its first draw."""
        working = self.likelihood.approximate(self.predictors)
        adjustment = Adjustment(self.fixed, self.mains, working)
        effects = self.search.candidates(self.present, adjustment)
        values = self.columns.values(effects)
        if len(self.directions):
            values = np.vstack([values, self.directions])
        terms = np.append(effects.term, np.arange(self.mains).repeat(len(self.directions) // self.mains))
        fit = Regression(values, terms, len(self.directions), adjustment)
        draws = max(sweeps // chain.SWEEPS, 2)
        run = chain.run(self.columns, effects, fit, self.layout, self.state, draws, self.rng)

        coefficients = run.coefficients[1:] if rising else run.coefficients[:: max(draws // 16, 1)]
        by_term, adjusted = fit.predictor(coefficients)
        earlier = self.predictors
        self.predictors = np.einsum("dtn,tkn->dkn", by_term, self.placement) + adjusted
        if self.treated:  # a misfit of what acts in all rows must not pass for a difference between the arms
            self.fixed = np.vstack([self.rows.fixed, *map(_bends, by_term[:, : self.mains].mean(axis=0))])
        weight = self.state.precision * working.loading[: self.mains].max(axis=1)
        # The weights keep on falling while a fit that separates the rows grows.
        self.settled = (
            _is_near(earlier, self.predictors, weight) and working.shrinkage > 0.95 * self.shrinkage
        )
        self.shrinkage = working.shrinkage
        self.present = self._present(effects, run)
        return Posterior(self._active(effects, run), run.copy_odds, self.predictors.mean(axis=0))

    def _present(self, effects: Effects, run: chain.Run) -> Present:
        """The model after a run. Its last effects come first, and the state is renumbered to match."""
        state, often = self.state, np.flatnonzero(run.seen.mean(axis=0) > _OFTEN)
        members = np.append(state.active, np.setdiff1d(often, state.active))
        state.active = np.arange(len(state.active))
        drawn = np.abs(run.coefficients[:, members])
        size = state.precision * drawn.sum(axis=0) / np.maximum(np.count_nonzero(drawn, axis=0), 1)
        log_odds = np.log(np.maximum(run.odds, _LEAST_RIVAL * run.odds[:, :1]))
        if self.layout.known:  # only the tested role has copies
            log_odds[:-1, 1:] = -np.inf
        return Present(
            effects.take(members), size, log_odds[self.layout.role], run.kind_odds, state.precision
        )

    def _active(self, effects: Effects, run: chain.Run) -> sparse.csr_array:
        role = self.layout.role
        sweep, effect = np.nonzero(run.seen & (role[effects.term] == role[-1]))
        slots = self.columns.slot[np.append(effects.column[effect], effects.partner[effect])]
        shape = len(run.seen), self.columns.blocks * self.columns.units
        return sparse.csr_array((np.ones(len(slots), bool), (np.tile(sweep, 2), slots)), shape)


def _is_noisy(active: sparse.csr_array) -> bool:
    """Whether the chances of the likely units are too uncertain for another seed to give the same list."""
    likely = active[:, active.mean(axis=0) > _OFTEN].toarray()
    batches = np.array([batch.mean(axis=0) for batch in np.array_split(likely, _BATCHES)])
    errors = batches.std(axis=0, ddof=1) / np.sqrt(_BATCHES)
    return bool(errors.sum() > _PRECISION * max(batches.mean(axis=0).sum(), 1))


def _is_near(earlier: FloatArray, later: FloatArray, weight: FloatArray) -> bool:
    """Whether the mean of the predictor's draws has moved by no more than their posterior spread."""
    moved = np.mean((weight * (later.mean(axis=0) - earlier.mean(axis=0))) ** 2)
    return bool(moved < _SETTLED + 1.5 * np.mean(weight**2 * later.var(axis=0, ddof=1)))


def _bends(predictor: FloatArray) -> FloatArray:
    """A predictor's square and cube (2, n), with no part that is linear in it; none if it has few values."""
    if len(np.unique(predictor)) < 10:
        return np.empty((0, len(predictor)))
    return np.linalg.qr(spline_basis(predictor)[0][:, :4])[0][:, 2:].T * np.sqrt(len(predictor))
