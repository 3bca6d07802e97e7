import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline
from scipy.stats import spearmanr
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import knockbench as kb
from knockbench.models.horseshoe.outcome import read_outcome
from knockbench.models.horseshoe.smooth import smooth

pytestmark = pytest.mark.filterwarnings("ignore:the chains have not converged")  # these runs are short
FAMILIES = ["gaussian", "bernoulli", "negative_binomial", "ordinal", "survival"]


def quick(family="gaussian", **settings):
    return kb.HorseshoeRegression(family, **{"draws": 60, "warmup": 40, "random_state": 0} | settings)


def outcome(family, eta, rng):
    return {
        "gaussian": rng.normal(10 + eta),
        "bernoulli": np.where(rng.logistic(eta) > 0, "yes", "no"),
        "negative_binomial": rng.negative_binomial(3, 3 / (3 + np.exp(eta))),
        "ordinal": 10 * np.searchsorted([-1, 0, 1], rng.logistic(eta)),
        "survival": kb.Survival(rng.exponential(np.exp(-eta)), np.ones(len(eta))),
    }[family]


@pytest.fixture
def X(rng):
    return rng.normal(size=(150, 5))


@pytest.fixture
def table(rng):
    table = pd.DataFrame({"age": rng.uniform(20, 80, 200), "site": rng.choice(["a", "b", "c"], 200)})
    table[["u", "v"]] = rng.binomial(1, 0.5, (200, 2))
    table["y"] = rng.normal(np.sin(table["age"] / 10) + 2 * table["u"] * table["v"], 0.3)
    return table


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_fits_predicts_and_replicates_its_outcome(family, X, rng):
    X[:, 3] = 7  # a constant column
    y = outcome(family, 1.5 * X[:, 0], rng)
    fit = quick(family).fit(X + 3, y)
    assert fit.coef_draws_.shape == (2, 60, 5)
    assert np.isfinite(fit.summary().to_numpy()).all()
    np.testing.assert_allclose(fit.coef_, [1.5, 0, 0, 0, 0], atol=0.45)
    assert fit.positive_probability_[0] > 0.999
    assert spearmanr(fit.predict(X + 3), X[:, 0]).statistic > 0.8

    replicates, observed = fit.posterior_predictive(X + 3, draws=50), getattr(y, "time", y)
    assert replicates.shape == (50, 150)
    for rows in (X[:, 0] < 0, X[:, 0] > 0):
        for cut in np.sort(observed)[[40, 110]]:
            assert np.mean(replicates[:, rows] <= cut) == pytest.approx(
                np.mean(observed[rows] <= cut), abs=0.12
            )


def test_replicated_survival_times_follow_the_baselines(rng):
    family = read_outcome("survival", kb.Survival([1, 2, 9], [1, 1, 1]), [1, 3])
    times = family.simulate(np.full((1, 40_000), np.log(2)), np.log([[0.1, 0.3, 0.05]]), rng)
    surviving = [np.mean(times > time) for time in (0.5, 2, 7)]
    np.testing.assert_allclose(surviving, np.exp(-2 * np.array([0.05, 0.4, 0.9])), atol=0.01)


def test_it_clones_repeats_and_cross_validates(X, rng):
    y = rng.normal(2 * X[:, 0])
    fit = quick().fit(X, y)
    np.testing.assert_array_equal(clone(fit).fit(X, y).coef_draws_, fit.coef_draws_)
    assert not np.array_equal(*fit.coef_draws_)
    np.testing.assert_allclose(fit.predict(X), fit.intercept_ + X @ fit.coef_)
    assert cross_val_score(quick(), X, y, cv=2).min() > 0.6


def test_the_unit_of_a_gaussian_outcome_does_not_matter(X, rng):
    y = rng.normal(X[:, 0])
    plain, scaled = quick().fit(X, y), quick().fit(X, 1024 * y + 1e5)
    np.testing.assert_allclose(scaled.predict(X), 1024 * plain.predict(X) + 1e5, rtol=1e-6)


