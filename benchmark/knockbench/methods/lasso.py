"""Selection by the lasso alone. These methods ignore the target FDR, and carry no guarantee."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, IntArray, Rng, expand_categories
from knockbench.errors import InputError, check_count
from knockbench.methods.interface import Selection, Selector
from knockbench.models.lasso import Lasso, draw_folds
from knockbench.outcomes import Outcome
from knockbench.plugins import Staged


@dataclass(frozen=True)
class CrossValidatedLasso(Staged):
    """Select the non-zero coefficients at the penalty with the least cross-validated loss.

    Parameters
    ----------
    folds : the number of folds
    l1_ratio : the lasso's share of the penalty (glmnet's alpha); below 1 this is the elastic net
    """

    folds: int = 5
    l1_ratio: float = 1.0

    def __post_init__(self) -> None:
        check_count("folds", self.folds, 2)
        if (
            isinstance(self.l1_ratio, bool)
            or not isinstance(self.l1_ratio, Real)
            or not 0 < self.l1_ratio <= 1
        ):
            raise InputError(f"l1_ratio must be above 0 and at most 1, not {self.l1_ratio!r}")

    def prepare(
        self, X: FloatArray, rng: Rng, categorical: BoolArray | None = None, adjust: FloatArray | None = None
    ) -> Selector:
        """Standardise X (n, p) and draw the folds."""
        features, source = expand_categories(X, categorical)
        lasso = Lasso(features, self.l1_ratio, adjust, draw_folds(len(X), self.folds, rng))
        return lambda y, fdr, rng: _selection(lasso, source, y, lasso.cross_validate(y).best)


@dataclass(frozen=True)
class PermutationLasso(Staged):
    """The lasso at the median, over permutations of the outcome, of the least penalty that selects nothing.

    After Sabourin, Valdar and Nobel (2015). With adjustment covariates, their fit's residuals are permuted.
    """

    permutations: int = 100

    def __post_init__(self) -> None:
        check_count("permutations", self.permutations)

    def prepare(
        self, X: FloatArray, rng: Rng, categorical: BoolArray | None = None, adjust: FloatArray | None = None
    ) -> Selector:
        """Standardise X (n, p) and draw the permutations."""
        features, source = expand_categories(X, categorical)
        lasso = Lasso(features, adjust=adjust, gram=False)
        orders = rng.permuted(np.tile(np.arange(len(X)), (self.permutations, 1)), axis=1)
        return lambda y, fdr, rng: _selection(
            lasso, source, y, float(np.median(lasso.permuted_penalties(y, orders)))
        )


def _selection(lasso: Lasso, source: IntArray, y: Outcome, penalty: float) -> Selection:
    scores = np.bincount(source, np.abs(lasso.fit(y, penalty))).astype(float)
    return Selection(np.flatnonzero(scores), scores, {"penalty": penalty})
