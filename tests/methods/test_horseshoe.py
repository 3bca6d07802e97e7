import numpy as np
import pytest

import knockbench as kb
from knockbench.methods.horseshoe import HorseshoeMethod

METHOD = HorseshoeMethod(draws=200)


@pytest.mark.parametrize("kind", ["continuous", "binary", "count", "survival"])
def test_it_finds_the_signals_of_each_kind_of_outcome(kind, rng):
    X = rng.normal(size=(300, 12))
    eta = X[:, 0] - X[:, 11]
    y = {
        "continuous": 1e4 * rng.normal(eta),
        "binary": rng.logistic(eta) > 0,
        "count": kb.Count(rng.poisson(np.exp(eta + 8))),
        "survival": kb.Survival(rng.exponential(np.exp(-eta)), rng.random(300) < 0.7),
    }[kind]
    assert METHOD(X, y, 0.1, rng).selected.tolist() == [0, 11]


def test_survival_times_over_many_orders_of_magnitude_select_no_noise(rng):
    y = kb.Survival(np.exp(rng.normal(0, 6, 100)), rng.random(100) < 0.7)
    assert not METHOD(rng.normal(size=(100, 300)), y, 0.2, rng).selected.size


def test_adjusting_for_a_confounder_removes_its_proxy(rng):
    X, confounder = rng.normal(size=(300, 8)), rng.normal(size=(300, 1))
    X[:, :1] += confounder
    y = rng.normal(2 * confounder[:, 0] + X[:, 5])
    assert METHOD(X, y, 0.1, rng).selected.tolist() == [0, 5]
    adjust = np.hstack((confounder, np.ones((300, 1))))
    assert METHOD(X, y, 0.1, rng, adjust=adjust).selected.tolist() == [5]


def test_a_category_is_selected_whole_and_a_constant_never(rng):
    X = rng.normal(size=(300, 6))
    X[:, 0], X[:, 2] = 1, rng.integers(0, 5, 300)
    found = METHOD(X, rng.normal(3 * (X[:, 2] == 2)), 0.1, rng, categorical=np.arange(6) == 2)
    assert found.selected.tolist() == [2] and found.scores[0] == 0
    assert not METHOD(X[:, :1], X[:, 1], 0.1, rng).selected.size


def test_conditional_sign_probabilities_agree_with_the_draws(rng):
    X = rng.normal(size=(100, 6)) + rng.normal(size=(100, 1))
    fit = kb.HorseshoeRegression(random_state=0).fit(X, rng.normal(X @ [0.3, -0.2, 0.1, 0, 0, 0]))
    np.testing.assert_allclose(fit.positive_probability_, (fit.coef_draws_ > 0).mean(axis=(0, 1)), atol=0.035)


def test_it_declines_data_past_its_limit(rng):
    with pytest.raises(kb.NotApplicable, match="10,000 columns"):
        METHOD.prepare(kb.Design(np.zeros((5, 10_001))), 0.2, rng)
