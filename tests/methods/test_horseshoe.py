import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

import knockbench as kb
from knockbench.methods.horseshoe import HorseshoeMethod
from knockbench.methods.interface import prepare
from knockbench.methods.projection import HorseshoeProjection
from knockbench.models.horseshoe.conditional import Conditional
from knockbench.models.horseshoe.posterior import Predictors, Run, sample
from knockbench.models.horseshoe.prior import Horseshoe
from knockbench.models.regression import newton

METHOD, PROJECTION = HorseshoeMethod(draws=200), HorseshoeProjection(draws=40, warmup=30, folds=3)
both = pytest.mark.parametrize("method", [METHOD, PROJECTION], ids=["signs", "projection"])
pytestmark = pytest.mark.filterwarnings("ignore:the horseshoe's chain")  # these runs are short


def run(method, X, y, rng, **inputs):
    return prepare(method, kb.Design(X, **inputs), 0.1, rng)(y, 0.1, rng).selected.tolist()


@both
@pytest.mark.parametrize("kind", ["continuous", "binary", "count", "ordinal", "survival"])
def test_it_finds_the_signals_of_each_kind_of_outcome(method, kind, rng):
    X = rng.normal(size=(300, 12))
    eta = X[:, 0] - X[:, 11]
    y = {
        "continuous": 1e4 * rng.normal(eta),
        "binary": rng.logistic(eta) > 0,
        "count": kb.Count(rng.poisson(np.exp(eta + 8))),
        "ordinal": kb.Ordinal(np.searchsorted([-1, 0, 1], rng.logistic(eta))),
        "survival": kb.Survival(rng.exponential(np.exp(-eta)), rng.random(300) < 0.7),
    }[kind]
    found = method(X, y, 0.1, rng)
    assert set(np.argsort(found.scores)[-2:]) == {0, 11} <= set(found.selected)
    assert len(found.selected) == 2 or not method.targets_fdr


def test_projection_stops_near_the_true_size(rng):
    sizes = [
        len(HorseshoeProjection()(X, rng.normal(X[:, 0] - X[:, 1]), 0.1, rng).selected)
        for X in rng.normal(size=(6, 200, 20))
    ]
    assert 2 <= np.mean(sizes) <= 2.5


def test_survival_times_over_many_orders_of_magnitude_select_no_noise(rng):
    y = kb.Survival(np.exp(rng.normal(0, 6, 100)), rng.random(100) < 0.7)
    assert not METHOD(rng.normal(size=(100, 300)), y, 0.2, rng).selected.size


@both
def test_adjusting_for_a_confounder_removes_its_proxy(method, rng):
    X, confounder = rng.normal(size=(300, 8)), rng.normal(size=(300, 1))
    X[:, :1] += confounder
    y = rng.normal(2 * confounder[:, 0] + X[:, 5])
    assert method(X, y, 0.1, rng).selected.tolist() == [0, 5]
    adjust = np.hstack((confounder, np.ones((300, 1))))
    assert method(X, y, 0.1, rng, adjust=adjust).selected.tolist() == [5]


@both
def test_a_category_is_selected_whole_and_a_constant_never(method, rng):
    X = rng.normal(size=(300, 6))
    X[:, 0], X[:, 2] = 1, rng.integers(0, 5, 300)
    found = method(X, rng.normal(3 * (X[:, 2] == 2)), 0.1, rng, categorical=np.arange(6) == 2)
    assert found.selected.tolist() == [2] and found.scores[0] == 0
    assert not method(X[:, :1], X[:, 1], 0.1, rng).selected.size


def test_conditional_sign_probabilities_agree_with_the_draws(rng):
    X = rng.normal(size=(100, 6)) + rng.normal(size=(100, 1))
    fit = kb.HorseshoeRegression(random_state=0).fit(X, rng.normal(X @ [0.3, -0.2, 0.1, 0, 0, 0]))
    np.testing.assert_allclose(fit.positive_probability_, (fit.coef_draws_ > 0).mean(axis=(0, 1)), atol=0.035)


def test_it_declines_data_past_its_limit(rng):
    with pytest.raises(kb.NotApplicable, match="10,000 columns"):
        METHOD.prepare(kb.Design(np.zeros((5, 10_001))), 0.2, rng)


