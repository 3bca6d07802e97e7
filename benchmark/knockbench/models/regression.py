"""Regression on a few columns, for every outcome type."""

from dataclasses import dataclass

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.data.columns import standardise
from knockbench.data.outcomes import Derivatives, Outcome


def explained_basis(n: int, adjust: FloatArray | None) -> FloatArray:
    """Orthonormal columns that span an intercept, which comes first, and the (n, a) matrix `adjust`."""
    intercept = np.full((n, 1), n**-0.5)
    if adjust is None:
        return intercept
    vectors, values, _ = np.linalg.svd(standardise(adjust), full_matrices=False)
    return np.hstack([intercept, vectors[:, values > 1e-8 * n**0.5]])


@dataclass(frozen=True)
class Fit:
    """A model at the linear predictor `eta`, with the derivatives of its loss there."""

    y: Outcome
    coef: FloatArray  # (k,)
    eta: FloatArray  # (n,)
    weights: FloatArray  # (n,)
    at: Derivatives

    def information(self, X: FloatArray) -> FloatArray:
        """X'HX, with a trace of a ridge: it is singular for a Cox model's intercept and under separation."""
        matrix = X.T @ self.y.hessian_times(X, self.eta, self.weights)
        return matrix + 1e-11 * (1 + np.trace(matrix)) / len(matrix) * np.eye(len(matrix))

    @property
    def pearson(self) -> float:
        """The sum of squared Pearson residuals."""
        return float(np.sum(self.at.residual**2 / np.maximum(self.at.curvature, 1e-300)))


def regress(basis: FloatArray, y: Outcome) -> Fit:
    """The maximum-likelihood fit on the orthonormal columns of `basis`, of shape (n, k).

    Counts are reweighted to a negative binomial variance, with its dispersion from the residuals' moments.
    """
    n, k = basis.shape
    ones = np.ones(n)
    fit = newton(basis, y, basis.T @ (y.offset(ones) * ones), ones, np.zeros(k))
    if y.overdisperses:
        for _ in range(2):  # the dispersion barely moves after the second round
            _, error, mean = y.derivatives(fit.eta, ones)
            correction = np.count_nonzero(mean) / max(n - k - y.absorbed, 1)
            excess = np.sum(correction * error**2 - mean) / np.sum(mean**2)
            fit = newton(basis, y, fit.coef, 1 / (1 + max(excess, 0) * mean), np.zeros(k))
    return fit


def newton(design: FloatArray, y: Outcome, start: FloatArray, weights: FloatArray, ridge: FloatArray) -> Fit:
    """The fit with the least loss plus sum(ridge coef^2) / 2, from the coefficients `start`."""

    def evaluate(coef: FloatArray) -> tuple[Fit, float]:
        eta = design @ coef
        at = y.derivatives(eta, weights)
        return Fit(y, coef, eta, weights, at), float(at.loss + ridge @ coef**2 / 2)

    fit, objective = evaluate(start)
    for _ in range(50):  # a fit that exists needs about six; under separation, each step gains one digit
        score = design.T @ fit.at.residual - ridge * fit.coef
        step = np.linalg.solve(fit.information(design) + np.diag(ridge), score)
        if score @ step <= 1e-12 * (fit.pearson / len(design) if y.has_dispersion else 1):
            break
        trials = (evaluate(fit.coef + length * step) for length in 0.5 ** np.arange(30))
        better = next((trial for trial in trials if trial[1] < objective), None)
        if better is None:
            break
        fit, objective = better
    return fit


def subject_sums(values: FloatArray, subject: IntArray) -> FloatArray:
    """The sum of `values` (n, ...) over each subject's rows, with shape (subjects, ...)."""
    sizes = np.bincount(subject)
    return np.add.reduceat(values[np.argsort(subject, kind="stable")], sizes.cumsum() - sizes)
