"""The lasso, at a penalty whose false discovery rate a bootstrap estimates.

Shen et al. (2019) cite this approach as their reference 12. The code follows an outline of it, not that
paper's text: the choice of the sparse model and the wild bootstrap are ours.
"""

from dataclasses import dataclass
from math import lgamma, log, sqrt

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, IntArray, Rng
from knockbench.checks import check_count
from knockbench.contract.protocols import Method, Selector
from knockbench.contract.results import Selection
from knockbench.data.columns import contrasts_of, standardise
from knockbench.data.design import Design
from knockbench.data.outcomes import Outcome
from knockbench.data.valued import Continuous
from knockbench.models.lasso.fit import Lasso
from knockbench.models.regression import explained_basis


@dataclass(frozen=True)
class BootstrapLasso(Method):
    """The lasso at the least penalty whose mean FDP, on outcomes drawn from a sparse fit, is on target.

    The sparse fit is the least squares fit, to a support on the lasso's path, with the least extended BIC.
    An outcome is drawn by giving each subject's residuals a random sign. All fits are linear: they take a
    binary outcome or a count as a number, and survival as its martingale residuals.

    Parameters
    ----------
    draws : int
        Outcomes drawn from the sparse fit.
    """

    draws: int = 50

    takes = frozenset({"categorical", "adjust", "subject", "strata"})
    caveat = "its FDR is only an estimate, which supposes that the sparse linear fit is the true model"
    description = "the lasso at a penalty set by a bootstrap of its FDR, following an outline of that method"
    references = ("Shen et al. (2019), Cancers, reference 12",)

    def __post_init__(self) -> None:
        check_count("draws", self.draws)

    def prepare(self, design: Design, fdr: float, rng: Rng) -> Selector:
        """Standardise X (n, p)."""
        terms, source = contrasts_of(design.X, design.categorical)
        coded = design.with_columns(standardise(terms))
        lasso = Lasso(coded.X, adjust=design.fixed)
        subject = np.arange(len(terms)) if design.subject is None else design.subject

        def select(y: Outcome, fdr: float, rng: Rng) -> Selection:
            outcome = Continuous(y.response()).stratified(design.strata)
            support, fitted, residuals = _sparse_fit(lasso, coded, outcome)
            signs = rng.choice([-1.0, 1.0], (self.draws, subject.max() + 1))[:, subject]
            drawn = [Continuous(values).stratified(design.strata) for values in fitted + signs * residuals]
            penalties = lasso.penalties(outcome)
            estimates = _mean_fdp(lasso, drawn, penalties, source, _sizes(support, source) > 0, fdr)
            penalty = penalties[np.flatnonzero(estimates <= fdr).max(initial=0)]  # the first selects nothing
            scores = _sizes(lasso.fit(outcome, penalty), source)
            return Selection(np.flatnonzero(scores), scores, {"penalty": float(penalty)})

        return select


def _sparse_fit(lasso: Lasso, design: Design, y: Outcome) -> tuple[BoolArray, FloatArray, FloatArray]:
    """The support (p,) of least extended BIC (Chen and Chen 2008), with its fitted values and residuals (n,).

    Supports of up to n / log n columns are tried. The residuals are scaled up for the degrees of freedom.
    """
    rows, p = design.X.shape
    fixed, values = explained_basis(rows, design.fixed), design.within(y.response())
    n = max(rows - design.absorbed - fixed.shape[1], 2)  # the degrees of freedom without any column
    fits: dict[bytes, tuple[float, BoolArray, FloatArray]] = {}
    for coefficients in lasso.path(y, lasso.penalties(y)):
        support = coefficients != 0
        k = int(support.sum())
        if k > min(n / log(n), n / 2):
            break
        if support.tobytes() not in fits:
            columns = np.hstack([fixed, design.within(design.X[:, support])])
            fitted = columns @ np.linalg.lstsq(columns, values)[0]
            log_models = lgamma(p + 1) - lgamma(k + 1) - lgamma(p - k + 1)  # of size k
            bic = n * log(max(np.sum((values - fitted) ** 2), 1e-300)) + k * log(n) + 2 * log_models
            fits[support.tobytes()] = bic, support, fitted
    _, support, fitted = min(fits.values(), key=lambda fit: fit[0])
    return support, fitted, (values - fitted) * sqrt(rows / (n - support.sum()))


def _mean_fdp(
    lasso: Lasso,
    drawn: list[Outcome],
    penalties: FloatArray,
    source: IntArray,
    true: BoolArray,
    fdr: float,
) -> FloatArray:
    """The mean FDP of the lasso on the `drawn` outcomes, at each of the first of the falling `penalties`.

    It stops once the false selections would exceed the target even with every `true` variable selected.
    """
    estimates = []
    for fits in zip(*(lasso.path(y, penalties) for y in drawn), strict=True):
        selected = np.array([_sizes(coefficients, source) > 0 for coefficients in fits])
        false = selected[:, ~true].sum(axis=1)
        estimates.append(np.mean(false / np.maximum(selected.sum(axis=1), 1)))
        if np.mean(false / np.maximum(false + true.sum(), 1)) > fdr:
            break
    return np.array(estimates)


def _sizes(coefficients: FloatArray | BoolArray, source: IntArray) -> FloatArray:
    """Each variable's sum of absolute coefficients, where `source` names the variable of each column."""
    return np.bincount(source, np.abs(coefficients)).astype(float)
