"""Classical tests with a multiplicity correction: one variable at a time, or all in one regression."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, fdtrc

from knockbench.arrays import BoolArray, FloatArray, IntArray, Rng
from knockbench.checks import check_choice
from knockbench.contract.protocols import Method, Selector
from knockbench.contract.results import Selection
from knockbench.data.columns import contrasts_of, standardise
from knockbench.data.design import Design
from knockbench.data.outcomes import Outcome
from knockbench.errors import NotApplicable
from knockbench.models.regression import explained_basis, regress
from knockbench.testing.p_values import BENJAMINI_HOCHBERG, CORRECTIONS, select_by_p_values

_ROUNDING = 1e-10  # a share of a column's variance that is taken for none
_EVENTS_PER_TERM = 4  # with fewer, Wald tests are far too liberal


@dataclass(frozen=True)
class MarginalTests(Method):
    """Test each variable alone, given any adjustment covariates, and correct for multiplicity.

    The tests are t or F tests for a continuous outcome, score tests for logistic and Cox models, and
    quasi-likelihood score tests for counts, which allow overdispersion. A variable that is merely correlated
    with a signal fails its test too, so under correlation the FDR is not controlled.

    Parameters
    ----------
    correction : {"bh", "by"}
        Benjamini-Hochberg or Benjamini-Yekutieli.
    """

    correction: str = "bh"

    takes = frozenset({"categorical", "adjust"})
    references = (BENJAMINI_HOCHBERG,)
    description = "a test of each variable alone, with a step-up correction for multiplicity"
    caveat = "the target holds for marginal associations, so a mere correlate of a true marker counts as true"

    def __post_init__(self) -> None:
        check_choice("correction", self.correction, CORRECTIONS)

    def prepare(self, design: Design, fdr: float, rng: Rng) -> Selector:
        X, categorical, adjust = design.X, design.categorical, design.adjust
        n, p = X.shape
        basis = explained_basis(n, adjust)
        dof = n - basis.shape[1]
        if dof < 2:
            raise NotApplicable(f"needs at least {basis.shape[1] + 2} rows, but has {n}")
        terms, source, squares = _residual_terms(X, categorical, basis)

        def select(y: Outcome, fdr: float, rng: Rng) -> Selection:
            fit = regress(basis, y)
            score = fit.at.residual @ terms
            if y.is_quadratic:
                weighed, variance = terms, squares
            else:
                weighed = fit.weigh(terms)
                if adjust is not None:
                    nuisance = fit.weigh(basis)
                    weighed -= nuisance @ np.linalg.solve(fit.information(basis), nuisance.T @ weighed)
                variance = np.einsum("ij,ij->j", weighed, weighed)
            chi2, df = np.zeros(p), np.zeros(p)
            chi2[source], df[source] = score**2 / np.maximum(variance, _ROUNDING), 1
            for block in _factors(source):
                j = source[block.start]
                chi2[j], df[j] = _quadratic_form(score[block], weighed[:, block].T @ weighed[:, block])
            found = _p_values(y, chi2, df, fit.pearson - chi2, dof - df)
            return select_by_p_values(found, fdr, self.correction)

        return select


@dataclass(frozen=True)
class RegressionTests(Method):
    """Benjamini-Hochberg on the Wald tests of one multiple regression.

    The model is linear, logistic, overdispersed Poisson or Cox. A column that is a combination of others has
    no coefficient of its own, and is not tested.

    Parameters
    ----------
    intercept : bool
        Whether the model has one. A Cox model always has its baseline hazard.
    """

    intercept: bool = True

    takes = frozenset({"categorical", "adjust"})
    references = (BENJAMINI_HOCHBERG,)
    description = "the Wald tests of one multiple regression, with the Benjamini-Hochberg procedure"
    caveat = "the target holds only approximately, and only if the regression model is right"

    def __post_init__(self) -> None:
        check_choice("intercept", self.intercept, (True, False))

    def prepare(self, design: Design, fdr: float, rng: Rng) -> Selector:
        X, categorical, adjust = design.X, design.categorical, design.adjust
        n, p = X.shape
        terms, source = contrasts_of(X, categorical)
        matrix = terms if adjust is None else np.hstack([terms, adjust])
        if n <= matrix.shape[1] + self.intercept:
            raise NotApplicable(
                f"needs more rows than terms, but has {n} rows and {matrix.shape[1] + self.intercept} terms"
            )
        if self.intercept:
            matrix = np.column_stack([standardise(matrix), np.ones(n)])
        else:
            norms = np.linalg.norm(matrix, axis=0)
            matrix = matrix / np.where(norms > 0, norms, 1) * n**0.5
        values, vectors = np.linalg.eigh(matrix.T @ matrix / n)
        spanning = values > _ROUNDING
        estimable = np.sum(vectors[: len(source), ~spanning] ** 2, axis=1) < _ROUNDING
        rotation = vectors[:, spanning] / np.sqrt(n * values[spanning])
        contrasts, source = rotation[: len(source)][estimable], source[estimable]
        factors, dof = _factors(source), n - rotation.shape[1]

        def select(y: Outcome, fdr: float, rng: Rng) -> Selection:
            if y.is_quadratic:
                coordinates = y.response() @ matrix @ rotation
                pearson, spread = (
                    float(np.sum((y.response() - matrix @ (rotation @ coordinates)) ** 2)),
                    contrasts,
                )
            else:
                basis = matrix @ rotation
                _check_events(y, basis.shape[1])
                fit = regress(basis, y)
                if y.is_classes and fit.at.loss < 1e-3:
                    raise NotApplicable("the columns separate the two classes, so the regression has no fit")
                coordinates, pearson = fit.coef, fit.pearson
                spread = np.linalg.solve(fit.information(basis), contrasts.T).T
            coefficients = contrasts @ coordinates
            chi2, df = np.zeros(p), np.zeros(p)
            chi2[source], df[source] = coefficients**2 / np.vecdot(contrasts, spread), 1
            for block in factors:
                j = source[block.start]
                chi2[j], df[j] = _quadratic_form(coefficients[block], contrasts[block] @ spread[block].T)
            return select_by_p_values(_p_values(y, chi2, df, pearson, dof), fdr)

        return select


def _residual_terms(
    X: FloatArray, categorical: BoolArray | None, basis: FloatArray
) -> tuple[FloatArray, IntArray, FloatArray]:
    """The terms' non-zero residuals on `basis`, with their columns of X and their sums of squares."""
    terms, source = contrasts_of(X, categorical)
    terms = standardise(terms)
    if basis.shape[1] > 1:
        terms -= basis @ (basis.T @ terms)
    squares = np.einsum("ij,ij->j", terms, terms)
    testable = squares > _ROUNDING * len(X)
    return terms if testable.all() else terms[:, testable], source[testable], squares[testable]


