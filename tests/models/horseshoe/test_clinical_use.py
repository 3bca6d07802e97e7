"""Categories, random intercepts, offsets, survival times, summaries and scikit-learn's tools."""

import sys

import arviz
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lifelines import CoxPHFitter, NelsonAalenFitter
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import cross_val_predict, cross_validate

import knockbench as kb
from knockbench.models.horseshoe.clock import Clock
from knockbench.models.horseshoe.diagnostics import r_hat
from knockbench.models.horseshoe.terms import build_terms

pytestmark = pytest.mark.filterwarnings("ignore:the chains have not converged")  # these runs are short


def quick(family="gaussian", **settings):
    defaults = {"chains": 1, "draws": 80, "warmup": 40, "random_state": 0}
    return kb.HorseshoeRegression(family, **defaults | settings)


@pytest.fixture
def trial(rng):
    trial = pd.DataFrame({"x": rng.normal(size=240), "centre": rng.choice(list("bcdefg"), 240)})
    trial["y"] = rng.normal(trial["x"] + trial["centre"].map(ord) - 100, 0.5)
    return trial


@pytest.mark.parametrize("formula", ["centre * x", "C(centre) * x", ". + centre:x"])
@pytest.mark.parametrize("dtype", ["string", "string[pyarrow]", pd.CategoricalDtype(list("abcdefgh"))])
def test_text_of_any_type_gives_the_dummies_of_the_levels_that_occur(formula, dtype, trial):
    plain, typed = trial.drop(columns="y"), trial.drop(columns="y").astype({"centre": dtype})
    (expected, columns), (terms, rows) = build_terms(plain, formula, ()), build_terms(typed, formula, ())
    assert terms.names == expected.names and len(terms.names) == 11
    np.testing.assert_array_equal(rows.X, columns.X)
    np.testing.assert_array_equal(terms.rows(typed[:2]).X, columns.X[:2])


def test_random_intercepts_predict_known_centres_and_spread_new_ones(trial):
    fit = quick(formula="y ~ (1 | centre) + .", draws=400).fit(trial)
    assert list(fit.coef_names_) == ["x"]
    assert {"group_sd[centre]", "group_effect[centre=b]"} <= set(fit.summary().index)
    new = pd.DataFrame({"x": 0.0, "centre": ["g", "b", "new", "new", "other"]})
    np.testing.assert_allclose(fit.predict(new), [3, -2, *np.full(3, fit.intercept_)], atol=0.25)
    replicates = fit.posterior_predictive(new)
    assert replicates[:, 0].std() < 0.7 < 1.5 < replicates[:, 2].std()
    assert np.std(replicates[:, 2] - replicates[:, 3]) < 1 < np.std(replicates[:, 2] - replicates[:, 4])


def test_an_offset_explains_what_its_proxy_would_in_any_unit(rng):
    days = np.exp(rng.normal(6, 1, 200))
    table = pd.DataFrame({"proxy": np.log(days) + rng.normal(0, 0.3, 200), "days": days})
    counts = rng.poisson(days / 100)
    fit = quick("negative_binomial", formula="proxy + offset(log(days))").fit(table, counts)
    assert abs(fit.coef_[0]) < 0.1
    np.testing.assert_allclose(np.median(fit.predict(table) / days), 0.01, rtol=0.1)

    log_years = np.log(days / 365)
    passed = quick("negative_binomial").fit(table[["proxy"]], counts, offset=log_years)
    np.testing.assert_allclose(passed.predict(table, offset=log_years), fit.predict(table), rtol=0.1)
    with pytest.raises(kb.InputError, match="fitted with an offset"):
        passed.predict(table)
    with pytest.raises(kb.InputError, match="the offset has 3"):
        passed.predict(table, offset=[0, 0, 0])


def test_times_over_many_orders_of_magnitude_give_no_false_effect(rng):
    X, time = rng.normal(size=(100, 200)), np.exp(rng.normal(0, 6, 100))
    fit = quick("survival").fit(X, kb.Survival(time, np.ones(100)))
    assert np.abs(fit.coef_).max() < 0.3
    replicates = fit.posterior_predictive(X)
    shares = [np.mean(replicates <= cut) for cut in np.quantile(time, [0.1, 0.5, 0.9])]
    np.testing.assert_allclose(shares, [0.1, 0.5, 0.9], atol=0.06)


@pytest.mark.parametrize("intervals", [None, 8])
def test_strong_effects_with_delayed_entry_are_those_of_a_cox_model(intervals, rng):
    table = pd.DataFrame(rng.normal(size=(900, 2)), columns=["a", "b"])
    table["time"], table["entry"] = rng.exponential(np.exp(table["b"] - 2 * table["a"])), rng.random(900)
    table = table[table["entry"] < table["time"]]
    fit = quick("survival", formula="Surv(entry, time, dead) ~ .", intervals=intervals).fit(
        table.assign(dead=1)
    )
    np.testing.assert_allclose(
        fit.coef_, CoxPHFitter().fit(table, "time", entry_col="entry").params_, atol=0.15
    )
    assert abs(np.median(fit.draws_["log_baseline"])) < 0.3  # the true baseline hazard is 1


