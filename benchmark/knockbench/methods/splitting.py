"""Multiple data splitting with mirror statistics (Dai, Lin, Xing and Liu 2023)."""

from dataclasses import dataclass

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, Rng
from knockbench.checks import check_count
from knockbench.contract.protocols import Method, Selector
from knockbench.contract.results import Selection
from knockbench.data.columns import contrasts_of, standardise
from knockbench.data.design import Design
from knockbench.data.folds import folds_of
from knockbench.data.outcomes import Outcome
from knockbench.data.valued import Continuous
from knockbench.models.lasso.fit import Lasso
from knockbench.models.regression import explained_basis
from knockbench.testing.thresholds import threshold


@dataclass(frozen=True)
class DataSplitting(Method):
    """Fit the lasso on half of the rows and least squares on the rest, and select where the two agree.

    Both fits are linear. They take a binary outcome or a count as a number, and survival as its martingale
    residuals. The threshold's offset of 1 and the defaults are those of the authors' R package, DSfdr.

    Parameters
    ----------
    splits : int
    folds : int
        Of the cross-validation that picks each lasso's penalty.
    """

    splits: int = 50
    folds: int = 10

    takes = frozenset({"categorical", "adjust", "subject", "strata"})
    caveat = "its FDR holds only in large samples from a linear model, of which the lasso misses no signal"
    description = "multiple data splitting with mirror statistics"
    references = ("Dai, Lin, Xing and Liu (2023), Journal of the American Statistical Association",)

    def __post_init__(self) -> None:
        check_count("splits", self.splits)
        check_count("folds", self.folds, 2)

    def prepare(self, design: Design, fdr: float, rng: Rng) -> Selector:
        """Standardise X (n, p) and draw the splits."""
        terms, source = contrasts_of(design.X, design.categorical)
        coded, p = design.with_columns(standardise(terms)), design.X.shape[1]
        halves = [folds_of(design, 2, rng)[0] == 1 for _ in range(self.splits)]

        def select(y: Outcome, fdr: float, rng: Rng) -> Selection:
            rates, total, response = np.zeros(p), np.zeros(p), y.response()
            for half in halves:
                first, second = self._two_fits(coded, response, half, rng)
                agreement = np.sign(np.bincount(source, first * second, p))
                mirror = agreement * np.bincount(source, np.abs(first) + np.abs(second), p)
                chosen = mirror >= threshold(mirror.astype(float), fdr, offset=1)
                rates += chosen / max(chosen.sum(), 1) / self.splits
                total += mirror
            return Selection(np.flatnonzero(by_inclusion_rate(rates, total, fdr)), rates)

        return select

    def _two_fits(self, design: Design, y: FloatArray, half: BoolArray, rng: Rng) -> FloatArray:
        """The lasso's coefficients on `half`, and those of least squares on the rest, with shape (2, p)."""
        coefficients = np.zeros((2, design.X.shape[1]))
        first, second = design.take(np.flatnonzero(half)), design.take(np.flatnonzero(~half))
        if np.ptp(first.within(y[half])) == 0:
            return coefficients
        lasso = Lasso(first.X, adjust=first.fixed, training=folds_of(first, self.folds, rng))
        outcome = Continuous(y[half]).stratified(first.strata)
        coefficients[0] = lasso.fit(outcome, lasso.cross_validate(outcome).best)
        support = np.flatnonzero(coefficients[0])
        columns = np.hstack(
            [second.within(second.X[:, support]), explained_basis(len(second.X), second.fixed)]
        )
        coefficients[1, support] = np.linalg.lstsq(columns, y[~half])[0][: len(support)]
        return coefficients


def by_inclusion_rate(rates: FloatArray, strength: FloatArray, fdr: float) -> BoolArray:
    """Drop the smallest of `rates` (p,) while they sum to at most `fdr`, and keep the rest.

    Variables that every split selects have equal rates. As in the authors' code they are dropped one at a
    time, not all together. The one of least `strength` (p,) goes first.
    """
    order = np.lexsort((strength, rates))
    kept = np.zeros(len(rates), dtype=bool)
    kept[order] = np.cumsum(rates[order]) > fdr
    return kept