def test_a_formula_gives_smooth_unshrunk_and_interaction_terms(table):
    fit = quick(formula="y ~ s(age, k=6) + site + (u + v)^2", unshrunk=["site"]).fit(table)
    coef = dict(zip(fit.coef_names_, fit.coef_, strict=True))
    assert len(coef) == 5 + 2 + 3
    assert coef["u:v"] == pytest.approx(2, abs=0.2)
    new = pd.DataFrame({"v": 0, "u": 0, "site": "b", "age": [25.0, 47.0, 70.0]}, index=[3, 3, 1])
    np.testing.assert_allclose(
        pickle.loads(pickle.dumps(fit)).predict(new), np.sin(new["age"] / 10), atol=0.2
    )
    with pytest.raises(kb.InputError, match="categories"):
        fit.predict(new.assign(site="d"))


def test_a_dot_stands_for_every_column_but_the_outcome(table):
    table = table.assign(y=np.exp(table["y"]), dead=True).drop(columns="site")
    assert list(quick("survival", formula="Surv(y, dead) ~ .").fit(table).coef_names_) == ["age", "u", "v"]


def test_columns_of_a_data_frame_are_found_by_name(table):
    fit = quick().fit(table[["u", "age"]], table["y"])
    np.testing.assert_array_equal(fit.predict(table[["age", "v", "u"]]), fit.predict(table[["u", "age"]]))


@given(st.integers(3, 9), st.integers(0, 1000))
def test_a_smooth_term_is_a_natural_spline_penalised_by_its_roughness(k, seed):
    x, state = np.random.default_rng(seed).uniform(-5, 50, 60), {}
    _, *curves = smooth(x, k, _state=state).values()
    knots, grid = np.quantile(x, np.linspace(0, 1, k)), np.linspace(x.min(), x.max(), 4000)
    spline = CubicSpline(
        knots, np.transpose([*smooth(knots, k, _state=state).values()][1:]), bc_type="natural"
    )
    np.testing.assert_allclose(spline(x).T, curves, atol=1e-8)
    roughness = spline(grid, 2).T @ spline(grid, 2)
    np.testing.assert_allclose(roughness / roughness[0, 0], np.eye(k - 2), atol=1e-2)


@pytest.mark.parametrize("prior", ["regularised", "original"])
def test_perfect_separation_gives_a_large_finite_coefficient(prior, X):
    fit = quick("bernoulli", prior=prior).fit(X, X[:, 0] > 0)
    assert np.isfinite(fit.coef_draws_).all() and fit.coef_draws_[..., 0].min() > 3
    assert np.mean(fit.predict_proba(X).argmax(axis=1) == (X[:, 0] > 0)) > 0.97


def test_an_exact_fit_on_collinear_columns_is_found(X):
    X[:, 4] = X[:, 0] + X[:, 1]
    np.testing.assert_allclose(quick().fit(X, X[:, 4] - X[:, 2]).predict(X), X[:, 4] - X[:, 2], atol=1e-4)


def test_small_noise_on_many_rows_is_found_within_the_warm_up(rng):
    X = rng.normal(size=(20_000, 3))
    np.testing.assert_allclose(quick().fit(X, rng.normal(X[:, 0], 0.01)).draws_["sigma"], 0.01, rtol=0.05)


def test_duplicate_columns_share_an_effect_in_every_chain(X, rng):
    X[:, 1] = -X[:, 0]
    draws = quick(draws=400).fit(X, rng.normal(3 * X[:, 0])).coef_draws_
    np.testing.assert_allclose(draws[..., :2].mean(axis=1), [[1.5, -1.5]] * 2, atol=0.3)


def test_a_huge_effect_of_a_rare_marker_is_found(X, rng):
    X[:, 0] = np.arange(150) < 5
    assert quick("survival").fit(X, outcome("survival", 7 * X[:, 0], rng)).coef_[0] > 4


