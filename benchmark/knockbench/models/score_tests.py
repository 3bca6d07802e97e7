"""Score tests of each column alone, given some covariates."""

from functools import cached_property

import numpy as np
from scipy.special import chdtrc, fdtrc

from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.data.columns import contrasts_of, standardise
from knockbench.data.outcomes import Outcome
from knockbench.data.strata import Strata
from knockbench.errors import NotApplicable
from knockbench.models.regression import Fit, regress, subject_sums
from knockbench.models.saddlepoint import law_of

ROUNDING = 1e-10  # a smaller share of a column's variance counts as zero
NOTABLE = 1.5  # standard deviations; a smaller score has a p-value above 0.13, whose exact size is immaterial
FEWEST_SUBJECTS = 10  # beyond the number of terms; with fewer, a variance between subjects is mostly noise


class ScoreTests:
    """Tests of the columns of X. Building it does all the work that needs no outcome.

    A category's dummies are made uncorrelated, the rarest first, so that its statistic is a sum of squares of
    which each can get its own tail.

    Parameters
    ----------
    X : array of shape (n, p)
    categorical : mask of shape (p,), or None
    basis : array of shape (n, k)
        Orthonormal columns, from `explained_basis`, that the null model holds.
    subject : array of shape (n,), or None
        Codes of the rows that are not independent.
    matched : Strata, optional
        The design's, so that a column which is constant in each of them is not tested.
    """

    def __init__(
        self,
        X: FloatArray,
        categorical: BoolArray | None,
        basis: FloatArray,
        subject: IntArray | None,
        matched: Strata | None = None,
    ) -> None:
        (n, k), self.p = basis.shape, X.shape[1]
        if n < (least := k + 1 + (1 if matched is None else len(matched))):
            raise NotApplicable(f"needs at least {least} rows, but has {n}")
        check_subjects(subject, k)
        terms, source = contrasts_of(_by_frequency(X, categorical), categorical)
        raw = terms = standardise(terms)
        if matched is not None:
            terms = matched.centred(terms.T).T
        if k > 1:
            terms = terms - basis @ (basis.T @ terms)
        _decorrelate(terms, terms, source)
        squares = np.einsum("ij,ij->j", terms, terms)
        testable = squares > ROUNDING * n
        if not testable.all():
            raw, terms = raw[:, testable], terms[:, testable]
        self.raw, self.terms, self.source, self.squares = raw, terms, source[testable], squares[testable]
        self.basis, self.subject = basis, subject

    def p_values(self, y: Outcome) -> FloatArray:
        """One a column, or NaN for one that cannot be tested. Classes are joined by Bonferroni's rule."""
        found = [self._p_values(regress(self.basis, each)) for each in y.one_at_a_time()]
        return np.minimum(len(found) * np.min(found, axis=0), 1)

    def _p_values(self, fit: Fit) -> FloatArray:
        y, dof = fit.y, max(len(self.basis) - self.basis.shape[1] - fit.y.absorbed, 1)
        plain = y.is_quadratic and y.matched is None
        terms, variance = (self.terms, self.squares) if plain else self._efficient(fit)
        z = fit.at.residual @ terms / np.sqrt(np.maximum(variance, ROUNDING))
        chi2, df = self._by_column(z**2), self._by_column(np.ones(len(z)))
        usual = tail(y, chi2, df, fit.pearson - chi2, dof - df)
        dispersion = max(fit.pearson / dof, 1e-300) if y.has_dispersion else 1.0
        z /= np.sqrt(dispersion)
        if self.subject is not None:
            z /= np.sqrt(_design_effects(fit, terms, variance, dispersion, self.subject, self.basis.shape[1]))
        z, changed = self._with_true_tails(fit, terms, z)
        if self.subject is not None:  # a category's terms may be correlated between subjects
            largest = np.zeros(self.p)
            np.maximum.at(largest, self.source, z**2)
            return np.where(df > 0, df * chdtrc(1, largest), np.nan)
        corrected = chdtrc(df, self._by_column(z**2))
        if y.has_dispersion:  # the saddlepoint does not allow for its estimation
            corrected = np.maximum(corrected, usual)
        return np.where(self._by_column(changed) > 0, corrected, usual)

    @cached_property
    def _largest_share(self) -> float:
        """The largest value of any term, relative to its norm."""
        largest = np.maximum(self.terms.max(axis=0), -self.terms.min(axis=0))
        return float(np.max(largest / np.sqrt(self.squares), initial=0))

    def _by_column(self, values: FloatArray | BoolArray) -> FloatArray:
        return np.bincount(self.source, values, self.p).astype(float)

    def _efficient(self, fit: Fit) -> tuple[FloatArray, FloatArray]:
        """The terms less their weighted regression on the basis, and their information."""
        nuisance = fit.y.hessian_times(self.basis, fit.eta, fit.weights)
        terms = self.terms - self.basis @ np.linalg.solve(
            fit.information(self.basis), nuisance.T @ self.terms
        )
        bent = fit.y.hessian_times(terms, fit.eta, fit.weights)
        _decorrelate(terms, bent, self.source)
        return terms, np.einsum("ij,ij->j", terms, bent)

    def _with_true_tails(self, fit: Fit, terms: FloatArray, z: FloatArray) -> tuple[FloatArray, BoolArray]:
        """The scores, with the saddlepoint's deviates for those far from normal; and which those are."""
        law, notable = law_of(fit), np.flatnonzero(np.abs(z) > NOTABLE)
        if fit.y.is_quadratic and law.is_smooth(self._largest_share):  # the usual case, and the rest is slow
            return z, np.zeros(len(z), bool)
        # A Cox score ignores a constant added to a term, but the law does not, so centre with its variances.
        G, basis = terms[:, notable], self.basis
        if fit.y.matched is not None:  # a conditional score ignores a constant in each stratum
            G, basis = (fit.y.matched.centred(each.T, law.cumulants[0]).T for each in (G, basis))
        weighted = basis.T * law.cumulants[0]
        G -= basis @ np.linalg.lstsq(weighted @ basis, weighted @ G)[0]
        lumpy = law.is_lumpy(G)
        G, changed = G[:, lumpy], np.isin(np.arange(len(z)), notable[lumpy])
        if not fit.y.has_dispersion:  # the information of a few rows is as noisy as their score
            bound = np.abs(fit.at.residual @ G) / (law.unit * law.spread(G))
            z[changed] = z[changed].clip(-bound, bound)
        z[changed] = law.deviates(G, z[changed], _spans(self.raw[:, changed]))
        return z, changed


