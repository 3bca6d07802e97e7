"""The model as a whole: rounds that refit the working regression, renew the candidates and run the chain."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from knockbench.arrays import FloatArray, IntArray, Rng
from knockbench.data.design import Design
from knockbench.data.outcomes import Outcome
from knockbench.data.valued import Binary
from knockbench.errors import NotApplicable
from knockbench.models.additive import chain, prior
from knockbench.models.additive.columns import Columns, Effects
from knockbench.models.additive.likelihood import Likelihood
from knockbench.models.additive.noise import spline_basis
from knockbench.models.additive.regression import Adjustment, Regression
from knockbench.models.additive.search import Present, Search
from knockbench.models.regression import explained_basis

TAKES = frozenset(
    {"categorical", "adjust", "strata", "subject", "treatment", "entry", "ordinal", "multiclass"}
)
WARM_ROUNDS = (3, 14)  # the least and the most; a link or a separable outcome takes many steps to settle
WARM_DRAWS = 6  # in each of them
LONGEST = 16  # times the least number of sweeps, for a chain that mixes slowly
_PRECISION = 0.025  # the Monte Carlo error of the likely units' chances, as a share of their sum
_BATCHES = 8  # whose means estimate that error
_SETTLED = 0.01  # a change in the predictor of so small a share of the noise's variance is none
_OFTEN = 0.2  # the share of sweeps from which an effect counts as part of the model, for the search
_DIRECTIONS = 24  # of the background, at most; and one for every ten rows or units


class Posterior(NamedTuple):
    """Draws of which units are active, and the mean linear predictor."""

    active: sparse.csr_array  # (sweeps, blocks * units): in the tested role
    predictor: FloatArray  # (predictors, n)


@dataclass(frozen=True)
class Rows:
    """All that the model knows of the rows, apart from the columns and the outcome."""

    fixed: FloatArray  # (a, n): orthogonal, with mean square 1; the constant comes first
    background: FloatArray  # (directions, n): principal components, scaled by their share of the variance
    contrasts: FloatArray  # (arms - 1, n): each arm's indicator less its chance, or none
    subject: IntArray | None

    @classmethod
    def of(cls, design: Design, columns: Columns, rng: Rng) -> "Rows":
        """With a treatment, this fits each row's chance of each arm, given the columns."""
        n, given = len(design.X), design.fixed
        basis = explained_basis(n, given)
        rows = cls(basis.T * np.sqrt(n), _directions(columns, basis), np.empty((0, n)), design.subject)
        if design.treatment is None:
            return rows
        arms = (design.treatment == np.unique(design.treatment)[1:, None]).astype(float)
        model = AdditiveModel(columns, rows, known=False)
        chances = np.array([expit(model.sample(Binary(arm), 40, rng).predictor[0]) for arm in arms])
        basis = explained_basis(n, np.vstack([rows.fixed[1:], arms, chances]).T)
        return cls(basis.T * np.sqrt(n), rows.background, arms - chances, design.subject)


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
        explained = columns.score @ rows.fixed.T.astype(np.float32) / rows.fixed.shape[1]
        self.free = 1 - np.vecdot(explained, explained)

    def sample(self, y: Outcome, sweeps: int, rng: Rng) -> Posterior:
        """Run one chain, and keep `sweeps` sweeps after its warm-up, or more if its chances are noisy."""
        columns, rows, n, mains = self.columns, self.rows, len(y), y.predictors
        treated = len(rows.contrasts) > 0
        if treated and mains > 1:
            raise NotApplicable("cannot take a treatment together with a multiclass outcome")
        placement = np.eye(mains)[:, :, None] * np.ones(n)
        if treated:
            placement = np.concatenate([placement, rows.contrasts[:, None]])
        # A link would change what it means for an effect to differ between the arms.
        likelihood = Likelihood(y, placement, rows.subject, linked=not treated)
        role = (np.arange(len(placement)) >= mains).astype(np.int64)
        layout = chain.Layout(role, self.known, round(likelihood.count.sum()))
        state = chain.State(spurious=0.1 if self.known else 1.0)
        search, present = Search(columns, self.free), self._start(layout)
        background = np.tile(rows.background[: len(rows.background) // mains], (mains, 1))
        background_term = np.repeat(np.arange(mains), len(background) // mains)

        shrinkage = 1.0
        predictors, fixed = likelihood.start[None], rows.fixed
        kept: list[sparse.csr_array] = []
        warm, rounds, done = False, 0, 0
        while len(kept) < 2 or (done < LONGEST * sweeps and _is_noisy(kept)):
            working = likelihood.approximate(predictors)
            adjustment = Adjustment(fixed, mains, working)
            effects = search.candidates(present, adjustment)
            values = np.vstack([columns.values(effects), background])
            fit = Regression(values, np.append(effects.term, background_term), len(background), adjustment)
            draws = max(max(sweeps, done) // (2 * chain.SWEEPS), 2) if warm else WARM_DRAWS
            run = chain.run(columns, effects, fit, layout, state, draws, rng)
            if warm:
                kept.append(self._active(effects, run, layout))
                done += len(run.seen)
            by_term = fit.predictor(run.coefficients[0 if warm else 2 :][-16:])
            earlier, predictors = predictors, np.einsum("dtn,tkn->dkn", by_term, placement)
            if treated:  # a misfit of what acts in all rows must not pass for a difference between the arms
                fixed = np.vstack([rows.fixed, _bends(by_term[:, 0].mean(axis=0))])
            present = self._present(effects, run, state, layout)
            rounds += 1
            settled = _settled(earlier, predictors, state.precision * working.loading[:mains].max(axis=1))
            settled &= working.shrinkage > 0.95 * shrinkage  # a fit that separates the rows keeps on growing
            shrinkage = working.shrinkage
            warm = warm or rounds >= WARM_ROUNDS[1] or (rounds >= WARM_ROUNDS[0] and settled)
        return Posterior(sparse.vstack(kept, format="csr"), predictors.mean(axis=0))

    def _start(self, layout: chain.Layout) -> Present:
        nothing, blocks = np.arange(0), self.columns.blocks
        chances = prior.block_chances(0.1 if self.known else 1.0, blocks)
        odds = np.tile(chances / self.columns.units, (layout.role.max() + 1, 1))
        kinds = prior.starting_odds()
        return Present(Effects(*[nothing] * 4), np.zeros(0), self._log_odds(odds, layout), kinds, 1.0)

    def _present(self, effects: Effects, run: chain.Run, state: chain.State, layout: chain.Layout) -> Present:
        """The model after a run. Its last effects come first, and `state` is renumbered to match."""
        often = np.flatnonzero(run.seen.mean(axis=0) > _OFTEN)
        members = np.append(state.active, np.setdiff1d(often, state.active))
        state.active = np.arange(len(state.active))
        drawn = np.abs(run.coefficients[:, members])
        size = state.precision * drawn.sum(axis=0) / np.maximum(np.count_nonzero(drawn, axis=0), 1)
        return Present(
            effects.take(members), size, self._log_odds(run.odds, layout), run.kind_odds, state.precision
        )

    def _log_odds(self, odds: FloatArray, layout: chain.Layout) -> FloatArray:
        """For the search, by term and block. Copies must be able to enter however rare they have been."""
        log_odds = np.log(np.maximum(odds, 0.1 * odds[:, :1]))
        if self.known:
            log_odds[:-1, 1:] = -np.inf
        return log_odds[layout.role]

    def _active(self, effects: Effects, run: chain.Run, layout: chain.Layout) -> sparse.csr_array:
        """Which slots were active in the tested role after each sweep."""
        sweep, effect = np.nonzero(run.seen & (layout.role[effects.term] == layout.role[-1]))
        slots = self.columns.slot[np.append(effects.column[effect], effects.partner[effect])]
        shape = len(run.seen), self.columns.blocks * self.columns.units
        return sparse.csr_array((np.ones(len(slots), bool), (np.tile(sweep, 2), slots)), shape)


def _is_noisy(kept: list[sparse.csr_array]) -> bool:
    """Whether the chances of the likely units are too uncertain for another seed to give the same list."""
    active = sparse.vstack(kept, format="csr")
    likely = active[:, active.mean(axis=0) > _OFTEN].toarray()
    batches = np.array([batch.mean(axis=0) for batch in np.array_split(likely, _BATCHES)])
    errors = batches.std(axis=0, ddof=1) / np.sqrt(_BATCHES)
    return bool(errors.sum() > _PRECISION * max(batches.mean(axis=0).sum(), 1))


def _settled(earlier: FloatArray, later: FloatArray, weight: FloatArray) -> bool:
    """Whether the mean of the predictor's draws has moved by no more than their posterior spread."""
    moved = np.mean((weight * (later.mean(axis=0) - earlier.mean(axis=0))) ** 2)
    return bool(moved < _SETTLED + 1.5 * np.mean(weight**2 * later.var(axis=0, ddof=1)))


def _bends(predictor: FloatArray) -> FloatArray:
    """Smooth functions (terms, n) of a predictor, with no part that is linear in it."""
    return np.linalg.qr(spline_basis(predictor)[0][:, :4])[0][:, 2:].T * np.sqrt(len(predictor))


def _directions(columns: Columns, basis: FloatArray) -> FloatArray:
    """The background: if every column had a small normal effect, their sum would lie mostly along these.

    They are the leading principal components after adjustment, by subspace iteration from a fixed start.
    """
    score, n = columns.score, len(basis)
    count = min(_DIRECTIONS, n // 10, columns.units // 10)
    vectors = np.random.default_rng(0).standard_normal((n, 2 * count))
    for _ in range(3):
        vectors = np.linalg.qr(vectors - basis @ (basis.T @ vectors))[0]
        loadings = score @ vectors.astype(np.float32)
        earlier, vectors = vectors, (score.T @ loadings).astype(float)
    values, rotation = np.linalg.eigh((loadings.T @ loadings).astype(float))
    directions = earlier @ rotation * np.sqrt(values.clip(0) / len(score))
    return directions.T[::-1][:count].astype(np.float32)