@pytest.mark.parametrize("time", [[0, 0, 0, 1, 2, 3], [4, 4, 4, 4, 4, 4], [0, 0, 0, 0, 0, 9]])
def test_events_at_time_zero_or_all_at_once_give_finite_draws(time, rng):
    X = rng.normal(size=(6, 2))
    fit = quick("survival").fit(X, kb.Survival(time, [1, 1, 0, 1, 1, 0]))
    assert np.isfinite(fit.draws_["log_baseline"]).all() and np.isfinite(fit.posterior_predictive(X)).all()


@given(st.integers(0, 1000))
def test_the_clock_is_the_nelson_aalen_estimate(seed):
    rng = np.random.default_rng(seed)
    time, event = rng.integers(1, 9, 30).astype(float), np.arange(30) % 3 > 0
    theirs = NelsonAalenFitter(nelson_aalen_smoothing=False).fit(time, event).predict(time)
    np.testing.assert_allclose(Clock(np.zeros(30), time, event, np.ones(30)).read(time), theirs)


def test_outcome_objects_keep_their_labels_or_are_refused(rng):
    X = rng.normal(size=(60, 1))
    grades = np.array(["mild", "bad", "awful"])[np.searchsorted([-1, 1], rng.logistic(3 * X[:, 0]))]
    fit = quick("ordinal").fit(X, kb.Ordinal(grades, ["mild", "bad", "awful"]))
    assert fit.predict([[-3], [3]]).tolist() == ["mild", "awful"]
    assert not hasattr(fit, "classes_")  # a scorer would sort them, and misread the probabilities
    with pytest.raises(kb.InputError, match="multiclass"):
        quick("ordinal").fit(X, kb.Multiclass(grades))


def test_the_summary_takes_a_level_and_gives_ratios(trial):
    fit = quick("bernoulli", formula="x").fit(trial, trial["y"] > 0)
    ends = np.quantile(fit.coef_draws_, [0.5, 0.025, 0.975])
    np.testing.assert_allclose(fit.summary(0.95).loc["x", ["median", "q2.5", "q97.5"]], ends)
    ratios = fit.summary(0.95, ratios=True)
    np.testing.assert_allclose(ratios[["odds_ratio", "q2.5", "q97.5"]], [np.exp(ends)])
    survival = quick("survival", formula="x").fit(trial, kb.Survival(np.exp(-trial["y"]), np.ones(240)))
    assert survival.summary(ratios=True).loc["x", "hazard_ratio"] > 1
    with pytest.raises(kb.InputError, match="level must be"):
        fit.summary(95)
    with pytest.raises(kb.InputError, match="no ratios"):
        quick(formula="y ~ x").fit(trial).summary(ratios=True)


@given(st.integers(2, 4), st.integers(4, 40), st.integers(0, 1000))
def test_r_hat_is_that_of_arviz(chains, draws, seed):
    values = np.random.default_rng(seed).standard_cauchy((chains, 2 * draws, 2)).cumsum(axis=1)
    np.testing.assert_allclose(r_hat(values), [arviz.rhat(values[..., k]) for k in (0, 1)])


def test_a_fit_says_when_it_has_not_converged_even_without_arviz(rng, monkeypatch, recwarn):
    monkeypatch.setitem(sys.modules, "arviz", None)
    X = rng.normal(size=(40, 300))
    assert kb.HorseshoeRegression(random_state=0).fit(X[:, :3], X[:, 0] + X[:, 9]).converged_
    assert not recwarn
    with pytest.warns(ConvergenceWarning, match="R-hat is .* raise draws"):
        assert not quick(prior="original", chains=2, draws=30, warmup=1).fit(X, X[:, 0]).converged_
    assert np.isinf(r_hat(np.ones((2, 10, 1)))).all() and np.isinf(r_hat(X[:2, :3, None])).all()


@pytest.mark.parametrize("labels", [(0, 1), (1, 2), ("no", "yes")])
def test_a_bernoulli_fit_works_with_scikit_learns_scorers(labels, rng):
    X = rng.normal(size=(100, 2))
    y = np.where(rng.logistic(4 * X[:, 0]) > 0, labels[1], labels[0])
    model = quick("bernoulli", draws=20, warmup=20)
    scores = cross_validate(model, X, y, cv=2, scoring=["roc_auc", "neg_log_loss"], error_score="raise")
    assert scores["test_roc_auc"].min() > 0.8 and scores["test_neg_log_loss"].min() > -0.6
    chances = cross_val_predict(model, X, y, cv=2, method="predict_proba")
    assert np.mean(np.array(labels)[chances.argmax(axis=1)] == y) > 0.75
    assert model.fit(X, y).score(X, y) > 0.4


def test_an_ordinal_fit_works_with_scikit_learns_scorers(rng):
    X = rng.normal(size=(100, 2))
    y = np.searchsorted([-2, 2], rng.logistic(4 * X[:, 0]))
    model = quick("ordinal", draws=20, warmup=20)
    scores = cross_validate(model, X, y, cv=2, scoring=["roc_auc_ovr", "accuracy"], error_score="raise")
    assert scores["test_roc_auc_ovr"].min() > 0.8 and scores["test_accuracy"].min() > 0.6
