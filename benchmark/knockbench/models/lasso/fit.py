"""The lasso and the elastic net for every outcome type, with glmnet's objective and penalty grid.

The objective is the mean loss plus penalty * sum(mixing |b| + (1 - mixing) b^2 / 2), for the coefficients b
of standardised columns. As in glmnet, a continuous outcome is standardised for the fit, and penalties and
coefficients are given on its own scale.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.data.outcomes import Outcome
from knockbench.models.lasso.solver import MOST_STEPS, GramSolver, Solver
from knockbench.models.lasso.steps import first_entries
from knockbench.models.lasso.training import Training
from knockbench.models.regression import explained_basis

PENALTIES = 100  # on the grid, as in glmnet
MOST_GRAM_COLUMNS = 1000  # beyond this, the folds' Gram matrices cost more than they save
PATH_TOLERANCE = 2e-3  # of the penalty, for fits that are only cross-validated; far below a step of the grid
FIT_TOLERANCE = 2e-6  # of the largest penalty, for coefficients that are returned; near single precision
# Cross-validation stops 8 penalties after the least held-out loss, if the log likelihood has also fallen by
# 4. Smaller rises occur by chance, and the small penalties beyond take most of a path's time.
PATIENCE, RISE = 8, 4.0
STRIDE = 0.75  # the least ratio of successive penalties on the way to one; it affects only the speed
_UNSETTLED = "the lasso did not converge: the penalty may be too small"


@dataclass(frozen=True)
class CrossValidation:
    """The penalties tried, from the largest down, and the held-out loss of each, summed over rows."""

    penalties: FloatArray
    loss: FloatArray

    @property
    def best(self) -> float:
        """The penalty with the least loss."""
        return float(self.penalties[self.loss.argmin()])


class Lasso:
    """Lasso fits on one matrix, for any number of outcomes. Building it does all the work that needs none.

    Parameters
    ----------
    X : (n, p) array
    mixing : 1 for the lasso, less for the elastic net
    adjust : (n, a) array of unpenalised covariates
    training : (folds, n) array from `folds_of`, for `cross_validate`
    gram : whether a continuous outcome is fitted from X'X and X'y alone; by default, where that is faster
    """

    def __init__(
        self,
        X: FloatArray,
        mixing: float = 1.0,
        adjust: FloatArray | None = None,
        training: FloatArray | None = None,
        gram: bool | None = None,
    ) -> None:
        n, p = X.shape
        self.mixing, self.adjust, self.depth = mixing, adjust, 0.01 if n < p else 1e-4
        free = np.ascontiguousarray(explained_basis(n, adjust).T) * np.sqrt(n)
        self.free = len(free)
        self.whole = Training.on_all_rows(free, X, p <= min(n, MOST_GRAM_COLUMNS) if gram is None else gram)
        self.folds = None if training is None else self.whole.split(training)

    def largest_penalty(self, y: Outcome) -> float:
        """The smallest penalty that selects nothing."""
        solver, unit = self._solver(self.whole, y)
        return solver.largest * unit

    def penalties(self, y: Outcome) -> FloatArray:
        """glmnet's grid: from the largest useful penalty down to 0.01 of it, or 0.0001 if n >= p."""
        return self.largest_penalty(y) * np.geomspace(1, self.depth, PENALTIES)

    def permuted_penalties(self, y: Outcome, orders: IntArray) -> FloatArray:
        """The smallest penalty that selects nothing, with the null residuals in each of `orders` (any, n)."""
        everyone, free = self.whole.weights, self.whole.columns[: self.free]
        residual = y.derivatives(baseline(y, everyone, self.adjust), everyone).residual[0]
        unit = residual.std() or 1.0
        shuffled = (residual / unit).astype(np.float32)[orders]
        shuffled -= shuffled @ free.T @ free / len(y)
        largest = np.abs(shuffled @ self.whole.columns[self.free :].T).max(axis=1).astype(float)
        return largest * unit / (len(y) * self.mixing)

    def path(self, y: Outcome, penalties: FloatArray) -> Iterator[FloatArray]:
        """The coefficients of the standardised columns, with shape (p,), at each of falling `penalties`."""
        solver, unit = self._solver(self.whole, y)
        for penalty in penalties / unit:
            if penalty < solver.largest * (1 - FIT_TOLERANCE):
                self._settle(solver, penalty)
            yield solver.coefficients()[0, self.free :] * unit

    def entry_points(self, y: Outcome, shares: FloatArray, variable: IntArray) -> FloatArray:
        """The largest penalty at which each column is in the lasso, or 0, from the Gram matrix.

        The grid is falling `shares` of the largest useful penalty, from 1. It is followed only until each
        `variable`, a label for each column, has entered with one of its columns.
        """
        solver, unit = self._solver(self.whole, y)
        assert isinstance(solver, GramSolver)
        grid, labels = solver.largest * shares, np.pad(variable, (self.free, 0))
        problem = solver.gram, solver.products, solver.spread
        place, size, done = first_entries(*problem, grid, labels, FIT_TOLERANCE * solver.largest, MOST_STEPS)
        if not done:
            warnings.warn(_UNSETTLED, stacklevel=2)
        entered = place > 0
        at, size, entry = place[entered], size[entered], np.zeros(len(place))
        gap = grid[at - 1] - grid[at]
        entry[entered] = grid[at] + gap * size / (size + gap)  # within a step, the larger came in sooner
        return entry[self.free :] * unit

    def fit(self, y: Outcome, penalty: float) -> FloatArray:
        """The coefficients of the standardised columns at one penalty, with shape (p,)."""
        return next(self.path(y, np.array([penalty])))

    def cross_validate(self, y: Outcome, stop_early: bool = True) -> CrossValidation:
        """Follow the grid in all folds at once, by default only until the loss has clearly turned."""
        penalties, losses = self.penalties(y), []
        for solver, unit in self._follow(y, penalties):
            losses.append(solver.held_out_loss() * unit**2)
            if stop_early and _has_turned(losses, y):
                break
        return CrossValidation(penalties[: len(losses)], np.array(losses))

    def fold_path(self, y: Outcome) -> Iterator[FloatArray]:
        """The coefficients of the fit to each row of `training`, with shape (folds, p), down the grid."""
        for solver, unit in self._follow(y, self.penalties(y)):
            yield solver.coefficients()[:, self.free :] * unit

    def _follow(self, y: Outcome, penalties: FloatArray) -> Iterator[tuple[Solver, float]]:
        """The folds' fits at each penalty in turn, and the unit in which they measure the outcome."""
        assert self.folds is not None, "cross-validation needs the folds' training rows"
        solver, unit = self._solver(self.folds, y)
        for place, penalty in enumerate(penalties / unit):
            tolerance = max(PATH_TOLERANCE * penalty, FIT_TOLERANCE * solver.largest) * self.mixing
            if not solver.solve(penalty, tolerance) and place > 0:
                return  # a fold is fitted perfectly, far past any useful penalty
            yield solver, unit

    def _settle(self, solver: Solver, penalty: float) -> None:
        """Approach a penalty in strides short enough to keep the working set small, and converge there."""
        while (stride := STRIDE * solver.penalty) > max(penalty, 1e-4 * solver.largest):
            solver.solve(stride, 0.05 * stride * self.mixing)  # roughly, as it is only a start
        if not solver.solve(penalty, FIT_TOLERANCE * solver.largest * self.mixing):
            warnings.warn(_UNSETTLED, stacklevel=2)

    def _solver(self, training: Training, y: Outcome) -> tuple[Solver, float]:
        """The fits with nothing selected, and the unit in which they measure the outcome."""
        scaled, unit = y.standardised()
        from_gram = y.is_quadratic and y.matched is None and training.gram is not None
        return (GramSolver if from_gram else Solver)(training, scaled, self.mixing), unit


