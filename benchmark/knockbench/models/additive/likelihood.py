"""An outcome's likelihood near the current fit, as a linear regression with independent errors of variance 1.

An outcome has one linear predictor, or one for each class, so rows come as (predictors, n). An effect with
the values f (n,) in term t adds f times `placement[t]` to the predictors, and has the column f times
`loading[t]` in the regression.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import softmax

from knockbench.arrays import FloatArray, IntArray
from knockbench.data.outcomes import Outcome
from knockbench.data.strata import Strata
from knockbench.models.additive.noise import fit_noise
from knockbench.models.additive.settings import Settings

_LONGEST_STEP = 8.0  # the largest working residual of one row, on the link scale
# Where a fit separates the classes the loss is flat, and its quadratic would let the strongest effect go
# (Hauck and Donner 1977). So the fit is drawn back until it has this share of the null fit's curvature.
_LEAST_SHARE = 0.2
_LEAST_WEIGHT = 1e-4  # keeps a row that is fitted perfectly from dividing by 0
_OUTLIER_CAP = 5.0  # of a count's Pearson residual, and of a survivor's martingale residual
_MOST_OVERDISPERSION = 3.0  # a larger moment estimate is unreliable, and would mute large counts


@dataclass(frozen=True)
class Subjects:
    """Whitens a regression in which the rows of a subject are correlated, as by a random intercept."""

    subject: IntArray  # (n,)
    root: FloatArray  # (predictors, n): the regression's column for an intercept
    inflation: FloatArray | float = 1.0  # (predictors, subjects): of the variance of each subject's mean

    def totals(self, rows: FloatArray) -> FloatArray:
        """Sums (..., subjects) over each subject's rows of (..., n)."""
        n = len(self.subject)
        member = sparse.csr_array((np.ones(n, rows.dtype), (self.subject, np.arange(n))))
        return (member @ rows.reshape(-1, n).T).T.reshape(*rows.shape[:-1], -1)

    def whiten(self, rows: FloatArray) -> FloatArray:
        """Columns (..., predictors, n), with each subject's weighted mean divided by its inflation's root."""
        weight = self.totals(self.root**2) + 1e-12
        share = (1 - np.power(self.inflation, -0.5)) / weight
        root = self.root.astype(rows.dtype)
        return rows - root * (share.astype(rows.dtype) * self.totals(rows * root))[..., self.subject]

    def fitted(self, residuals: FloatArray, has_scale: bool) -> "Subjects":
        """With the inflation that the moments of residuals (draws, predictors, n) give.

        Under a random intercept it is 1 + its variance times the subject's weight. Other outcomes get
        1 + (rows - 1) times a correlation, because a Cox model's weights depend on the outcome.
        """
        weight = self.totals(self.root**2) + 1e-12
        between = np.mean(self.totals(residuals * self.root) ** 2, axis=0)
        size, within = self.totals(np.ones(self.root.shape)) - 1, 1.0
        if has_scale:
            total = np.sum(residuals**2) / len(residuals)
            size = weight
            within = max((total - np.sum(between / weight)) / (self.root.size - weight.size), 1e-3)
        excess = np.sum(between / within - weight) / np.sum(weight * size)
        return replace(self, inflation=1 + max(float(excess), 0.0) * size)


@dataclass(frozen=True)
class Conditioning:
    """Projects each matched stratum's intercept out of a regression, as the conditional likelihood does."""

    matched: Strata
    root: FloatArray  # (1, n): the regression's column for an intercept

    def whiten(self, rows: FloatArray) -> FloatArray:
        """Columns (..., 1, n), less their fit in each stratum."""
        root = self.root.astype(rows.dtype)
        means = self.matched.sums(rows * root) / (self.matched.sums(root**2) + 1e-12)
        return rows - root * self.matched.spread(means)


@dataclass(frozen=True)
class Working:
    """The regression."""

    loading: FloatArray  # (terms, predictors, n)
    fitted: FloatArray  # (predictors, n): the current predictor's column
    residual: FloatArray  # (predictors, n): the response is the sum of these two
    intercept: FloatArray | None = None  # (1, n): a further free column, if the outcome's scale is unknown
    shrinkage: float = 1.0  # the root of the mean weight, over that under no effects
    subjects: Subjects | None = None
    dispersion: float = 1.0  # the residuals' variance where the effects are judged, over that in all rows
    strata: "Conditioning | None" = None

    @property
    def has_link(self) -> bool:
        """Whether a continuous outcome was fitted as a curve in its predictor."""
        return self.intercept is not None and not np.array_equal(self.loading[0], self.intercept)

    def whiten(self, rows: FloatArray) -> FloatArray:
        """Columns (..., predictors, n) whose errors are independent also within subjects."""
        for step in (self.strata, self.subjects, self.strata if self.subjects else None):
            rows = rows if step is None else step.whiten(rows)
        return rows