@pytest.mark.parametrize("effects", [(0, 2, 0), (0, 1, 2), (0, 0, 0, 2, 2, 2), (0, 0, 0)])
def test_a_site_is_found_whichever_of_its_levels_differ(effects, rng):
    found = []
    for _ in range(8):
        X, site = rng.normal(size=(150, 10)), rng.integers(len(effects), size=150)
        X[:, 0], y = site, kb.Continuous(rng.normal(np.take(effects, site)))
        found.append(0 in run(METHOD, X, y, rng, categorical=np.arange(10) == 0))
    assert all(found) if any(effects) else not any(found)


@both
@pytest.mark.parametrize("kind", ["continuous", "survival"])
def test_a_marker_of_the_stratum_is_dropped_when_strata_are_given(method, kind, rng):
    X, strata = rng.normal(size=(240, 5)), np.arange(240) % 2
    X[:, 0] += 3 * strata
    strata[0] = 2  # so one fold lacks a stratum
    time = rng.exponential(np.exp(-X[:, 4])) ** (1 + strata) * 100.0**strata
    y = (
        kb.Survival(time, np.ones(240))
        if kind == "survival"
        else kb.Continuous(rng.normal(3 * strata + X[:, 4]))
    )
    assert run(method, X, y, rng) == [0, 4]
    assert run(method, X, y, rng, strata=strata) == [4]


@both
def test_a_marker_of_late_entry_is_dropped_when_the_entry_is_given(method, rng):
    X = rng.normal(size=(240, 5))
    entry = np.exp(X[:, 0])
    time = entry + rng.exponential(np.exp(-X[:, 4]))
    assert run(method, X, kb.Survival(time, np.ones(240)), rng) == [0, 4]
    assert run(method, X, kb.Survival(time, np.ones(240), entry), rng) == [4]


def test_subjects_get_random_intercepts_or_a_reasoned_skip(rng):
    subject = np.repeat(np.arange(60), 8)
    X, level = rng.normal(size=(60, 15))[subject], rng.normal(size=60)[subject]
    y = kb.Continuous(rng.normal(level + X[:, 0], 0.3))
    assert len(run(METHOD, X, y, rng)) > 3
    assert run(METHOD, X, y, rng, subject=subject) == [0]
    with pytest.raises(kb.NotApplicable, match="the same in all of a subject's rows"):
        run(METHOD, X, kb.Binary(level > 0), rng, subject=subject)
    with pytest.raises(kb.NotApplicable, match="share a subject"):
        run(PROJECTION, X, y, rng, subject=subject)
    with pytest.raises(kb.NotApplicable, match="1,000 random intercepts"):
        METHOD.prepare(kb.Design(rng.normal(size=(2002, 1)), subject=np.arange(2002) // 2), 0.1, rng)


@pytest.mark.parametrize("kind", [HorseshoeMethod, HorseshoeProjection])
def test_a_chain_that_has_not_converged_is_named_in_a_warning_and_the_report(kind, rng):
    X, method = rng.normal(size=(30, 100)), kind(draws=6, warmup=1)
    with pytest.warns(ConvergenceWarning):
        found = method(X, X[:, 0], 0.1, rng)
    assert "has not converged" in method.account(found, 0.1).caveat


def test_projection_takes_a_class_that_a_fold_lacks(rng):
    X = rng.normal(size=(30, 4))
    for y in (kb.Binary(np.arange(30) == 0), kb.Survival(np.arange(1, 31), np.arange(30) == 3)):
        assert np.isfinite(PROJECTION(X, y, 0.1, rng).scores).all()


@pytest.mark.parametrize("kind", ["continuous", "binary"])
def test_in_pairs_the_posterior_is_centred_on_the_conditional_fit(kind, rng):
    pairs, X = np.arange(400) // 2, rng.normal(size=(400, 2))
    eta = X @ [1.0, -1.0] + rng.normal(size=200)[pairs]  # effects so clear that the prior hardly shrinks them
    y = (kb.Binary(rng.logistic(eta) > 0) if kind == "binary" else kb.Continuous(rng.normal(eta))).stratified(
        pairs
    )
    X, ones, y = kb.Design(X, strata=pairs).within(X), np.ones(400), y.standardised()[0]
    draws = sample(
        Predictors(X, np.ones(2, bool)), Conditional(y, ones), Horseshoe(), Run(1, 300, 60), rng
    ).coef[0]
    fit = newton(X, y, np.zeros(2), ones, np.zeros(2))
    dispersion = fit.pearson / 198 if kind == "continuous" else 1
    errors = np.sqrt(dispersion * np.linalg.inv(fit.information(X)).diagonal())
    assert (np.abs(draws.mean(axis=0) - fit.coef) < errors).all()
    np.testing.assert_allclose(draws.std(axis=0), errors, rtol=0.2)
