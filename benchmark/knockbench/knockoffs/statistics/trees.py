"""Importances from a random forest and from gradient-boosted trees.

Both split on quantile bins, and start from the regression on any adjustment covariates, which the trees may
split on as well.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from knockbench.arrays import FloatArray, IntArray, Rng
from knockbench.checks import check_choice, check_count, check_share
from knockbench.contract.protocols import Importances, Statistic
from knockbench.data.columns import expand_categories
from knockbench.data.design import ANY_LOSS, Design
from knockbench.data.outcomes import Outcome
from knockbench.knockoffs.statistics.classes import over_classes
from knockbench.models.forest import BINS, forest_importances, quantile_bins
from knockbench.models.regression import explained_basis, regress


@dataclass(frozen=True)
class ForestImportance(Statistic):
    """A random forest on the outcome's residuals, which for survival are martingale residuals.

    Parameters
    ----------
    importance : {"gini", "permutation"}
        The fall in impurity, or the rise in out-of-bag error when a column is permuted.
    trees : int
    share : float
        The share of the columns that is tried at each node.
    leaf : int
        The fewest rows in a leaf.
    """

    importance: str = "gini"
    trees: int = 200
    share: float = 0.33
    leaf: int = 5

    takes = ANY_LOSS - {"subject"}  # trees grown on rows would learn the subjects
    description = "importance in a random forest"

    def __post_init__(self) -> None:
        check_choice("importance", self.importance, ("gini", "permutation"))
        check_count("trees", self.trees)
        check_count("leaf", self.leaf)
        check_share("share", self.share)

    def prepare(self, design: Design, copies: int, rng: Rng) -> Importances:
        bins, source = _binned(design)
        basis, width = explained_basis(len(design.X), design.fixed), design.X.shape[1]

        def importances(y: Outcome, rng: Rng) -> FloatArray:
            return forest_importances(
                bins,
                source,
                regress(basis, y).at.residual,
                rng,
                trees=self.trees,
                share=self.share,
                leaf=self.leaf,
                permute=self.importance == "permutation",
            )[:width]

        return over_classes(importances)


@dataclass(frozen=True)
class LightGBMGain(Statistic):
    """The total gain of each column's splits in LightGBM, boosting the outcome's own loss.

    Parameters
    ----------
    trees : int
    leaves : int
        The most leaves in a tree.
    learning_rate : float
    share : float
        The share of the columns that each tree may use.
    """

    trees: int = 200
    leaves: int = 4
    learning_rate: float = 0.1
    share: float = 0.33

    takes = ANY_LOSS - {"subject"}  # trees grown on rows would learn the subjects
    description = "the gain of splits in gradient-boosted trees"

    def __post_init__(self) -> None:
        check_count("trees", self.trees)
        check_count("leaves", self.leaves, least=2)
        check_share("learning_rate", self.learning_rate)
        check_share("share", self.share)

    def prepare(self, design: Design, copies: int, rng: Rng) -> Importances:
        import lightgbm

        n, width = design.X.shape
        bins, source = _binned(design)
        basis, ones = explained_basis(n, design.fixed), np.ones(n)
        settings = {
            "objective": "none",
            "num_leaves": self.leaves,
            "learning_rate": self.learning_rate,
            "feature_fraction": self.share,
            "min_data_in_leaf": int(np.clip(n // 20, 2, 20)),
            "max_delta_step": 2,  # a Newton step is unbounded where the curvature nears 0
            "max_bin": BINS + 1,
            "min_data_in_bin": 1,
            "feature_pre_filter": False,
            "enable_bundle": False,
            "force_col_wise": True,
            "deterministic": True,
            "num_threads": 1,
            "verbosity": -1,
        }
        # A small table of each column's bins spares LightGBM its own search for them.
        levels = np.minimum(np.arange(BINS)[:, None], bins.max(axis=0)).astype(np.float32)
        reference = lightgbm.Dataset(levels, params=settings) if n > 4 * BINS else None
        data = lightgbm.Dataset(bins.astype(np.float32), params=settings, reference=reference).construct()

        def importances(y: Outcome, rng: Rng) -> FloatArray:
            if not bins.any():
                return np.zeros(width)
            y, _ = y.standardised()
            start = regress(basis, y).eta

            def derivatives(eta: FloatArray, _: object) -> tuple[FloatArray, FloatArray]:
                at = y.derivatives(start + eta, ones)
                return -at.residual, at.curvature

            booster = lightgbm.Booster(settings | {"seed": int(rng.integers(2**31))}, data)
            for _ in range(self.trees):
                booster.update(fobj=derivatives)
            return np.bincount(source, booster.feature_importance("gain"))[:width].astype(float)

        return over_classes(importances)


def _binned(design: Design) -> tuple[NDArray[np.uint8], IntArray]:
    """The bins of every term, and its column of Z. Adjustment covariates count as one further column."""
    terms, source = expand_categories(design.X, design.categorical)
    if given := [columns for columns in (design.adjust, design.dummies) if columns is not None]:
        terms = np.hstack([terms, *given])
        source = np.append(source, np.full(terms.shape[1] - len(source), design.X.shape[1]))
    return quantile_bins(terms), source
