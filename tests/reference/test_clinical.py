"""Strata, delayed entry, subjects and the class outcomes against the numbers that clinical.R recorded."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import chi2

import knockbench as kb
from knockbench.methods.interface import prepare
from knockbench.models import saddlepoint
from knockbench.models.regression import newton, subject_sums

R = json.loads(Path(__file__).with_name("clinical.json").read_text())
TABLE = {name: np.array(column) for name, column in R["table"].items()}
DESIGN = kb.Design(
    np.column_stack([TABLE[name] for name in ("x1", "x2", "x3")]),
    subject=TABLE["subject"],
    strata=TABLE["strata"],
)
X, ONES = DESIGN.X, np.ones(len(DESIGN.X))
LATE = kb.Survival(TABLE["time"], TABLE["event"], TABLE["entry"])
OUTCOMES = {
    "strata": kb.Survival(TABLE["time"], TABLE["event"]).stratified(DESIGN.strata),
    "entry": LATE,
    "both": LATE.stratified(DESIGN.strata),
    "ordinal": kb.Ordinal(TABLE["grade"]),
}


@pytest.mark.parametrize("case", OUTCOMES)
def test_fits_are_those_of_coxph_and_polr(case):
    fit, expected = newton(X, OUTCOMES[case], np.zeros(3), ONES, np.zeros(3)), R[case]
    np.testing.assert_allclose(fit.coef, expected["coef"], atol=1e-6)
    assert fit.at.loss == pytest.approx(expected["loss"], abs=1e-7)
    np.testing.assert_allclose(np.linalg.inv(fit.information(X)), expected["covariance"], atol=1e-6)
    if case == "ordinal":
        np.testing.assert_allclose(fit.y.thresholds(fit.eta, ONES), expected["thresholds"], atol=1e-6)
    else:
        scores = subject_sums(fit.y.row_scores(X, fit.eta, ONES), DESIGN.subject)
        influence = np.linalg.solve(fit.information(X), scores.T)
        np.testing.assert_allclose(influence @ influence.T, expected["robust"], atol=1e-6)


def test_the_softmax_fit_is_multinoms():
    y, terms = kb.Multiclass(TABLE["class"]), np.column_stack([ONES, X])

    def loss(coef):
        at = y.derivatives(coef.reshape(3, 4) @ terms.T, ONES)
        return at.loss, -(at.residual @ terms).ravel()

    best = minimize(loss, np.zeros(12), jac=True, tol=1e-8)
    coef = best.x.reshape(3, 4)[np.argsort(y.levels)]
    np.testing.assert_allclose(coef[1:] - coef[0], R["classes"]["coef"], atol=1e-5)
    assert best.fun == pytest.approx(R["classes"]["loss"], abs=1e-7)


def test_screening_gives_coxphs_score_tests(rng, monkeypatch):
    monkeypatch.setattr(saddlepoint, "_SKEWNESS", 1)
    monkeypatch.setattr(saddlepoint, "_KURTOSIS", 1)
    plain, robust = (
        chi2.isf(prepare(kb.MarginalTests(), design, 0.1, rng)(LATE, 0.1, rng).p_values, 1)
        for design in (kb.Design(X, strata=DESIGN.strata), DESIGN)
    )
    np.testing.assert_allclose(plain, R["score"], rtol=1e-6)
    subjects = DESIGN.subject.max() + 1
    ratio = robust / R["robust_score"] * subjects / (subjects - 3)  # R has neither this factor nor our floor
    assert ratio.max() == pytest.approx(1, rel=1e-6) and ratio.min() > 0.5
