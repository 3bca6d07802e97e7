"""scikit-learn's selectors and estimators as methods and as knockoff statistics."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.feature_selection import SelectFromModel

from knockbench.arrays import FloatArray, Rng
from knockbench.checks import check_choice
from knockbench.contract.protocols import Importances, Method, Selector, Statistic
from knockbench.contract.results import Selection
from knockbench.data.columns import standardise
from knockbench.data.design import Design
from knockbench.data.outcomes import Outcome
from knockbench.errors import InputError, NotApplicable
from knockbench.models.estimators import seeded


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

    def _fit(self, estimator: Any, X: FloatArray, outcome: Outcome) -> Any:
        y, name = outcome.plain, type(self.estimator).__name__
        if outcome.is_timed:
            if not any(type(part).__module__.startswith("sksurv") for part in self._parts()):
                raise NotApplicable(f"{name} cannot take a survival outcome")
            y = np.rec.fromarrays([y.event, y.time], dtype=[("event", bool), ("time", float)])
        elif (y % 1).any() and any(hasattr(part, "predict_proba") for part in self._parts()):
            raise NotApplicable(f"{name} needs classes, but the outcome is continuous")
        is_filter = hasattr(estimator, "get_support") and not hasattr(estimator, "estimator")
        return estimator.fit(standardise(X) if self.scale and not is_filter else X.copy(), y)

    def _parts(self) -> list[Any]:
        return [self.estimator, *self.estimator.get_params().values()]


@dataclass(frozen=True)
class EstimatorImportance(_Wrapped, Statistic):
    """A statistic: an estimator's `feature_importances_`, the size of its `coef_`, or a selector's `scores_`.

    Parameters
    ----------
    estimator : scikit-learn estimator
        It is cloned and seeded for each fit. A survival outcome comes as scikit-survival's (event, time).
    scale : bool
        Give a model standardised columns, so that its coefficients are comparable. A filter such as
        `SelectKBest` never gets them.
    """

    def prepare(self, design: Design, copies: int, rng: Rng) -> Importances:
        def importances(y: Outcome, rng: Rng) -> FloatArray:
            fitted = self._fit(seeded(self.estimator, rng), design.X, y)
            found = _importances(fitted)
            if found is None and not hasattr(fitted, "get_support"):
                raise InputError(f"{type(fitted).__name__} has no feature_importances_, coef_ or scores_")
            return fitted.get_support().astype(float) if found is None else found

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
        fitted = self._fit(estimator, X, y)
        scores, last = _importances(fitted), _last_step(fitted)
        if hasattr(last, "get_support"):
            return Selection(last.get_support(), scores)
        if scores is None:
            raise InputError(f"{type(last).__name__} has no get_support, feature_importances_ or coef_")
        return Selection(SelectFromModel(last, prefit=True).get_support() & (scores > 0), scores)


def _last_step(fitted: Any) -> Any:
    """The model inside a search or at the end of a pipeline."""
    fitted = getattr(fitted, "best_estimator_", fitted)
    return fitted.steps[-1][1] if hasattr(fitted, "steps") else fitted


def _importances(fitted: Any) -> FloatArray | None:
    fitted = _last_step(fitted)
    if hasattr(fitted, "ranking_"):  # recursive elimination, whose own model has seen only the kept columns
        return 1 / fitted.ranking_
    for name in ("feature_importances_", "scores_"):
        if isinstance(getattr(fitted, name, None), np.ndarray):
            return np.nan_to_num(getattr(fitted, name))
    if hasattr(fitted, "coef_"):
        return np.abs(np.atleast_2d(fitted.coef_)).sum(axis=0)
    return _importances(fitted.estimator_) if hasattr(fitted, "estimator_") else None
