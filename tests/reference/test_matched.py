"""Conditional likelihoods against the fits of clogit, coxph, lm and glm that matched.R recorded."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import chi2

import knockbench as kb
from knockbench.models import saddlepoint
from knockbench.models.regression import newton

R = json.loads(Path(__file__).with_name("matched.json").read_text())
TABLE = {name: np.array(column) for name, column in R["table"].items()}
DESIGN = kb.Design(np.column_stack([TABLE[name] for name in ("x1", "x2", "x3")]), strata=TABLE["set"])
OUTCOMES = {
    "binary": kb.Binary(TABLE["binary"]),
    "survival": kb.Survival(TABLE["time"], TABLE["event"]),
    "continuous": kb.Continuous(TABLE["continuous"]),
    "count": kb.Count(TABLE["count"]),
    "ordinal": kb.Ordinal(TABLE["grade"]),
}


@pytest.mark.parametrize("kind", OUTCOMES)
def test_fits_are_those_of_r(kind):
    X, y = DESIGN.X, OUTCOMES[kind].stratified(DESIGN.strata)
    fit = newton(X, y, np.zeros(3), np.ones(len(X)), np.zeros(3))
    assert DESIGN.fixed is None
    np.testing.assert_allclose(fit.coef, R[kind]["coef"], atol=1e-6)
    power = y.power if kind == "ordinal" else 1
    np.testing.assert_allclose(np.linalg.inv(fit.information(X) / power), R[kind]["covariance"], atol=1e-6)
    assert fit.at.loss / power == pytest.approx(R[kind]["loss"], abs=1e-7)


def test_p_values_are_those_of_r(monkeypatch, rng):
    monkeypatch.setattr(saddlepoint.Law, "is_lumpy", lambda self, G: np.zeros(G.shape[1], bool))
    alone = kb.MarginalTests()(DESIGN.X, OUTCOMES["binary"], 0.1, rng, strata=DESIGN.strata)
    np.testing.assert_allclose(alone.p_values, chi2.sf(R["binary_scores"], 1), rtol=1e-6)
    together = kb.RegressionTests()(DESIGN.X, OUTCOMES["continuous"], 0.1, rng, strata=DESIGN.strata)
    np.testing.assert_allclose(together.p_values, R["linear_p_values"], rtol=1e-6, atol=1e-10)
