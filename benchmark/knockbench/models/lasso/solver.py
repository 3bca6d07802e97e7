"""A stack of lasso fits, one for each set of training rows, that follow a falling penalty together."""

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.data.outcomes import HessianRoot, Outcome
from knockbench.data.valued import Continuous
from knockbench.models.lasso.products import column_products, predictor
from knockbench.models.lasso.steps import gram_gradient, newton_step, optimality
from knockbench.models.lasso.training import Training

MOST_STEPS = 300  # at one penalty; a handful is usual, so only a fit that diverges gets this far
SLOW = 0.4  # a step that leaves more than this share of the violation calls for a fresh Hessian


class Solver:
    """The state of the fits. `solve` moves them to a penalty, from wherever they are.

    The loss is evaluated from the rows, on a working set of columns that grows by the strong rule
    (Tibshirani et al. 2012) and is checked against all columns at every penalty.

    Attributes
    ----------
    working : (m,) the columns that may be non-zero
    coef, gradient : (fits, m) their coefficients, and minus the gradient of the mean loss
    loss : (fits,) the mean loss on each fit's training rows
    """

    coef: FloatArray
    gradient: FloatArray
    spread: FloatArray
    drift: FloatArray
    gram: FloatArray

    def __init__(self, training: Training, y: Outcome, mixing: float) -> None:
        self.training, self.y, self.mixing = training, y, mixing
        self.counts = training.weights.sum(axis=1)
        self.offset = y.offset(training.weights)[:, None]
        fits, n = training.weights.shape
        self.working = np.empty(0, np.intp)
        self.coef, self.gradient, self.spread, self.drift = (np.empty((fits, 0)) for _ in range(4))
        self.factor, self.active = np.empty((fits, 0, 0)), np.empty((fits, 0), np.intp)
        self.size = np.zeros(fits, np.intp)
        self.gram = np.empty((0, 0, 0))
        self.root = HessianRoot(np.arange(n), np.zeros((fits, n)), np.zeros((fits, n)))
        self._start()
        # No penalised column passes so large a penalty, so this fits the free ones alone.
        self._converge(1e30, 0.0, 1e-6 * float(y.null_fit().residual.std()))
        self.scores = self._scores()
        self.largest = self.penalty = float(self.scores.max()) / mixing

    def solve(self, penalty: float, tolerance: float) -> bool:
        """Move to `penalty`, until no gradient is off by more than `tolerance`. False if that fails."""
        l1, l2 = penalty * self.mixing, penalty * (1 - self.mixing)
        # The strong rule, floored so that a long stride does not admit every column.
        bar = max(2 * l1 - self.penalty * self.mixing, 0.9 * l1)
        self.penalty = penalty
        self._admit(self._outside(bar))
        origin = self.gradient
        while self._converge(l1, l2, tolerance):
            self.scores = self._scores()
            if not len(self._outside(l1 + tolerance)):
                # The next penalty is likely to move the gradient as this one did.
                self.drift[:, : origin.shape[1]] = self.gradient[:, : origin.shape[1]] - origin
                return True
            self._admit(self._outside(bar))
        return False

    def held_out_loss(self) -> float:
        """The loss of all rows less that of the training rows, summed over the fits."""
        whole = self.y.derivatives(self.eta, np.ones(self.eta.shape)).loss
        return float(whole.sum() - self.loss @ self.counts)

    def coefficients(self) -> FloatArray:
        """The coefficients of all columns, with shape (fits, p)."""
        coef = np.zeros(self.training.spread.shape)
        coef[:, self.working] = self.coef
        coef[:, 0] += self.offset[:, 0]
        return coef

    def _start(self) -> None:
        spread = self.training.spread
        self.reach = np.divide(1, spread, out=np.zeros(spread.shape, np.float32), where=spread > 0)
        free = np.flatnonzero(spread[0] == 0)
        self._evaluate()
        self._admit(free if self.y.has_intercept else free[1:])
        self._refresh(self.size == 0)

    def _evaluate(self) -> None:
        self.eta = self.offset + predictor(self.coef, self.training.columns, self.working)
        loss, residual, _ = self.y.derivatives(self.eta, self.training.weights)
        self.loss = loss / self.counts
        self.residual = (residual / self.counts[:, None]).astype(np.float32)
        self.gradient = self._gradient(self.working).astype(float)

    def _gradient(self, which: IntArray) -> FloatArray:
        return column_products(self.residual, self.training.columns, which)

    def _scores(self) -> FloatArray:
        """For each column, the largest l1 penalty at which some fit would move it."""
        return (np.abs(self._gradient(np.arange(self.reach.shape[1]))) * self.reach).max(axis=0)

    def _outside(self, bar: float) -> IntArray:
        wanted = self.scores > bar
        wanted[self.working] = False
        return np.flatnonzero(wanted)

    def _admit(self, new: IntArray) -> None:
        if len(new):
            zeros = np.zeros((len(self.coef), len(new)))
            self.working = np.concatenate([self.working, new])
            self.gradient = np.concatenate([self.gradient, self._gradient(new)], axis=1)
            self.coef, self.drift = (np.concatenate([old, zeros], axis=1) for old in (self.coef, self.drift))
            self.spread = self.training.spread.take(self.working, axis=1)

    def _refresh(self, stale: BoolArray) -> None:
        """Take the Hessian of the `stale` fits at their present coefficients."""
        order, scale, share = self.y.hessian_root(self.eta[stale], self.training.weights[stale])
        self.root.order[:] = order
        self.root.scale[stale], self.root.share[stale] = scale / np.sqrt(self.counts[stale, None]), share
        self.size[stale] = 0

    def _converge(self, l1: float, l2: float, tolerance: float) -> bool:
        """Solve the problem on the working set."""
        exact = self.y.is_quadratic and l2 == 0  # the Hessian never changes
        before = self.coef
        last: FloatArray = np.full(len(before), np.inf)
        ceiling = last
        for _ in range(MOST_STEPS):
            worst, penalty = optimality(self.coef, self.gradient, self.spread, l1, l2)
            moving = worst > tolerance
            if not exact:
                objective = self.loss + penalty
                overshot = ~(objective <= ceiling)
                if overshot.any():  # keep a quarter of the step
                    self.coef[overshot] = (self.coef[overshot] + 3 * before[overshot]) / 4
                    self.size[overshot] = 0
                    last = np.where(overshot, 0, last)
                    self._evaluate()
                    continue
                stale = moving & (worst > SLOW * last)
                if stale.any():
                    self._refresh(stale)
                before, last, ceiling = self.coef.copy(), worst, objective + 1e-6 * (1 + np.abs(objective))
            if not moving.any():
                return True
            self._step(l1, l2, moving)
            self._evaluate()
        return False

    def _step(self, l1: float, l2: float, moving: BoolArray) -> None:
        held = int(self.size.max())
        if not self.size.all():
            held = max(held, int(((self.coef != 0) | (self.spread == 0)).sum(axis=1).max()))
        entrants = 10 + held // 4  # more at once would mostly leave again, each at the cost of a rotation
        grow = held + entrants - self.active.shape[1]
        if grow > 0:
            old, room = self.active.shape[1], 2 * (held + entrants)
            factor, active = np.empty((len(moving), room, room)), np.empty((len(moving), room), np.intp)
            factor[:, :old, :old], active[:, :old] = self.factor, self.active
            self.factor, self.active = factor, active
        problem = self.coef, self.gradient, self.drift, self.spread, l1, l2
        hessian = self.gram, self.training.columns, self.working, *self.root
        newton_step(*problem, moving, entrants, self.factor, self.active, self.size, *hessian)
        self.drift[:] = 0