def test_empty_ordinal_levels_get_a_small_probability(X, rng):
    levels = ["none", "mild", "moderate", "severe", "fatal"]
    codes = np.array([0, 1, 3])[np.searchsorted([-1, 1], rng.logistic(X[:, 0]))]
    fit = quick("ordinal").fit(X, pd.Series(pd.Categorical.from_codes(codes, levels, ordered=True)))
    assert list(fit.levels_) == levels
    np.testing.assert_allclose(
        fit.predict_proba(X).mean(axis=0), np.bincount(codes, minlength=5) / 150, atol=0.03
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"family": "poisson"}, "family must be one of"),
        ({"par_ratio": 0}, "par_ratio must be a number above 0"),
        ({"draws": 0.5}, "draws must be a whole"),
        ({"draws": 10**9}, "at most"),
        ({"family": "bernoulli"}, "two values"),
        ({"family": "negative_binomial"}, "whole number"),
        ({"family": "survival"}, "kb.Survival"),
        ({"family": "ordinal"}, "at most 100 levels"),
        ({"family": "ordinal", "formula": "site ~ u"}, "need an order"),
        ({"family": "survival", "formula": "Surv(age, u) ~ v", "intervals": [3, 2]}, "increasing"),
        ({"formula": "z ~ u"}, "must be a column"),
        ({"formula": "u + v"}, "no outcome"),
        ({"formula": "y ~ weight"}, "weight"),
        ({"formula": "y ~ u +* ("}, "cannot be evaluated"),
        ({"formula": "y ~ gappy"}, "gappy"),
        ({"formula": "y ~ u - 1"}, "intercept"),
        ({"formula": "y ~ s(u)"}, "distinct values"),
        ({"formula": "y ~ s(age):u"}, "interaction"),
        ({"formula": "y ~ u + (v | site)"}, "only random terms are intercepts"),
        ({"formula": "y ~ u + v:(1 | site)"}, "only random terms are intercepts"),
        ({"formula": "y ~ u + (1 | ward)"}, "no column 'ward'"),
        ({"formula": "y ~ u + (1 | one)"}, "two or more levels"),
        ({"formula": "y ~ u + (1 | gappy)"}, "'gappy' is missing"),
        ({"formula": "y ~ (1 | site)"}, "needs a predictor"),
        ({"formula": "y ~ u + offset(age):v"}, "interaction"),
        ({"formula": "y ~ u + offset(log(v))"}, "infinite"),
        ({"unshrunk": ["w"]}, "not a term"),
        ({"formula": "y ~ u + one", "unshrunk": ["one"]}, "'one' is constant"),
    ],
)
def test_bad_settings_name_their_cause(settings, message, table):
    table = table.assign(one=1, gappy=table["age"].where(table["u"] == 1))
    with pytest.raises(kb.InputError, match=message):
        quick(**{"formula": "y ~ u + v"} | settings).fit(table)


def test_bad_data_name_their_cause(table):
    for X, message in (
        (table[["age", "site"]], "need a formula"),
        (table[["age"]].where(table["u"] == 1), "'age' of X is missing"),
        (table[["age"]][:-1], "199 rows"),
        (table[["u", "u"]], "two columns"),
        (table["age"], "must be a matrix"),
    ):
        with pytest.raises(kb.InputError, match=message):
            quick().fit(X, table["y"])


def test_arviz_gets_named_draws_or_is_asked_for(table, monkeypatch):
    fit = quick(formula="y ~ u * v").fit(table)
    np.testing.assert_array_equal(
        fit.to_arviz().posterior["coef"].sel(coef_name="u:v"), fit.coef_draws_[..., 2]
    )
    monkeypatch.setitem(sys.modules, "arviz", None)
    with pytest.raises(ImportError, match="pip install arviz"):
        fit.summary()
