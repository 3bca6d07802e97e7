"""How well a score predicts, with 95% intervals.

All measures but the calibration slope are ratios of sums over rows. Their variances come from each subject's
influence on the ratio (the infinitesimal jackknife), and a gain's from the difference of two influences.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from knockbench.analysis.regression import Regression
from knockbench.analysis.shrinkage import Interval, ordinary
from knockbench.arrays import FloatArray, IntArray
from knockbench.data.outcomes import Outcome
from knockbench.data.strata import Strata
from knockbench.validation.cohort import Cohort
from knockbench.validation.concordance import concordant_pairs
from knockbench.validation.score import Predictions

WITHIN = "_within_strata"


class Estimate(NamedTuple):
    """A value, and how much each row (n,) moves it."""

    value: float
    influence: FloatArray


@dataclass(frozen=True)
class Intervals:
    """Intervals for estimates from rows that are independent between the codes `subject` (n,)."""

    subject: IntArray

    def reach(self, estimate: Estimate) -> float:
        """Half the width of Student's interval."""
        sums = np.bincount(self.subject, estimate.influence)
        freedom = max(len(sums) - 1, 1)
        return float(stdtrit(freedom, 0.975) * np.sqrt(sums @ sums * len(sums) / freedom))

    def plain(self, estimate: Estimate) -> Interval:
        """Symmetric."""
        value, reach = estimate.value, self.reach(estimate)
        return Interval(value, value - reach, value + reach)

    def positive(self, estimate: Estimate) -> Interval:
        """Symmetric on the log scale."""
        value = estimate.value
        factor = float(np.exp(min(self.reach(estimate) / value, 50))) if value > 0 else 1.0
        return Interval(value, value / factor, value * factor)

    def explained(self, estimate: Estimate) -> Interval:
        """For R^2, from the share that is left unexplained."""
        left = self.positive(Estimate(1 - estimate.value, estimate.influence))
        return Interval(estimate.value, 1 - left.high, 1 - left.low)

    def share(self, estimate: Estimate, cases: int) -> Interval:
        """Wilson's interval for as many trials as give this variance; at 0 or 1, for so many `cases`."""
        value = estimate.value
        pull = self.reach(estimate) ** 2 / (value * (1 - value)) if 0 < value < 1 else 1.96**2 / cases
        reach = np.sqrt(pull * value * (1 - value) + pull**2 / 4)
        return Interval(value, *(float((value + pull / 2 + side * reach) / (1 + pull)) for side in (-1, 1)))


def ratio(above: FloatArray, below: FloatArray) -> Estimate:
    """sum(above) / sum(below), which is NaN if there is nothing below."""
    total = below.sum() or np.nan
    value = float(above.sum() / total)
    return Estimate(value, (above - value * below) / total)


def intervals_of(cohort: Cohort) -> Intervals:
    """Those that allow for a cohort's subjects."""
    subject = cohort.design.subject
    return Intervals(np.arange(len(cohort.X)) if subject is None else subject)


def measures(predictions: Predictions, cohort: Cohort, fold: IntArray | None = None) -> dict[str, Interval]:
    """Every measure that suits the outcome, by name. Those of several classes are averaged.

    Scores from different fits are not comparable, so with the codes `fold` (n,) pairs are taken within folds.
    """
    sides = [
        (Predictions(*row), y) for *row, y in zip(*predictions, cohort.outcomes, strict=True) if y is not None
    ]
    (first, y), n, strata = sides[0], len(cohort.X), cohort.design.strata
    intervals, fold = intervals_of(cohort), np.zeros(n, np.intp) if fold is None else fold
    cases, found = min(y.informative_rows()[0] for _, y in sides), {}

    def add(
        name: str, suffix: str, own: Estimate, base: Estimate, interval: Callable[[Estimate], Interval]
    ) -> None:
        gain = Estimate(own.value - base.value, own.influence - base.influence)
        found[name + suffix], found[f"{name}_adjusters{suffix}"] = interval(own), interval(base)
        found[f"{name}_gain{suffix}"] = intervals.plain(gain)

    for suffix, codes in {"": np.zeros(n, np.intp), WITHIN: strata}.items():
        if codes is None:
            continue
        cells = codes * (fold.max() + 1) + fold
        own = _mean([concordance(each.score, y, cells) for each, y in sides])
        base = _mean([concordance(each.adjusters_score, y, cells) for each, y in sides])
        add("concordance", suffix, own, base, lambda estimate: intervals.share(estimate, cases))
        if y.has_intercept and not y.is_classes:
            groups = Strata(codes) if suffix else None
            own, base = (
                _r2(first.observed, mean, groups) for mean in (first.expected, first.adjusters_expected)
            )
            add("r2", suffix, own, base, intervals.explained)

    if len(predictions.score) == 1:
        found |= _calibration_slope(first.score, y, cohort, fold)
    if y.kind != "ordinal":
        errors = [each.observed - each.expected for each, _ in sides]
        if y.is_quadratic:
            found["observed_minus_expected"] = intervals.plain(ratio(errors[0], np.ones(n)))
        elif len(predictions.score) == 1:
            found["observed_over_expected"] = intervals.positive(ratio(first.observed, first.expected))
        if y.is_classes:
            found["brier"] = intervals.positive(_mean([ratio(error**2, np.ones(n)) for error in errors]))
    return {name: interval for name, interval in found.items() if np.isfinite(interval).all()}


def _mean(estimates: Sequence[Estimate]) -> Estimate:
    values, influences = zip(*estimates, strict=True)
    return Estimate(float(np.mean(values)), np.mean(influences, axis=0))


def concordance(score: FloatArray, y: Outcome, strata: IntArray) -> Estimate:
    """Harrell's C, over the pairs within the codes `strata` (n,)."""
    value, influence = ratio(*concordant_pairs(score, y, strata))
    return Estimate(value, 2 * influence)  # the sums count each pair twice


def _r2(observed: FloatArray, expected: FloatArray, strata: Strata | None) -> Estimate:
    """1 - sum(errors^2) / sum(deviations^2). With `strata`, both are taken about each stratum's mean."""
    errors: FloatArray = observed - expected
    deviations: FloatArray = observed - observed.mean()
    if strata is not None:
        errors, deviations = strata.centred(errors), strata.centred(deviations)
    left, influence = ratio(errors**2, deviations**2)
    return Estimate(1 - left, -influence)


def _calibration_slope(score: FloatArray, y: Outcome, cohort: Cohort, fold: IntArray) -> dict[str, Interval]:
    """The score's coefficient in a regression of the outcome (Cox 1958). It is 1 if the score is right."""
    centred = Strata(fold).centred(score)
    if (spread := centred.std()) <= 1e-9 * np.abs(score).max():
        return {}
    regression = Regression(y, cohort.design, np.ones(len(y), bool), robust=y.is_quadratic)
    value, error, settled = regression.fit(centred[:, None] / spread)[0].contrasts(np.array([[1 / spread]]))
    return {"calibration_slope": ordinary(value[0], error[0])} if settled[0] else {}
