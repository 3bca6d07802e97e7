"""Classical tests with a multiplicity correction: one variable at a time, or all in one regression."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from knockbench.arrays import BoolArray, FloatArray, Rng
from knockbench.checks import check_choice
from knockbench.contract.protocols import Method, Selector
from knockbench.contract.results import Selection
from knockbench.data.columns import contrasts_of, standardise
from knockbench.data.design import ANY_LOSS, Design
from knockbench.data.outcomes import Outcome
from knockbench.errors import NotApplicable
from knockbench.models.regression import Fit, explained_basis, regress
from knockbench.models.saddlepoint import law_of
from knockbench.models.score_tests import NOTABLE, ROUNDING, ScoreTests, check_subjects, factor_terms, tail
from knockbench.testing.p_values import BENJAMINI_HOCHBERG, CORRECTIONS, select_by_p_values

_EVENTS_PER_TERM = 4  # with fewer, Wald tests are far too liberal
# A variance inflation factor above this marks an infinite coefficient, as when all carriers fall ill.
_DIVERGED = 1e4


@dataclass(frozen=True)
class MarginalTests(Method):
    """Test each variable alone, given any adjustment covariates, and correct for multiplicity.

    The tests are t or F tests for a continuous outcome, score tests for logistic and Cox models, and
    quasi-likelihood score tests for counts, which allow overdispersion. A score that a few rows carry, as a
    rare marker's is, gets a saddlepoint tail. With subjects the variance is cluster-robust. A variable that
    is merely correlated with a signal fails its test too, so under correlation the FDR is not controlled.

    Parameters
    ----------
    correction : {"bh", "by", "holm"}
        Benjamini-Hochberg, Benjamini-Yekutieli, or Holm's rule, which bounds the chance of any error.
    """

    correction: str = "bh"

    takes = ANY_LOSS
    one_fit = True
    description = "a test of each variable alone, with a correction for multiplicity"
    caveat = "the target holds for marginal associations, so a mere correlate of a true marker counts as true"

    def __post_init__(self) -> None:
        check_choice("correction", self.correction, CORRECTIONS)

    @property
    def references(self) -> Sequence[str]:
        return (CORRECTIONS[self.correction],)

    def prepare(self, design: Design, fdr: float, rng: Rng) -> Selector:
        basis = explained_basis(len(design.X), design.fixed)
        tests = ScoreTests(design.X, design.categorical, basis, design.subject, design.matched)
        return lambda y, fdr, rng: select_by_p_values(tests.p_values(y), fdr, self.correction)


@dataclass(frozen=True)
class RegressionTests(Method):
    """Benjamini-Hochberg on the Wald tests of one multiple regression.

    The model is linear, logistic, overdispersed Poisson, proportional odds or Cox. A column that is a
    combination of others has no coefficient of its own, and is not tested. Wald tests are wrong for a rare
    marker, and for rows that share a subject, so there the score test of `MarginalTests` takes their place,
    given all the other columns.

    Parameters
    ----------
    intercept : bool
        Whether the model has one. A Cox model always has its baseline hazard.
    wald_only : bool
        Keep the Wald test for rare markers too, as a textbook regression does.
    """

    intercept: bool = True
    wald_only: bool = False

    takes = ANY_LOSS - {"multiclass"}
    one_fit = True
    references = (BENJAMINI_HOCHBERG,)
    description = "the Wald tests of one multiple regression, with the Benjamini-Hochberg procedure"
    caveat = "the target holds only approximately, and only if the regression model is right"

    def __post_init__(self) -> None:
        check_choice("intercept", self.intercept, (True, False))
        check_choice("wald_only", self.wald_only, (True, False))

    def prepare(self, design: Design, fdr: float, rng: Rng) -> Selector:
        X, categorical, adjust = design.X, design.categorical, design.fixed
        n, p = X.shape
        terms, source = contrasts_of(X, categorical)
        matrix = terms if adjust is None else np.hstack([terms, adjust])
        if n <= (width := matrix.shape[1] + self.intercept + design.absorbed):
            raise NotApplicable(f"needs more rows than terms, but has {n} rows and {width} terms")
        matrix = design.within(matrix)
        if self.intercept:
            matrix = np.column_stack([standardise(matrix), np.ones(n)])
        else:
            norms = np.linalg.norm(matrix, axis=0)
            matrix = matrix / np.where(norms > 0, norms, 1) * n**0.5
        values, vectors = np.linalg.eigh(matrix.T @ matrix / n)
        spanning = values > ROUNDING
        estimable = np.sum(vectors[: len(source), ~spanning] ** 2, axis=1) < ROUNDING
        rotation = vectors[:, spanning] / np.sqrt(n * values[spanning])
        contrasts, source = rotation[: len(source)][estimable], source[estimable]
        check_subjects(design.subject, rotation.shape[1])
        factors, dof = factor_terms(source), n - rotation.shape[1]

        def select(y: Outcome, fdr: float, rng: Rng) -> Selection:
            if y.is_quadratic:
                coordinates = y.response() @ matrix @ rotation
                eta, ones = matrix @ (rotation @ coordinates), np.ones(n)
                fit, spread = Fit(y, coordinates, eta, ones, y.derivatives(eta, ones)), contrasts
            else:
                basis = matrix @ rotation
                _check_events(y, basis.shape[1])
                fit = regress(basis, y)
                if y.is_classes and fit.at.loss < 1e-3:
                    raise NotApplicable("the columns separate the classes, so the regression has no fit")
                spread = np.linalg.solve(fit.information(basis), contrasts.T).T
            coefficients = contrasts @ fit.coef
            chi2, df = np.zeros(p), np.zeros(p)
            chi2[source], df[source] = coefficients**2 / np.vecdot(contrasts, spread), 1
            for block in factors:
                j = source[block.start]
                chi2[j], df[j] = _quadratic_form(coefficients[block], contrasts[block] @ spread[block].T)
            found = tail(y, chi2, df, fit.pearson, dof - y.absorbed)
            if self.wald_only and design.subject is None:
                return select_by_p_values(found, fdr)
            inflation = (
                np.vecdot(contrasts, spread) / np.vecdot(contrasts, contrasts) * fit.at.curvature.mean()
            )
            notable = (found[source] < chdtrc(1, NOTABLE**2)) | (inflation > _DIVERGED)
            doubtful = source[notable]
            if design.subject is None:
                doubtful = doubtful[_are_lumpy(matrix @ (rotation @ spread[notable].T), fit)]
            for j in np.unique(doubtful):
                found[j] = _given_the_rest(design, j, y)
            return select_by_p_values(found, fdr)

        return select


def _are_lumpy(weights: FloatArray, fit: Fit) -> BoolArray:
    """Which coefficients, each a sum of residuals with `weights` (n, m), may be far from normal.

    Outside the linear model, a fit can absorb the few rows that carry a coefficient, so the residuals' law is
    taken without any column.
    """
    if not fit.y.is_quadratic:
        fit = regress(explained_basis(len(weights), None), fit.y)
    return law_of(fit).is_lumpy(weights)


def _given_the_rest(design: Design, j: int, y: Outcome) -> float:
    """The score test of column j, in the model that holds all the others."""
    rest, own = (
        design.take(columns=np.delete(np.arange(design.X.shape[1]), j)),
        design.take(columns=np.array([j])),
    )
    others = design.within(contrasts_of(rest.X, rest.categorical)[0])
    basis = explained_basis(len(y), others if design.fixed is None else np.hstack([others, design.fixed]))
    return float(ScoreTests(own.X, own.categorical, basis, design.subject, design.matched).p_values(y)[0])


def _quadratic_form(estimate: FloatArray, covariance: FloatArray) -> tuple[float, int]:
    """The chi-squared statistic of an estimate, and its degrees of freedom."""
    values, vectors = np.linalg.eigh(covariance)
    kept = values > ROUNDING * values[-1]
    return float(np.sum((estimate @ vectors[:, kept]) ** 2 / values[kept])), int(kept.sum())


def _check_events(y: Outcome, terms: int) -> None:
    events, what = y.informative_rows()
    if events < _EVENTS_PER_TERM * terms:
        raise NotApplicable(f"needs {_EVENTS_PER_TERM} {what} for each of {terms} terms, but has {events:g}")