def baseline(y: Outcome, weights: FloatArray, adjust: FloatArray | None) -> FloatArray:
    """The linear predictor, with shape (fits, n), of the intercept and `adjust` on each fit's rows."""
    if adjust is None:
        return y.offset(weights)[:, None] + np.zeros(weights.shape)
    columns = np.ascontiguousarray(explained_basis(len(y), adjust).T) * np.sqrt(len(y))
    if y.is_quadratic and y.matched is None:
        return (
            np.stack([np.linalg.lstsq((columns * row).T, y.response() * row)[0] for row in weights]) @ columns
        )
    spread, (scaled, unit) = np.zeros((len(weights), len(columns))), y.standardised()
    return unit * Solver(Training(columns.astype(np.float32, order="C"), weights, spread), scaled, 1.0).eta


def _has_turned(losses: list[float], y: Outcome) -> bool:
    """Whether the held-out loss is well past its least value, both in penalties and in log likelihood."""
    least = min(losses)
    patience, rise = PATIENCE, RISE
    if y.is_quadratic:  # a sum of squares is measured against the noise variance
        rise *= 2 * least / (len(y) - y.absorbed)
    elif y.overdisperses:  # and one large count can put a long bump in the curve
        saturated = y.derivatives(np.log(np.maximum(y.response(), 1e-9)), np.ones(len(y))).loss
        patience, rise = 2 * PATIENCE, 2 * RISE * max(1, 2 * float(least - saturated) / (len(y) - y.absorbed))
    return len(losses) - losses.index(least) > patience and losses[-1] - least > rise
