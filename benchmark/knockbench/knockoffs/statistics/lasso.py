"""Statistics from the lasso: its cross-validated coefficients, and the penalties at which columns enter."""

from dataclasses import dataclass

import numpy as np

from knockbench.arrays import FloatArray, Rng
from knockbench.checks import check_count
from knockbench.contract.protocols import Importances, Statistic
from knockbench.data.columns import expand_categories
from knockbench.data.design import ANY_LOSS, Design
from knockbench.data.folds import folds_of
from knockbench.data.outcomes import Outcome
from knockbench.data.valued import Continuous
from knockbench.errors import NotApplicable
from knockbench.knockoffs.statistics.classes import over_classes
from knockbench.models.lasso.fit import Lasso

_DEPTH = 1 / 2000  # of the largest penalty, where the grid ends, as in the R package knockoff


@dataclass(frozen=True)
class LassoCoefficient(Statistic):
    """The size of each standardised column's coefficient, at the penalty with least cross-validated loss.

    A categorical column gets the sum over its dummies.

    Parameters
    ----------
    folds : int
    """

    folds: int = 5

    takes = ANY_LOSS
    description = "the absolute coefficient in a cross-validated lasso"

    def __post_init__(self) -> None:
        check_count("folds", self.folds, 2)

    def prepare(self, design: Design, copies: int, rng: Rng) -> Importances:
        """Standardise the columns and draw the folds."""
        features, source = expand_categories(design.X, design.categorical)
        lasso = Lasso(features, adjust=design.fixed, training=folds_of(design, self.folds, rng))

        def importances(y: Outcome, rng: Rng) -> FloatArray:
            coefficients = lasso.fit(y, lasso.cross_validate(y).best)
            return np.bincount(source, np.abs(coefficients)).astype(float)

        return over_classes(importances)


@dataclass(frozen=True)
class LassoEntry(Statistic):
    """The largest penalty at which each column is in the lasso (Barber and Candes 2015).

    It depends on the centred data only through Z'Z and Z'y, as fixed-X knockoffs require.

    Parameters
    ----------
    penalties : int
        The size of the grid, which falls to 1/2000 of the largest useful penalty.
    """

    penalties: int = 500

    takes = frozenset({"adjust", "strata"})
    description = "the penalty at which a variable enters the lasso path"
    sufficient = True

    def __post_init__(self) -> None:
        check_count("penalties", self.penalties, 2)

    def prepare(self, design: Design, copies: int, rng: Rng) -> Importances:
        """Form the Gram matrix of the columns."""
        return self._until_one_of(1, design)

    def _until_one_of(self, blocks: int, design: Design) -> Importances:
        """Entry points, up to where every variable has entered in one of the `blocks` of columns."""
        lasso = Lasso(design.within(design.X), adjust=design.fixed, gram=True)
        shares = _DEPTH ** np.linspace(0, 1, self.penalties)
        variable = np.tile(np.arange(design.X.shape[1] // blocks), blocks)

        def importances(y: Outcome, rng: Rng) -> FloatArray:
            if not y.is_quadratic:
                raise NotApplicable(f"the lasso's entry points need a continuous outcome, not a {y.kind} one")
            return lasso.entry_points(Continuous(design.within(y.response())), shares, variable)

        return importances


@dataclass(frozen=True)
class SignedMaxEntry(LassoEntry):
    """Barber and Candes's statistic: the first entry point among a variable's copies, signed by its winner.

    The later copies get importance 0, so that the filter's difference is the signed maximum.

    Parameters
    ----------
    penalties : int
        As in `LassoEntry`.
    """

    pairs_copies = True

    def prepare(self, design: Design, copies: int, rng: Rng) -> Importances:
        entry_points = self._until_one_of(copies + 1, design)

        def importances(y: Outcome, rng: Rng) -> FloatArray:
            entry = entry_points(y, rng).reshape(copies + 1, -1)
            return np.where(entry == entry.max(axis=0), entry, 0).ravel()

        return importances