def tail(
    y: Outcome, chi2: FloatArray, df: FloatArray, unexplained: FloatArray | float, dof: FloatArray | int
) -> FloatArray:
    """Chi-squared tests, or F tests where the outcome has a scale to estimate. NaN where `df` is 0."""
    df = np.where(df > 0, df, np.nan)
    if not y.has_dispersion:
        return chdtrc(df, np.abs(chi2))
    floor = 1e-20 * (np.ptp(y.response()) ** 2 if y.is_quadratic else 1)  # an exact fit leaves rounding only
    dof = np.where(np.greater(dof, 0), dof, np.full(len(df), np.nan))
    return fdtrc(df, dof, chi2 / df / np.maximum(unexplained / dof, floor))


def check_subjects(subject: IntArray | None, terms: int) -> None:
    """Refuse subjects too few for tests that are robust to them, in a model with so many `terms`."""
    if subject is not None and subject.max() + 1 < terms + FEWEST_SUBJECTS:
        raise NotApplicable(f"needs at least {terms + FEWEST_SUBJECTS} subjects, but has {subject.max() + 1}")


def factor_terms(source: IntArray) -> list[slice]:
    """The terms of each variable that has more than one."""
    _, starts, sizes = np.unique(source, return_index=True, return_counts=True)
    return [
        slice(start, start + size) for start, size in zip(starts[sizes > 1], sizes[sizes > 1], strict=True)
    ]


def _by_frequency(X: FloatArray, categorical: BoolArray | None) -> FloatArray:
    """X with each category's levels numbered from the commonest."""
    if categorical is None:
        return X
    X = X.copy()
    for j in np.flatnonzero(categorical):
        _, level, rows = np.unique(X[:, j], return_inverse=True, return_counts=True)
        X[:, j] = np.argsort(np.argsort(-rows, kind="stable"))[level]
    return X


def _decorrelate(terms: FloatArray, bent: FloatArray, source: IntArray) -> None:
    """Gram-Schmidt in place, from each category's last term, in the product terms' H terms = terms' bent."""
    for block in factor_terms(source):
        for j in range(block.stop - 1, block.start, -1):
            size, rest = terms[:, j] @ bent[:, j], slice(block.start, j)
            if size > ROUNDING * len(terms):
                slopes = bent[:, j] @ terms[:, rest] / size
                terms[:, rest] -= np.outer(terms[:, j], slopes)
                if bent is not terms:
                    bent[:, rest] -= np.outer(bent[:, j], slopes)


def _spans(raw: FloatArray) -> FloatArray:
    """How far a carrier typically lies from the rest, in columns where most rows share a value; else 0."""
    distance = np.abs(raw - np.quantile(raw, 0.5, axis=0, method="lower"))
    return np.where((distance == 0).mean(axis=0) >= 0.5, (distance**2).sum(axis=0) / distance.sum(axis=0), 0)


def _design_effects(
    fit: Fit, terms: FloatArray, variance: FloatArray, dispersion: float, subject: IntArray, fitted: int
) -> FloatArray:
    """The factor by which shared subjects multiply each score's variance.

    The sandwich allows any dependence within a subject, but is far too small when a few carriers happen to
    agree. So it is floored by the variance under one correlation for all pairs of a subject's rows.
    """
    variance, count = np.maximum(variance, ROUNDING), subject.max() + 1
    sandwich = np.sum(subject_sums(fit.y.row_scores(terms, fit.eta, fit.weights), subject) ** 2, axis=0)

    def over_pairs(values: FloatArray) -> FloatArray:
        return np.sum(subject_sums(values, subject) ** 2, axis=0) - np.sum(values**2, axis=0)

    spread = np.sqrt(fit.at.curvature)
    correlation = np.clip(
        over_pairs(fit.at.residual) / np.maximum(dispersion * over_pairs(spread), 1e-300), 0, 1
    )
    exchangeable = variance + correlation * over_pairs(spread[:, None] * terms)
    effects = np.maximum(sandwich / dispersion, exchangeable) / variance * count / (count - fitted)
    return np.maximum(effects, ROUNDING)
