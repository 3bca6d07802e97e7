"""The paper's two statistics: risk reduction in boosting (RRB) and the difference in R-squared (DRS)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, Rng
from knockbench.checks import check_choice, check_count
from knockbench.contract.protocols import Importances, Statistic
from knockbench.data.columns import expand_categories, standardise
from knockbench.data.design import ANY_LOSS, Design
from knockbench.data.folds import folds_of
from knockbench.data.outcomes import Outcome
from knockbench.errors import InputError
from knockbench.knockoffs.statistics.classes import over_classes
from knockbench.models.boosting.fit import LEARNERS, boost
from knockbench.models.boosting.learners import Learners
from knockbench.models.boosting.splines import learner_bases
from knockbench.models.estimators import seeded
from knockbench.models.lasso.fit import baseline

_BATCH_CELLS = 10_000  # of the refits that run together, so that their arrays stay in the processor's cache


@dataclass(frozen=True)
class RiskReduction(Statistic):
    """The drop in risk per row, summed over the boosting steps that chose a column: mboost's `varimp`.

    Parameters
    ----------
    steps : int
        The most boosting steps.
    folds : int or None
        Of the cross-validation that picks the stopping step. None takes every step.
    learner : {"spline", "linear", "tree"}
        P-splines with 4 degrees of freedom, straight lines or stumps.
    """

    steps: int = 100
    folds: int | None = 5
    learner: str = "spline"

    takes = ANY_LOSS
    description = "the reduction of risk in component-wise boosting"
    references = ("Shen et al. (2019), Cancers",)

    def __post_init__(self) -> None:
        check_count("steps", self.steps)
        check_choice("learner", self.learner, LEARNERS)
        if self.folds is not None:
            check_count("folds", self.folds, 2)

    def prepare(self, design: Design, copies: int, rng: Rng) -> Importances:
        """Build the learners of the columns. The fit on all rows comes first, then the folds."""
        n, p = design.X.shape
        weights = np.ones((1, n))
        if self.folds is not None:
            weights = np.vstack([weights, folds_of(design, self.folds, rng)])
        learners = Learners.build(learner_bases(design.X, self.learner, design.categorical), weights)
        held_out = 1 - weights[1:]

        def importances(y: Outcome, rng: Rng) -> FloatArray:
            chosen, risk, tested = [], [], []
            for step in boost(learners, y, baseline(y, weights, design.fixed), self.steps):
                chosen.append(step.chosen[0])
                risk.append(step.loss[0])
                if self.folds is not None:
                    tested.append(y.derivatives(step.eta[1:], held_out).loss.sum())
            stop = int(np.nanargmin(tested)) if tested else self.steps
            drops = -np.diff(risk[: stop + 1]) * (2 if y.is_quadratic else 1)
            return np.bincount(np.array(chosen)[1 : stop + 1], drops, minlength=p) / n

        return over_classes(importances)


@dataclass(frozen=True)
class RSquaredDifference(Statistic):
    """|R2 - R2 without the column|, from out-of-fold predictions, with the same folds for every column.

    With boosting and an outcome that is not continuous, the change in held-out deviance per row takes the
    place of that in R2.

    Parameters
    ----------
    steps, learner
        Of the boosting, as in `RiskReduction`.
    folds : int
    regressor : scikit-learn regressor, optional
        Takes the place of boosting. For survival it fits the martingale residuals.
    """

    steps: int = 100
    folds: int = 5
    learner: str = "spline"
    regressor: Any = None

    takes = ANY_LOSS
    description = "the loss of cross-validated fit when a variable is left out"
    references = ("Shen et al. (2019), Cancers",)

    def __post_init__(self) -> None:
        check_count("steps", self.steps)
        check_count("folds", self.folds, 2)
        check_choice("learner", self.learner, LEARNERS)
        if self.regressor is not None and not all(hasattr(self.regressor, m) for m in ("fit", "predict")):
            raise InputError(f"regressor must be a scikit-learn regressor, not {self.regressor!r}")

    def prepare(self, design: Design, copies: int, rng: Rng) -> Importances:
        """Draw the folds, and build the learners of the columns."""
        weights = folds_of(design, self.folds, rng)
        if self.regressor is not None:
            return over_classes(lambda y, rng: self._by_regressor(design, weights, y, rng))
        learners = Learners.build(learner_bases(design.X, self.learner, design.categorical), weights)
        return over_classes(lambda y, rng: self._by_boosting(learners, design.fixed, y))

    def _by_boosting(self, learners: Learners, adjust: FloatArray | None, y: Outcome) -> FloatArray:
        (p, n), held_out = learners.bases.cell.shape, 1 - learners.weights
        start = baseline(y, learners.weights, adjust)
        used = np.zeros((self.folds, p + 1), bool)  # the last place takes the start's -1
        for step in boost(learners, y, start, self.steps):
            used[np.arange(self.folds), step.chosen] = True
        full = y.derivatives(step.eta, held_out).loss
        # Leaving a column out changes only the folds that chose it.
        pairs, change = np.argwhere(used[:, :p]), np.zeros(p)
        for batch in np.array_split(pairs, min(1 + len(pairs) * n // _BATCH_CELLS, len(pairs))):
            sets, barred = batch.T.copy()
            for step in boost(learners, y, start, self.steps, sets, barred):
                eta = step.eta
            np.add.at(change, barred, y.derivatives(eta, held_out[sets]).loss - full[sets])
        return np.abs(change) / (y.null_fit().loss if y.is_quadratic else n / 2)

    def _by_regressor(self, design: Design, weights: FloatArray, y: Outcome, rng: Rng) -> FloatArray:
        from sklearn.metrics import r2_score
        from sklearn.model_selection import PredefinedSplit, cross_val_predict

        Z, adjust = design.X, design.fixed
        features, source = expand_categories(Z, design.categorical)
        if adjust is not None:
            features, source = np.hstack([features, adjust]), np.append(source, np.full(adjust.shape[1], -1))
        features, folds = standardise(design.within(features)), PredefinedSplit(weights.argmin(axis=0))
        target = design.within(y.response())
        model = seeded(self.regressor, rng)

        def explained(kept: BoolArray) -> float:
            if not kept.any():
                return 0.0
            return r2_score(target, cross_val_predict(model, features[:, kept], target, cv=folds))

        full = explained(np.ones(len(source), bool))
        return np.abs([full - explained(source != j) for j in range(Z.shape[1])])
