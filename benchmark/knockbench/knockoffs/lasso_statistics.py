"""Statistics from the lasso: its cross-validated coefficients, and the penalties at which columns enter."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, Rng, expand_categories
from knockbench.errors import NotApplicable, check_count
from knockbench.models.lasso import Lasso, draw_folds
from knockbench.outcomes import Continuous, Outcome
from knockbench.plugins import Staged


@dataclass(frozen=True)
class LassoCoefficient(Staged):
    """The size of each standardised column's coefficient, at the penalty with least cross-validated loss.

    A categorical column gets the sum over its dummies.
    """

    folds: int = 5

    def __post_init__(self) -> None:
        check_count("folds", self.folds, 2)

    def prepare(
        self, Z: FloatArray, rng: Rng, categorical: BoolArray | None = None, adjust: FloatArray | None = None
    ) -> Callable[[Outcome, Rng], FloatArray]:
        """Standardise Z (n, columns) and draw the folds."""
        features, source = expand_categories(Z, categorical)
        lasso = Lasso(features, adjust=adjust, training=draw_folds(len(Z), self.folds, rng))
        return lambda y, rng: np.bincount(source, np.abs(lasso.fit(y, lasso.cross_validate(y).best))).astype(
            float
        )


@dataclass(frozen=True)
class LassoEntry(Staged):
    """The largest penalty at which each column is in the lasso (Barber and Candes 2015).

    It depends on the centred data only through Z'Z and Z'y, as fixed-X knockoffs require.

    Parameters
    ----------
    penalties : the size of the grid, which falls to 1/2000 of the largest useful penalty
    """

    penalties: int = 500
    sufficient: ClassVar[bool] = True

    def __post_init__(self) -> None:
        check_count("penalties", self.penalties, 2)

    def prepare(
        self, Z: FloatArray, rng: Rng, adjust: FloatArray | None = None
    ) -> Callable[[Outcome, Rng], FloatArray]:
        """Form the Gram matrix of Z (n, columns)."""
        return self._until_one_of(1, Z, adjust)

    def _until_one_of(
        self, blocks: int, Z: FloatArray, adjust: FloatArray | None
    ) -> Callable[[Outcome, Rng], FloatArray]:
        """Entry points, up to where every variable has entered in one of Z's `blocks`."""
        lasso, shares = Lasso(Z, adjust=adjust, gram=True), 5e-4 ** np.linspace(0, 1, self.penalties)
        variable = np.tile(np.arange(Z.shape[1] // blocks), blocks)

        def importances(y: Outcome, rng: Rng) -> FloatArray:
            if not isinstance(y, Continuous):
                raise NotApplicable(f"the lasso's entry points need a continuous outcome, not a {y.kind} one")
            return lasso.entry_points(y, shares, variable)

        return importances
