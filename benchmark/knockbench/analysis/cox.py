"""Cox's model as R's survival package fits and checks it: Efron's rule for ties, and the test of `cox.zph`.

Efron's rule gives each of d tied events a risk set of its own, in which the tied rows count 1, 1 - 1/d, and
so on. Everything follows from one matrix A, with a row for each event and those counts as its entries.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from knockbench.analysis.incidence import FollowUp
from knockbench.arrays import FloatArray, IntArray
from knockbench.data.outcomes import Derivatives
from knockbench.data.risk_sets import RiskSets
from knockbench.data.survival import Survival


class Efron(Survival):
    """Censored times under Efron's partial likelihood, for one fit at a time.

    A weight is 1, or 0 for a row that is left out and has no event.
    """

    def __init__(
        self, time: FloatArray, event: FloatArray, entry: FloatArray | None, strata: IntArray | None
    ) -> None:
        super().__init__(time, event, entry)
        self.strata, n = strata, len(time)
        sets = RiskSets.of(self.time, self.event, self.entry, strata)
        rows = np.flatnonzero(self.event)
        self._rows = rows[np.argsort(sets.stop[rows], kind="stable")]  # the events, in the order of A's rows
        self._moment = sets.stop[self._rows] - 1
        ties, events = np.bincount(self._moment), np.arange(len(rows))
        self._gone = ((events - (ties.cumsum() - ties)[self._moment]) / ties[self._moment])[:, None]
        self._of_moment = sparse.csr_array((np.ones(len(rows)), (self._moment, events)))
        # Going back in time, a row joins the risk sets at its `stop`, and leaves them at its `first`.
        places = np.append(sets.stop, sets.first), np.tile(np.arange(n), 2)
        self._changes = sparse.csr_array((np.repeat([1.0, -1.0], n), places), (sets.count + 1, n))[1:]
        self._transposed = self._changes.T.tocsr()

    def derivatives(self, eta: FloatArray, weights: FloatArray) -> Derivatives:
        """The expected number of events stands for the curvature, which it bounds."""
        risk, totals = self._risks(eta, weights)
        expected = (risk * self._over_events(1 / totals))[:, 0]
        loss = np.log(totals / risk[self._rows]).sum()
        return Derivatives(loss, self.event - expected, expected)

    def hessian_times(
        self, X: FloatArray, eta: FloatArray, weights: FloatArray, clock: FloatArray | float = 1.0
    ) -> FloatArray:
        """HX, with each event's share of the Hessian multiplied by `clock` (events, 1)."""
        risk, totals = self._risks(eta, weights)
        means = self._over_rows(risk * X) / totals
        return risk * (X * self._over_events(clock / totals) - self._over_events(clock * means / totals))

    def row_scores(self, X: FloatArray, eta: FloatArray, weights: FloatArray) -> FloatArray:
        """The score residuals of Lin and Wei (1989)."""
        scores = -self.hessian_times(X, eta, weights)
        scores[self._rows] += self._schoenfeld(X, eta, weights)
        return scores

    def trend_statistics(
        self,
        X: FloatArray,
        eta: FloatArray,
        weights: FloatArray,
        inverse: FloatArray,
        blocks: Sequence[IntArray],
    ) -> list[float]:
        """For each block of columns, the score statistic for coefficients that change with time.

        Time is measured by the Kaplan-Meier curve (Grambsch and Therneau 1994, Biometrika). `inverse` is
        the inverse information of the fit at `eta`.
        """
        used = weights > 0
        follow_up = FollowUp.of(self).take(used)
        times, incidence = follow_up.incidence()
        clock = np.append(0, incidence)[np.searchsorted(times, self.time[self._rows])][:, None]
        clock = clock - clock.mean()
        score = (clock * self._schoenfeld(X, eta, weights)).sum(axis=0)
        cross, own = (X.T @ self.hessian_times(X, eta, weights, power) for power in (clock, clock**2))
        variance = own - cross @ inverse @ cross
        return [float(score[at] @ np.linalg.pinv(variance[np.ix_(at, at)]) @ score[at]) for at in blocks]

    def _schoenfeld(self, X: FloatArray, eta: FloatArray, weights: FloatArray) -> FloatArray:
        """Each event's row of X, less the mean of those at risk."""
        risk, totals = self._risks(eta, weights)
        means = self._of_moment @ (self._over_rows(risk * X) / totals) / np.bincount(self._moment)[:, None]
        return X[self._rows] - means[self._moment]

    def _risks(self, eta: FloatArray, weights: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Each row's risk (n, 1), relative to the largest of its stratum; and each event's total."""
        stratum = np.zeros(len(eta), int) if self.strata is None else self.strata
        largest = np.full(stratum.max() + 1, -np.inf)
        np.maximum.at(largest, stratum, np.where(weights > 0, eta, -np.inf))
        risk = (weights * np.exp(np.clip(eta - largest[stratum], -200, 0)))[:, None]
        # A total holds at least a share of its event's own risk, whatever was lost to rounding.
        return risk, np.maximum(self._over_rows(risk), (1 - self._gone) * risk[self._rows])

    def _over_rows(self, values: FloatArray) -> FloatArray:
        """A @ values, for values of shape (n, k)."""
        at_risk = (self._changes @ values)[::-1].cumsum(axis=0)[::-1]
        return at_risk[self._moment] - self._gone * (self._of_moment @ values[self._rows])[self._moment]

    def _over_events(self, values: FloatArray) -> FloatArray:
        """A' @ values, for values of shape (events, k)."""
        sums = self._transposed @ (self._of_moment @ values).cumsum(axis=0)
        sums[self._rows] -= (self._of_moment @ (self._gone * values))[self._moment]
        return sums
