"""The additive model as an estimator in scikit-learn's manner."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from knockbench.arrays import FloatArray
from knockbench.data.coded import Coded
from knockbench.data.design import Design
from knockbench.data.outcome_types import as_outcome
from knockbench.errors import InputError
from knockbench.models.additive import shapes
from knockbench.models.additive.columns import Columns
from knockbench.models.additive.model import AdditiveModel
from knockbench.models.additive.prior import Prior
from knockbench.models.additive.settings import Settings
from knockbench.models.additive.summaries import terms
from knockbench.models.additive.threads import one_thread


class SpikeSlabRegression(BaseEstimator):
    """A Bayesian sparse additive model with pairwise products, for any type of outcome.

    It is the outcome's model in `knockoff_consensus` and `spike_slab`. Its inclusion probabilities are right
    only if the model is: nothing here checks them.

    Parameters
    ----------
    prior : Prior, optional
    chains : int or "auto"
        "auto" is 3, and for a small table up to 12 until the tolerance is met.
    sweeps : int
        The least that each chain keeps after its warm-up.
    tol : float
        The Monte Carlo error to aim for: the mean standard error of the inclusion probabilities over 0.2.
        A fit has converged if none of those errors is over six times that.
    without : list of str
        Rules to leave out, from "link", "spread", "extremes", "tails", "sandwich", "ranks", "floor",
        "outliers", "quasi", "separation", "background", "varying" and "factors".
    random_state : int or None

    Attributes
    ----------
    inclusion_ : array of shape (p,)
        Each variable's posterior probability of an effect; with a treatment, of changing its effect.
    terms_ : list of Term
        The likely shapes and products, each with `columns`, `shape` and `inclusion`.
    scale_ : str
        The scale on which the outcome was modelled, such as "as given" or "normal scores".
    converged_ : bool
    n_chains_, n_iter_ : int
        The chains, and the sweeps that they kept in all.
    """

    def __init__(
        self,
        prior: Prior | None = None,
        chains: int | str = "auto",
        sweeps: int = 120,
        tol: float = 0.03,
        without: Sequence[str] = (),
        random_state: int | None = 0,
    ) -> None:
        self.prior, self.chains, self.sweeps, self.tol = prior, chains, sweeps, tol
        self.without, self.random_state = without, random_state

    def fit(self, X: Any, y: Any, **inputs: Any) -> "SpikeSlabRegression":
        """Fit numbers X (n, p) without gaps to y, as `select` takes it. `inputs` are fields of a `Design`."""
        settings = Settings(self.prior or Prior(), self.chains, self.sweeps, self.tol, self.without)
        design, outcome = (
            Design(validate_data(self, X, dtype=float, ensure_min_samples=4), **inputs),
            as_outcome(y),
        )
        if len(outcome) != len(design.X):
            raise InputError(f"X has {len(design.X)} rows but the outcome has {len(outcome)}")
        rng, coded = np.random.default_rng(self.random_state), Coded.of(design.X)
        columns = Columns.of(coded, design.categorical, np.arange(self.n_features_in_))
        with one_thread():
            model = AdditiveModel(columns, design, settings, rng)
            posterior = model.fit(outcome.stratified(design.strata), rng)
        self.inclusion_, self.scale_ = posterior.inclusion, posterior.scale.name
        self.terms_ = terms(model, posterior, columns.source, design.categorical)
        self.converged_, self.n_chains_ = posterior.converged, len(posterior.chains)
        self.n_iter_ = sum(chain.sweeps for chain in posterior.chains)
        self._coded, self._columns, self._draws = coded, columns, posterior.draws
        self._predictors = posterior.scale.outcome.predictors
        if not self.converged_:
            warnings.warn("the chains disagree; raise chains or sweeps", ConvergenceWarning, stacklevel=2)
        return self

    def decision_function(self, X: Any) -> FloatArray:
        """The posterior mean of the variables' summed effects, (n,) or (n, classes), up to a constant.

        It leaves out the adjusters, the treatment and any dense background. A continuous outcome's unit is
        its standard deviation. Beyond the values that were fitted, each effect stays level.
        """
        check_is_fitted(self)
        X, columns, effects = (
            validate_data(self, X, dtype=float, reset=False),
            self._columns,
            self._draws.effects,
        )
        used, place = np.unique([effects.column, effects.partner], return_inverse=True)
        raw, score = np.empty((2, len(used), len(X)), np.float32)
        for k, column in enumerate(used):
            variable = columns.source[column]
            seen = self._coded.value[self._coded.entries(variable)]
            entries = slice(columns.start[column], columns.start[column] + len(seen))
            raw[k] = np.interp(X[:, variable], seen, columns.raw_table[entries])
            score[k] = np.interp(X[:, variable], seen, columns.score_table[entries])
        first, second = place.reshape(2, -1)
        values = shapes.evaluate(raw, score, first, effects.kind, second)
        by_predictor = self._draws.coefficients * (effects.term == np.arange(self._predictors)[:, None])
        return (by_predictor @ values).T if self._predictors > 1 else by_predictor[0] @ values
