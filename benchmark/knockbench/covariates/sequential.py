"""Model-free knockoffs, drawn one column at a time (Shen et al. 2019, Algorithm A.1)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, IntArray, Rng
from knockbench.checks import check_count
from knockbench.contract.protocols import CovariateModel, Draw, FittedCovariates
from knockbench.data.columns import expand_categories, standardise
from knockbench.data.design import Design
from knockbench.data.folds import folds_of
from knockbench.data.strata import Strata
from knockbench.errors import InputError, NotApplicable
from knockbench.models.estimators import seeded
from knockbench.models.regression import explained_basis
from knockbench.models.sparse_pls import predict_out_of_fold

COLUMN_LIMIT = 5000  # the time grows as n p^2
_FEW_VALUES = 3  # binary columns and genotypes
_SWEEPS = 10  # of exchanges within strata, for each doubling of the largest beyond a pair


@dataclass(frozen=True)
class SequentialSampler(CovariateModel):
    """Predict each column out of fold from the others and the knockoffs so far, and add permuted residuals.

    A categorical column, or one with at most three values, is instead drawn from a multinomial model on the
    predictions of its levels (after Kormaksson et al. 2021), so that its knockoff takes the same values.
    In matched strata, a knockoff rearranges each stratum's values, with chances that follow the predictions.
    The knockoffs are only as good as the regressions, and carry no exact guarantee.

    Parameters
    ----------
    regressor : scikit-learn regressor, optional
        It sees standardised columns. The default is sparse partial least squares.
    folds : int
    """

    regressor: Any = None
    folds: int = 5

    takes = frozenset({"categorical", "adjust", "strata"})
    description = "sequential out-of-fold regressions"
    references = ("Shen et al. (2019), Cancers",)

    def __post_init__(self) -> None:
        check_count("folds", self.folds, least=2)
        needed = ("fit", "predict", "get_params")
        if self.regressor is not None and not all(hasattr(self.regressor, name) for name in needed):
            raise InputError(f"regressor must be a scikit-learn regressor or null, not {self.regressor!r}")

    def fit(self, design: Design, rng: Rng) -> FittedCovariates:
        p = design.X.shape[1]
        if p > COLUMN_LIMIT:
            raise NotApplicable(
                f"fits one regression a column, and is limited to {COLUMN_LIMIT:,}, not {p:,}"
            )
        return _Regressions(design, self.regressor, self.folds)


@dataclass(frozen=True)
class _Regressions(FittedCovariates):
    """Each regression has the knockoffs so far among its predictors, so it is fitted during a draw."""

    design: Design
    regressor: Any
    folds: int

    def knockoffs(self, copies: int, rng: Rng) -> Draw:
        X, categorical, adjust = self.design.X, self.design.categorical, self.design.fixed
        n, p = X.shape
        coded = np.zeros(p, dtype=bool) if categorical is None else categorical
        basis = explained_basis(n, adjust)

        def as_predictors(columns: FloatArray, coded: BoolArray) -> FloatArray:
            terms = self.design.within(standardise(expand_categories(columns, coded)[0]))
            terms -= basis @ (basis.T @ terms)
            return standardise(np.where(terms.std(axis=0) > 1e-7, terms, 0)).T

        source = expand_categories(X, coded)[1]
        known = np.vstack([as_predictors(X, coded), n**0.5 * basis.T[1:]])

        def draw(rng: Rng) -> FloatArray:
            training = folds_of(self.design, self.folds, rng)
            knockoffs = np.empty((copies, n, p))
            predictors = np.vstack([known, np.zeros((copies * len(source), n))], dtype=np.float32)
            filled = len(known)
            for j, x in enumerate(X.T):
                allowed = np.ones(filled, dtype=bool)
                allowed[: len(source)] = source != j
                levels = np.unique(x)
                discrete = coded[j] or len(levels) <= _FEW_VALUES
                modelled = levels[1:] if len(levels) == 2 else levels
                targets = (x == modelled[:, None]).astype(float) if discrete else x[None]
                targets = self.design.within(targets.T).T
                free = targets - targets @ basis @ basis.T
                predictions = np.empty(free.shape)
                for row, target in enumerate(free):
                    spread = target.std() or 1.0
                    fit = self._predict(predictors[:filled], allowed, target / spread, training, rng)
                    predictions[row] = spread * fit
                if (matched := self.design.matched) is not None:
                    errors = free - predictions
                    knockoffs[..., j] = [x[_exchange(matched, targets, errors, rng)] for _ in range(copies)]
                elif discrete:
                    features = np.column_stack([basis[:, 1:], predictions.T])
                    knockoffs[..., j] = _draw_levels(x, features, copies, rng)
                else:
                    residual = free[0] - predictions[0]
                    knockoffs[..., j] = [x - residual + rng.permutation(residual) for _ in range(copies)]
                new = as_predictors(knockoffs[..., j].T, np.full(copies, coded[j]))
                predictors[filled : filled + len(new)] = new
                filled += len(new)
            return knockoffs

        return draw

    def _predict(
        self, predictors: FloatArray, allowed: BoolArray, target: FloatArray, training: FloatArray, rng: Rng
    ) -> FloatArray:
        if self.regressor is None or not allowed.any():
            return predict_out_of_fold(predictors, allowed, target, training)
        features, prediction = predictors[allowed].T.astype(float), np.empty(len(target))
        for rows in training.astype(bool):
            model = seeded(self.regressor, rng).fit(features[rows], target[rows])
            prediction[~rows] = np.ravel(model.predict(features[~rows]))
        return prediction


def _exchange(strata: Strata, targets: FloatArray, errors: FloatArray, rng: Rng) -> IntArray:
    """A shuffle of the rows within their strata, drawn under a normal law of the regression's errors.

    `targets` and `errors` have shape (terms, n). Random pairs of rows exchange their values by Barker's rule,
    which for a stratum of two is an exact draw.
    """
    terms, n = targets.shape
    covariance = errors @ errors.T / (n - len(strata)) + 1e-6 * (targets.var() or 1) * np.eye(terms)
    pull = np.linalg.solve(covariance, targets - errors)  # a row's log density is linear in its target
    source, place = np.arange(n), np.arange(n) - strata.bounds[:-1].repeat(strata.sizes)
    seconds = np.flatnonzero(place % 2)
    for _ in range(1 + round(_SWEEPS * np.log2(strata.sizes.max() / 2))):
        rows = np.argsort(strata.codes + rng.random(n) / 2)
        a, b = rows[seconds - 1], rows[seconds]
        log_odds = np.sum((targets[:, source[b]] - targets[:, source[a]]) * (pull[:, a] - pull[:, b]), axis=0)
        swap = rng.logistic(size=len(a)) < log_odds
        source[a[swap]], source[b[swap]] = source[b[swap]], source[a[swap]]
    return source


def _draw_levels(x: FloatArray, features: FloatArray, copies: int, rng: Rng) -> FloatArray:
    """(copies, n) draws from a multinomial logistic model of x."""
    from sklearn.linear_model import LogisticRegression

    levels, codes = np.unique(x, return_inverse=True)
    design = 10 * len(x) ** 0.5 * explained_basis(len(x), features)  # wide columns make the ridge slight
    if len(levels) > 1 and design.shape[1] > 1:
        chances = LogisticRegression(max_iter=1000).fit(design, codes).predict_proba(design)
        return levels[np.sum(rng.random((copies, len(x), 1)) > chances.cumsum(axis=1)[:, :-1], axis=2)]
    return np.array([rng.permutation(x) for _ in range(copies)])
