"""Selection by the lasso alone. These methods ignore the target FDR, and carry no guarantee."""

from dataclasses import dataclass

import numpy as np

from knockbench.arrays import IntArray, Rng
from knockbench.checks import check_count, check_share
from knockbench.contract.protocols import Method, Selector
from knockbench.contract.results import Selection
from knockbench.data.columns import expand_categories
from knockbench.data.design import Design
from knockbench.data.folds import draw_folds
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

    takes = frozenset({"categorical", "adjust"})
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
        lasso = Lasso(features, self.l1_ratio, design.adjust, draw_folds(len(features), self.folds, rng))
        return lambda y, fdr, rng: _selection(lasso, source, y, lasso.cross_validate(y).best)


@dataclass(frozen=True)
class PermutationLasso(Method):
    """The lasso at the median, over permutations of the outcome, of the least penalty that selects nothing.

    After Sabourin, Valdar and Nobel (2015). With adjustment covariates, their fit's residuals are permuted.

    Parameters
    ----------
    permutations : int
    """

    permutations: int = 100

    takes = frozenset({"categorical", "adjust"})
    caveat = NO_TARGET
    targets_fdr = False
    description = "the lasso at a penalty set by permuting the outcome"
    references = ("Sabourin, Valdar and Nobel (2015), Biometrics",)

    def __post_init__(self) -> None:
        check_count("permutations", self.permutations)

    def prepare(self, design: Design, fdr: float, rng: Rng) -> Selector:
        """Standardise X (n, p) and draw the permutations."""
        features, source = expand_categories(design.X, design.categorical)
        lasso = Lasso(features, adjust=design.adjust, gram=False)
        orders = rng.permuted(np.tile(np.arange(len(features)), (self.permutations, 1)), axis=1)
        return lambda y, fdr, rng: _selection(
            lasso, source, y, float(np.median(lasso.permuted_penalties(y, orders)))
        )


def _selection(lasso: Lasso, source: IntArray, y: Outcome, penalty: float) -> Selection:
    scores = np.bincount(source, np.abs(lasso.fit(y, penalty))).astype(float)
    return Selection(np.flatnonzero(scores), scores, {"penalty": penalty})