class GramSolver(Solver):
    """The same fits for a continuous outcome, with the loss evaluated from Z'Z and Z'y, free of n."""

    y: Continuous

    def held_out_loss(self) -> float:
        assert self.training.whole_gram is not None
        products = np.tile(self.whole_products, (len(self.coef), 1))
        gradient = gram_gradient(self.training.whole_gram[None], products, self.coef)
        whole = -np.vecdot(products + gradient, self.coef) / 2
        return float(whole.sum() + self.squares - self.loss @ self.counts)

    def _start(self) -> None:
        columns, weights, gram = self.training.exact, self.training.weights, self.training.gram
        assert columns is not None and gram is not None
        values, self.offset = self.y.values, np.zeros_like(self.offset)
        self.gram, self.spread, self.working = gram, self.training.spread, np.arange(len(columns))
        self.products = (weights * values) @ columns.T / self.counts[:, None]
        # Folds leave each row out once, so the sums over all rows follow from theirs.
        self.whole_products = self.counts / weights[:, 0].sum() @ self.products
        self.squares = (len(weights) - weights[:, 0].sum()) * (values @ values) / 2
        self.coef, self.drift = np.zeros(self.spread.shape), np.zeros(self.spread.shape)
        self._evaluate()

    def _evaluate(self) -> None:
        self.gradient = gram_gradient(self.gram, self.products, self.coef)
        self.loss = -np.vecdot(self.products + self.gradient, self.coef) / 2  # less the constant y'y / 2n

    def _scores(self) -> FloatArray:
        return (np.abs(self.gradient) / np.where(self.spread > 0, self.spread, np.inf)).max(axis=0)

    def _refresh(self, stale: BoolArray) -> None:
        self.size[stale] = 0
