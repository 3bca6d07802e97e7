"""Selection by the lasso alone. These methods ignore the target FDR, and carry no guarantee."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from knockbench.arrays import IntArray, Rng
from knockbench.checks import check_count, check_share
from knockbench.contract.protocols import Method, Selector
from knockbench.contract.results import Selection
from knockbench.data.columns import expand_categories
from knockbench.data.design import ANY_LOSS, Design
from knockbench.data.folds import folds_of, permutations_of
from knockbench.data.outcomes import Outcome
from knockbench.models.lasso.fit import Lasso

NO_TARGET = "this method ignores the target and does not control the FDR"


@dataclass(frozen=True)
class CrossValidatedLasso(Method):
    """Select the non-zero coefficients at the penalty with the least cross-validated loss.

    Parameters
    ----------
    folds : int
    l1_ratio : float
        The lasso's share of the penalty (glmnet's alpha). Below 1 this is the elastic net.
    """

    folds: int = 5
    l1_ratio: float = 1.0

    takes = ANY_LOSS
    caveat = NO_TARGET
    targets_fdr = False
    description = "penalised regression at the penalty with the least cross-validated loss"
    references = ("Friedman, Hastie and Tibshirani (2010), Journal of Statistical Software",)

    def __post_init__(self) -> None:
        check_count("folds", self.folds, 2)
        check_share("l1_ratio", self.l1_ratio)

    def prepare(self, design: Design, fdr: float, rng: Rng) -> Selector:
        """Standardise X (n, p) and draw the folds."""
        features, source = expand_categories(design.X, design.categorical)
        lasso = Lasso(features, self.l1_ratio, design.fixed, folds_of(design, self.folds, rng))
        return lambda y, fdr, rng: _selection(lasso, source, y, lambda each: lasso.cross_validate(each).best)


@dataclass(frozen=True)
class PermutationLasso(Method):
    """The lasso at the median, over permutations of the outcome, of the least penalty that selects nothing.

    After Sabourin, Valdar and Nobel (2015). With adjustment covariates, their fit's residuals are permuted.

    Parameters
    ----------
    permutations : int
    """

    permutations: int = 100

    takes = ANY_LOSS
    caveat = NO_TARGET
    targets_fdr = False
    description = "the lasso at a penalty set by permuting the outcome"
    references = ("Sabourin, Valdar and Nobel (2015), Biometrics",)

    def __post_init__(self) -> None:
        check_count("permutations", self.permutations)

    def prepare(self, design: Design, fdr: float, rng: Rng) -> Selector:
        """Standardise X (n, p) and draw the permutations."""
        features, source = expand_categories(design.X, design.categorical)
        lasso = Lasso(features, adjust=design.fixed, gram=False)
        orders = permutations_of(design, self.permutations, rng)
        return lambda y, fdr, rng: _selection(
            lasso, source, y, lambda each: float(np.median(lasso.permuted_penalties(each, orders)))
        )


def _selection(lasso: Lasso, source: IntArray, y: Outcome, tune: Callable[[Outcome], float]) -> Selection:
    """With several classes, each is fitted against the rest, and the least of their penalties is shown."""
    tuned = [(each, tune(each)) for each in y.one_at_a_time()]
    coef = np.array([lasso.fit(each, penalty) for each, penalty in tuned])
    scores = np.bincount(source, np.abs(coef).sum(axis=0)).astype(float)
    details: dict[str, Any] = {"penalty": min(penalty for _, penalty in tuned)}
    if len(coef) == 1:  # neither several classes nor a category's dummies have one sign
        details["signs"] = np.where(np.bincount(source) == 1, np.sign(np.bincount(source, coef[0])), 0)
    return Selection(np.flatnonzero(scores), scores, details)