def _factors(source: IntArray) -> list[slice]:
    """The terms of each variable that has more than one."""
    _, starts, sizes = np.unique(source, return_index=True, return_counts=True)
    return [
        slice(start, start + size) for start, size in zip(starts[sizes > 1], sizes[sizes > 1], strict=True)
    ]


def _quadratic_form(estimate: FloatArray, covariance: FloatArray) -> tuple[float, int]:
    """The chi-squared statistic of an estimate, and its degrees of freedom."""
    values, vectors = np.linalg.eigh(covariance)
    kept = values > _ROUNDING * values[-1]
    return float(np.sum((estimate @ vectors[:, kept]) ** 2 / values[kept])), int(kept.sum())


def _p_values(
    y: Outcome, chi2: FloatArray, df: FloatArray, unexplained: FloatArray | float, dof: FloatArray | int
) -> FloatArray:
    """Chi-squared tests, or F tests where the outcome has a scale to estimate. NaN where `df` is 0."""
    df = np.where(df > 0, df, np.nan)
    if not y.has_dispersion:
        return chdtrc(df, np.abs(chi2))
    floor = 1e-20 * (np.ptp(y.response()) ** 2 if y.is_quadratic else 1)  # an exact fit leaves rounding only
    dof = np.where(np.greater(dof, 0), dof, np.full(len(df), np.nan))
    return fdtrc(df, dof, chi2 / df / np.maximum(unexplained / dof, floor))


def _check_events(y: Outcome, terms: int) -> None:
    events, what = y.informative_rows()
    if events < _EVENTS_PER_TERM * terms:
        raise NotApplicable(f"needs {_EVENTS_PER_TERM} {what} for each of {terms} terms, but has {events:g}")
