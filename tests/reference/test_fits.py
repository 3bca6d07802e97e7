"""Boosting, the lasso and screening against the numbers that fits.R recorded from R."""

import json
from pathlib import Path

import numpy as np
import pytest

import knockbench as kb
from knockbench.knockoffs.statistics import boosting as boosting_statistics
from knockbench.models.boosting.learners import Learners
from knockbench.models.boosting.splines import quantile_bases
from knockbench.models.lasso.fit import Lasso

R = json.loads(Path(__file__).with_name("fits.json").read_text())
DATA = {name: np.array(values, float) for name, values in R["data"].items()}
X = DATA["X"]
TRAINING = (DATA["fold"] != np.arange(1, 6)[:, None]).astype(float)
OUTCOMES = {
    "continuous": kb.Continuous(DATA["continuous"]),
    "binary": kb.Binary(DATA["binary"]),
    "count": kb.Count(DATA["count"]),
    "survival": kb.Survival(DATA["survival"], DATA["event"]),
    "tied": kb.Survival(DATA["tied"], DATA["event"]),
}


def assert_importances(statistic, kind, expected, rng):
    Z = np.column_stack([X[:, :12], DATA["level"]])
    found = statistic(Z, OUTCOMES[kind], rng, categorical=np.arange(13) == 12)
    assert max(expected) > 0
    np.testing.assert_allclose(found, expected, atol=1e-3 * max(expected))


@pytest.mark.parametrize("learner", ["spline", "linear"])
@pytest.mark.parametrize("kind", R["boosting"])
def test_risk_reduction_is_mboosts_varimp(kind, learner, rng):
    statistic = kb.RiskReduction(steps=100, folds=None, learner=learner)
    assert_importances(statistic, kind, R["boosting"][kind][learner]["varimp"], rng)


@pytest.mark.parametrize("kind", R["boosting"])
def test_boosting_stops_where_cvrisk_does(kind, rng, monkeypatch):
    monkeypatch.setattr(boosting_statistics, "folds_of", lambda *_: TRAINING)
    assert_importances(kb.RiskReduction(), kind, R["boosting"][kind]["spline"]["stopped"], rng)


@pytest.mark.parametrize("case", ["wide", "tall", "elastic", "adjusted"])
@pytest.mark.parametrize("kind", OUTCOMES)
def test_lasso_coefficients_are_glmnets(kind, case):
    y, expected = OUTCOMES[kind], R["lasso"][kind][case]
    columns = X[:, : {"tall": 20, "adjusted": 98}.get(case, 100)]
    lasso = Lasso(columns, 0.5 if case == "elastic" else 1, X[:, 98:] if case == "adjusted" else None)
    coef = np.array(expected["coef"])[:, : columns.shape[1]] * columns.std(axis=0)
    assert np.count_nonzero(coef[-1]) > 10
    assert lasso.largest_penalty(y) == pytest.approx(expected["largest"], rel=1e-4)
    penalties = np.array(expected["penalties"])
    for found in (list(lasso.path(y, penalties)), [lasso.fit(y, penalty) for penalty in penalties]):
        np.testing.assert_allclose(found, coef, atol=3e-4)
        np.testing.assert_array_equal(np.array(found) != 0, coef != 0)


@pytest.mark.parametrize("case", ["wide", "tall"])
@pytest.mark.parametrize("kind", OUTCOMES)
def test_cross_validation_picks_cv_glmnets_penalty(kind, case):
    expected = np.array(R["lasso"][kind][case]["cv"])
    lasso = Lasso(X[:, : 20 if case == "tall" else 100], training=TRAINING)
    loss = lasso.cross_validate(OUTCOMES[kind], stop_early=False).loss[: len(expected)]
    assert loss.argmin() == expected.argmin()
    assert np.corrcoef(loss[:30], expected[:30])[0, 1] > 0.9999  # a deviance is the loss, scaled and shifted


def test_screening_projects_on_rs_b_splines():
    u = DATA["continuous"] - DATA["continuous"].mean()
    learners = Learners.build(quantile_bases(np.delete(X, 4, axis=1)), np.ones((1, len(X))))
    np.testing.assert_allclose(learners.gains(u), R["screening"], rtol=1e-5)


def test_unpenalised_cox_fit_is_lifelines():
    import pandas as pd
    from lifelines import CoxPHFitter

    frame = pd.DataFrame(X[:, :8]).assign(time=DATA["survival"], event=DATA["event"])
    expected = CoxPHFitter().fit(frame, "time", "event").params_
    found = Lasso(X[:, :8]).fit(OUTCOMES["survival"], 0.0) / X[:, :8].std(axis=0)
    np.testing.assert_allclose(found, expected, atol=1e-4)
