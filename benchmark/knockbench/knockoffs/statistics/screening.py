"""The paper's screening: a statistic sees only the n columns that do best on their own."""

from collections.abc import Callable, Set
from dataclasses import dataclass

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, Rng
from knockbench.contract.protocols import Importances, Statistic
from knockbench.data.design import Design
from knockbench.data.outcomes import Outcome
from knockbench.errors import InputError
from knockbench.models.boosting.learners import Learners
from knockbench.models.boosting.splines import quantile_bases
from knockbench.models.lasso.fit import baseline


@dataclass(frozen=True)
class Screened(Statistic):
    """Any statistic, applied to the n best columns where there are more. The others get importance 0.

    Originals and knockoffs are screened alike, so the filter's guarantee holds. For a statistic that pairs
    a variable's copies, they are kept or dropped together.
    """

    statistic: Statistic

    @property
    def takes(self) -> Set[str]:
        return self.statistic.takes

    @property
    def posterior(self) -> bool:
        return self.statistic.posterior

    def prepare(self, design: Design, copies: int, rng: Rng) -> Importances:
        """Build the columns' bases, which every outcome shares."""
        n, columns = design.X.shape
        if columns <= n:
            return self.statistic.prepare(design, copies, rng)
        score = marginal_scores(design.X, design.categorical, design.fixed)
        blocks = 1 + copies if self.statistic.pairs_copies else 1

        def importances(y: Outcome, rng: Rng) -> FloatArray:
            best = np.argsort(-score(y).reshape(blocks, -1).max(axis=0), kind="stable")[: n // blocks or 1]
            kept = np.arange(columns).reshape(blocks, -1)[:, np.sort(best)].ravel()
            found = np.asarray(self.statistic.prepare(design.take(columns=kept), copies, rng)(y, rng), float)
            if found.shape != kept.shape:
                raise InputError(f"the statistic returned shape {found.shape} for {len(kept)} columns")
            every = np.zeros(columns)
            every[kept] = found
            return every

        return importances


def marginal_scores(
    Z: FloatArray, categorical: BoolArray | None = None, adjust: FloatArray | None = None
) -> Callable[[Outcome], FloatArray]:
    """A function that scores each column by the squared norm of the null residual on its spline basis.

    A column with few values has a smaller basis, and so a smaller norm by chance alone. Wilson and
    Hilferty's transform puts all on one normal scale, and keeps the order among bases of one size.
    """
    everyone = np.ones((1, len(Z)))
    learners = Learners.build(quantile_bases(Z, categorical), everyone)
    freedom = learners.ranks() - 1
    variance = 2 / (9 * np.maximum(freedom, 1))

    def one_score(y: Outcome) -> FloatArray:
        u = y.derivatives(baseline(y, everyone, adjust), everyone).residual[0]
        mean_square = learners.gains(u / (u.std() or 1.0)) / np.maximum(freedom, 1)
        return np.where(freedom > 0, (np.cbrt(mean_square) - 1 + variance) / np.sqrt(variance), -np.inf)

    return lambda y: np.max([one_score(each) for each in y.one_at_a_time()], axis=0)
