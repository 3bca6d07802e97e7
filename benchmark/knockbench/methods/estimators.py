"""scikit-learn's selectors and estimators as methods and as knockoff statistics."""

from collections.abc import Set
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin

from knockbench.arrays import FloatArray, Rng
from knockbench.checks import check_choice
from knockbench.contract.protocols import Importances, Method, Selector, Statistic
from knockbench.contract.results import Selection
from knockbench.data.columns import standardise
from knockbench.data.design import Design
from knockbench.data.outcomes import Outcome
from knockbench.errors import InputError, NotApplicable
from knockbench.models.estimators import seeded
from knockbench.models.importances import read_fit


@dataclass(frozen=True)
class _Wrapped:
    estimator: Any
    scale: bool = True

    def __post_init__(self) -> None:
        if not hasattr(self.estimator, "fit") or not hasattr(self.estimator, "get_params"):
            raise InputError(f"estimator must be a scikit-learn estimator, not {self.estimator!r}")
        check_choice("scale", self.scale, (False, True))

    @property
    def description(self) -> str:
        return f"the scikit-learn estimator {type(self.estimator).__name__}"

    @property
    def takes(self) -> Set[str]:
        """Classes come as their codes, which a regression may use only if they have an order."""
        regresses = any(
            isinstance(part, RegressorMixin) or getattr(part, "__name__", "").endswith("_regression")
            for part in self._parts()
        )
        return {"ordinal"} if regresses else {"ordinal", "multiclass"}

    def _fit(self, estimator: Any, X: FloatArray, outcome: Outcome) -> tuple[Any, FloatArray]:
        """The fitted estimator, and the columns as it got them."""
        y, name = outcome.plain, type(self.estimator).__name__
        if outcome.is_timed:
            if not any(type(part).__module__.startswith("sksurv") for part in self._parts()):
                raise NotApplicable(f"{name} cannot take a survival outcome")
            y = np.rec.fromarrays([y.event, y.time], dtype=[("event", bool), ("time", float)])
        elif (y % 1).any() and any(hasattr(part, "predict_proba") for part in self._parts()):
            raise NotApplicable(f"{name} needs classes, but the outcome is continuous")
        is_filter = hasattr(estimator, "get_support") and not hasattr(estimator, "estimator")
        X = standardise(X) if self.scale and not is_filter else X
        return estimator.fit(X.copy(), y), X

    def _parts(self) -> list[Any]:
        return [self.estimator, *self.estimator.get_params().values()]


@dataclass(frozen=True)
class EstimatorImportance(_Wrapped, Statistic):
    """A statistic: an estimator's `feature_importances_`, the size of its `coef_`, or a selector's `scores_`.

    Parameters
    ----------
    estimator : scikit-learn estimator
        It is cloned and seeded for each fit. A survival outcome comes as scikit-survival's (event, time).
        In a pipeline, each column that reaches the last step must come from one column of X.
    scale : bool
        Give a model standardised columns, so that its coefficients are comparable. A filter such as
        `SelectKBest` never gets them.
    """

    def prepare(self, design: Design, copies: int, rng: Rng) -> Importances:
        def importances(y: Outcome, rng: Rng) -> FloatArray:
            found = read_fit(*self._fit(seeded(self.estimator, rng), design.X, y))
            if found.support is None:
                raise InputError(f"{found.name} has no feature_importances_, coef_ or scores_")
            return found.support.astype(float) if found.importances is None else found.importances

        return importances


@dataclass(frozen=True)
class EstimatorSelection(_Wrapped, Method):
    """A method: a selector's support, or what `SelectFromModel` keeps of an estimator with importances.

    Parameters
    ----------
    estimator, scale
        As in `EstimatorImportance`.
    fdr_parameter : str, optional
        A parameter of the estimator that is set to the target FDR, such as `alpha` of `SelectFdr`.
    """

    fdr_parameter: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("fdr_parameter", self.fdr_parameter, [None, *self.estimator.get_params()])

    def prepare(self, design: Design, fdr: float, rng: Rng) -> Selector:
        return lambda y, fdr, rng: self._select(design.X, y, fdr, rng)

    def _select(self, X: FloatArray, y: Outcome, fdr: float, rng: Rng) -> Selection:
        estimator = seeded(self.estimator, rng)
        if self.fdr_parameter:
            estimator.set_params(**{self.fdr_parameter: fdr})
        found = read_fit(*self._fit(estimator, X, y))
        if found.support is None:
            raise InputError(f"{found.name} has no get_support, feature_importances_ or coef_")
        return Selection(np.flatnonzero(found.support), found.importances)
