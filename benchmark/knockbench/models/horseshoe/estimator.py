"""Horseshoe regression as a scikit-learn estimator."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from knockbench.arrays import FloatArray, IntArray
from knockbench.checks import check_count
from knockbench.errors import InputError
from knockbench.models.horseshoe import diagnostics, families
from knockbench.models.horseshoe.posterior import Predictors, Run, sample
from knockbench.models.horseshoe.prior import Horseshoe
from knockbench.models.horseshoe.terms import build_terms, split_formula


class HorseshoeRegression(RegressorMixin, BaseEstimator):
    """Bayesian regression with a horseshoe prior on the coefficients.

    As in brms, predictors are centred but not rescaled, so put them on comparable scales.

    Parameters
    ----------
    family : {"gaussian", "bernoulli", "negative_binomial", "ordinal", "survival"}
        The last two are the proportional odds and piecewise exponential models.
    par_ratio : float
        The prior guess of non-zero over zero coefficients. The original prior ignores it.
    chains, draws : int
        The number of chains, and of draws kept from each.
    random_state : int, numpy.random.Generator or None
    prior : {"regularised", "original"}
        The horseshoe of Piironen and Vehtari, or that of Carvalho, Polson and Scott.
    formula : str or None
        For a data frame, such as ``"y ~ s(age) + (sex + V1 + V2)**2"``. The left side is a column,
        ``Surv(time, event)``, or empty if `y` is given. A formula is run as Python code.
    unshrunk : sequence of str or int
        Terms, column names or positions that get a wide normal prior instead.
    intervals : int or sequence of float
        For survival: the number of intervals, with equal shares of the events, or the times between them.
    intercept_sd : float
        The prior standard deviation of the centred intercept, each threshold or each log baseline hazard.
    warmup : int
        Draws made and dropped at the start of each chain.

    Attributes
    ----------
    coef_draws_ : array of shape (chains, draws, p)
    coef_, coef_names_, positive_probability_ : arrays of shape (p,)
        Posterior means, the names of the model's columns, and P(coefficient > 0).
    intercept_ : float
        Its posterior mean; 0 where thresholds or baselines take its place.
    draws_ : dict of arrays of shape (chains, draws, ...)
        Every parameter, by name, for the predictors as given (not centred).
    levels_ : array
        The outcome's levels in order, in the bernoulli and ordinal families.
    cuts_ : array
        The times between the intervals, in the survival family.
    """

    def __init__(
        self,
        family: str = "gaussian",
        par_ratio: float = 0.2,
        chains: int = 2,
        draws: int = 1000,
        random_state: Any = None,
        *,
        prior: str = "regularised",
        formula: str | None = None,
        unshrunk: Sequence[str | int] = (),
        intervals: int | Sequence[float] = 8,
        intercept_sd: float = 1.0,
        warmup: int = 150,
    ) -> None:
        self.family = family
        self.par_ratio = par_ratio
        self.chains = chains
        self.draws = draws
        self.random_state = random_state
        self.prior = prior
        self.formula = formula
        self.unshrunk = unshrunk
        self.intervals = intervals
        self.intercept_sd = intercept_sd
        self.warmup = warmup

    def fit(self, X: Any, y: Any = None) -> "HorseshoeRegression":
        """Sample the posterior. `X` is an array or data frame; a survival `y` is a `kb.Survival`."""
        prior = Horseshoe(self.prior, self.par_ratio, self.intercept_sd)
        run = Run(self.chains, self.draws, self.warmup)
        formula, data, y = (None, X, y) if self.formula is None else split_formula(self.formula, X, y)
        if y is None:
            raise InputError("there is no outcome: pass y, or name it on the left of a formula")
        family = families.read_outcome(self.family, y, self.intervals)
        terms, matrix = build_terms(data, formula, self.unshrunk)
        predictors = Predictors(matrix, terms.shrunk, list(terms.smooths.values()))
        posterior = sample(predictors, family, prior, run, np.random.default_rng(self.random_state))

        intercept, extras = posterior.intercept - posterior.coef @ predictors.centre, posterior.extras
        self.draws_, self._labels = {"coef": posterior.coef}, {"coef": terms.names}
        if isinstance(family, families.Ordinal):
            extras, self.levels_ = extras - intercept[..., None], family.levels
            pairs = zip(family.levels[:-1], family.levels[1:], strict=True)
            self._labels[family.extras] = [f"{low}|{high}" for low, high in pairs]
        elif isinstance(family, families.PiecewiseExponential):
            extras, self.cuts_ = extras + intercept[..., None], family.cuts
            self._labels[family.extras] = [str(number) for number in range(1, len(family.cuts) + 2)]
        else:
            self.draws_["intercept"] = intercept
        if isinstance(family, families.Bernoulli):
            self.levels_ = family.outcome.levels
        else:
            self.draws_[family.extras] = extras if family.extras in self._labels else extras[..., 0]
        self.draws_["tau"] = posterior.tau
        if prior.kind == "regularised":
            self.draws_["slab"] = posterior.slab
        if terms.smooths:
            self.draws_["smooth_sd"], self._labels["smooth_sd"] = posterior.smooth_sd, list(terms.smooths)

        self._family, self._terms, self._extras = family, terms, extras
        self._intercept = intercept * family.has_intercept
        self.coef_draws_, self.coef_names_ = posterior.coef, np.array(terms.names, dtype=object)
        self.coef_, self.intercept_ = posterior.coef.mean(axis=(0, 1)), float(self._intercept.mean())
        self.positive_probability_, self.n_features_in_ = posterior.positive, np.shape(X)[1]
        return self

    def predict(self, X: Any) -> np.ndarray:
        """One prediction a row.

        It is the outcome's posterior mean (for bernoulli, the probability of the second level), the most
        probable ordinal level, or the mean log relative hazard.
        """
        expected = self._expected(X)
        return self.levels_[expected.argmax(axis=1)] if expected.ndim == 2 else expected

    @available_if(lambda self: self.family in ("bernoulli", "ordinal"))
    def predict_proba(self, X: Any) -> FloatArray:
        """The probability of each of `levels_`, with shape (n, levels)."""
        expected = self._expected(X)
        return expected if expected.ndim == 2 else np.column_stack((1 - expected, expected))

    def posterior_predictive(self, X: Any, draws: int | None = None, random_state: Any = None) -> np.ndarray:
        """New outcomes with shape (draws, n), one row for each of `draws` evenly spaced draws, or for all.

        Survival times are not censored. Without a `random_state`, the estimator's is used.
        """
        check_is_fitted(self)
        total = self._intercept.size
        draws = total if draws is None else draws
        check_count("draws", draws)
        # A stream of its own, lest it replay the numbers that simulated the data under the same seed.
        seed = np.random.default_rng(self.random_state if random_state is None else random_state)
        rng = np.random.default_rng(seed.integers(2**63))
        chosen = np.arange(draws) * total // draws
        return self._family.simulate(*self._linear(self._terms.matrix(X), chosen), rng)

    def summary(self) -> pd.DataFrame:
        """Each parameter's mean, sd, median and 80% interval, with ArviZ's effective sizes and R-hat."""
        check_is_fitted(self)
        return diagnostics.summarise(self.draws_, self._labels)

    def to_arviz(self) -> Any:
        """The draws, for any ArviZ function."""
        check_is_fitted(self)
        return diagnostics.to_arviz(self.draws_, self._labels)

    def _linear(self, matrix: FloatArray, chosen: IntArray) -> tuple[FloatArray, FloatArray]:
        """The linear predictor and the family's own parameters at some draws, counted across chains."""
        index = np.unravel_index(chosen, self._intercept.shape)
        return self.coef_draws_[index] @ matrix.T + self._intercept[index][:, None], self._extras[index]

    def _expected(self, X: Any) -> FloatArray:
        check_is_fitted(self)
        matrix, total = self._terms.matrix(X), self._intercept.size
        batches = np.array_split(np.arange(total), 1 + total // 50)  # to bound the memory
        sums = (self._family.expected(*self._linear(matrix, batch)).sum(axis=0) for batch in batches)
        return np.asarray(sum(sums)) / total