class Likelihood:
    """One outcome, with its terms' `placement` (terms, predictors, n) and any subjects."""

    def __init__(
        self,
        y: Outcome,
        placement: FloatArray,
        subject: IntArray | None,
        matched: Strata | None,
        extremity: FloatArray | None,
        settings: Settings,
    ) -> None:
        self.matched, self.extremity = matched, extremity
        self.y, self.placement, self.settings = y.standardised()[0], placement, settings
        # A link would change what it means for an effect to differ between the arms, or between matched rows.
        self.linked = len(placement) == y.predictors and matched is None and settings.uses("link")
        self.subject, self.count = subject, np.ones(len(y))  # each row's frequency weight
        self.share = 1.0 if subject is None else (subject.max() + 1) / len(y)
        if subject is not None and y.is_same_within(subject):
            # A subject's outcome is merely repeated in each row, so its rows count once together.
            self.subject, self.count = None, 1 / np.bincount(subject)[subject]
        self.start = np.zeros(placement.shape[1:])
        if y.predictors == 1:
            self.start += self.y.offset(self.count)
        self.overdispersion, self.excess = 1.0, 1.0  # the second is the first without its bound
        self.null_weight: float | None = None

    def approximate(self, draws: FloatArray) -> Working:
        """The regression near the mean of draws (any, predictors, n) of the predictor."""
        eta, intercept, shrinkage = draws.mean(axis=0), None, 1.0
        if self.y.is_quadratic:
            within = eta[0] if self.matched is None else self.matched.centred(eta[0])
            slope, precision, residual = fit_noise(
                within, self.y.response(), self.extremity, self.linked, self.share, self.settings
            )
            intercept = (precision * np.sqrt(self.count))[None]
            root, residual = slope * intercept, (residual * np.sqrt(self.count))[None]
        else:
            score, weight = self._derivatives(draws)
            self.null_weight = self.null_weight or self._information(weight)
            separable = self.y.is_classes and self.settings.uses("separation")
            while separable and self._information(weight) < _LEAST_SHARE * self.null_weight:
                draws = self.start + 0.9 * (draws - self.start)
                eta, (score, weight) = draws.mean(axis=0), self._derivatives(draws)
            root, shrinkage = np.sqrt(weight), min(np.sqrt(self._information(weight) / self.null_weight), 1)
            residual = score / root

        def weigh(predictors: FloatArray) -> FloatArray:
            if self.y.predictors > 1:  # diag(p) - pp' is R'R for R = diag(root) (I - 1p')
                probabilities = root**2 / np.sum(root**2, axis=0)
                predictors = predictors - np.sum(probabilities * predictors, axis=-2, keepdims=True)
            return root * predictors

        loading, residuals = weigh(self.placement), residual - weigh(draws - eta)
        subjects, dispersion = None, 1.0
        if self.subject is not None:
            subjects = Subjects(self.subject, root).fitted(residuals, self.y.is_quadratic)
        if self.y.is_quadratic and self.settings.uses("sandwich"):
            squares, weight = np.mean(residuals[:, 0] ** 2, axis=0) / self.count, loading[-1, 0] ** 2
            dispersion = max(float(weight @ squares / (weight.sum() * squares.mean() + 1e-300)), 1.0)
        strata = None if self.matched is None else Conditioning(self.matched, root)
        return Working(loading, weigh(eta), residual, intercept, shrinkage, subjects, dispersion, strata)

    def _information(self, weight: FloatArray) -> float:
        """The mean curvature of the loss. With several classes, `weight` holds their probabilities."""
        if self.y.predictors > 1:
            weight = weight * (1 - weight / weight.sum(axis=0))
        return float(weight.mean())

    def _derivatives(self, draws: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Minus the gradient and the weights, (predictors, n), averaged over the draws.

        Those at the mean alone would trust a fit that separates the rows.
        """
        y = self.y
        if self.matched is not None:
            score, weight = self._conditional(draws[:, 0], self.matched)
        elif y.predictors > 1:
            probabilities = softmax(draws, axis=1).mean(axis=0) + _LEAST_WEIGHT
            observed = y.response() == np.arange(y.predictors)[:, None]
            return self.count * (observed - probabilities), self.count * probabilities
        elif y.overdisperses:
            score, weight = self._negative_binomial(y.response(), np.exp(np.minimum(draws[:, 0], 50)))
            score, weight = self.count * score, self.count * weight
        else:
            _, score, weight = y.derivatives(draws[:, 0], np.tile(self.count, (len(draws), 1)))
            if not y.is_classes:
                score, weight = self._robust_cox(score, weight)
        score, weight = score.mean(axis=0, keepdims=True), weight.mean(axis=0, keepdims=True)
        return score, np.maximum(weight, np.maximum(np.abs(score) / _LONGEST_STEP, _LEAST_WEIGHT))

    def _robust_cox(self, martingale: FloatArray, weight: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Cox's score and weight, allowing for hazards that are far from proportional.

        Rows of high risk then survive for long, and null columns would be fitted to their huge residuals.
        """
        if self.settings.uses("outliers"):
            huber = _OUTLIER_CAP / np.maximum(-martingale, _OUTLIER_CAP)
            martingale, weight = huber * martingale, huber * weight
        return self._quasi(martingale, weight, weight)

    def _conditional(self, draws: FloatArray, matched: Strata) -> tuple[FloatArray, FloatArray]:
        """Minus the gradient of a conditional likelihood, and row weights for a regression within the strata.

        The weights are scaled so that the regression has the exact information in the direction of the score.
        """
        _, score, weight = self.y.derivatives(draws, np.tile(self.count, (len(draws), 1)))
        direction, mean_weight = score.mean(axis=0), weight.mean(axis=0) + 1e-12
        product = self.y.hessian_times(direction[:, None], draws.mean(axis=0), self.count)[:, 0]
        exact = matched.sums(direction * product)
        rough = matched.sums(mean_weight * matched.centred(direction, mean_weight) ** 2)
        weight = weight * matched.spread(np.clip(exact / (rough + 1e-300), 0.5, 2))
        if not self.y.overdisperses:
            return score, weight
        dispersion = matched.spread(self._stratum_dispersion(direction, mean_weight, matched))
        score, weight = score / dispersion, weight / dispersion
        # Conditioning takes each row's share of its stratum's weight out of the variance of its score.
        variance = weight * (1 - weight / matched.spread(matched.sums(weight) + 1e-300))
        return self._quasi(score, weight, variance)

    def _stratum_dispersion(self, residual: FloatArray, mean: FloatArray, matched: Strata) -> FloatArray:
        """Each stratum's variance over the multinomial's, which grows with its mean (negative binomial)."""
        pearson, level = matched.sums(residual**2 / mean), matched.sums(mean) / matched.sizes
        freedom = (matched.sizes - 1) * (level > 1e-6)
        for _ in range(3):
            damping = level / (1 + self.overdispersion * level) ** 2
            excess = damping @ (pearson - freedom) / (damping @ (freedom * level) + 1e-12)
            self.overdispersion = float(np.clip(excess, 1e-4, _MOST_OVERDISPERSION))
        return 1 + self.overdispersion * level

    def _negative_binomial(self, counts: FloatArray, mean: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Minus the gradient, and the curvature, with the overdispersion estimated from the moments."""
        given = counts
        for _ in range(3):
            if self.settings.uses("outliers"):  # Huber's bound on the Pearson residual
                reach = _OUTLIER_CAP * np.sqrt(1 + mean + self.excess * mean**2)
                # A count ten times as far out as the cap is taken as mistyped, and gets no residual.
                counts = np.where(given > mean + 10 * reach, mean, np.minimum(given, mean + reach))
            damping = (1 + self.overdispersion * mean) ** -2
            excess = np.sum(damping * ((counts - mean) ** 2 - counts)) / np.sum(damping * mean**2)
            self.excess = max(float(excess), 0.0)
            self.overdispersion = float(np.clip(excess, 1e-4, _MOST_OVERDISPERSION))
        inflation = 1 + self.overdispersion * mean
        score, weight = (counts - mean) / inflation, mean * (1 + self.overdispersion * counts) / inflation**2
        return self._quasi(score, weight, weight)

    def _quasi(
        self, score: FloatArray, weight: FloatArray, variance: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """The quasi-likelihood's score and weight, if the scores vary more than the model's `variance`."""
        beyond = max(np.sum(score**2) / (variance.sum() + 1e-300), 1) if self.settings.uses("quasi") else 1
        return score / beyond, weight / beyond
