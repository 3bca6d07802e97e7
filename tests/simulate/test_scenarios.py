import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from scipy.stats import norm, rankdata

import knockbench as kb
from knockbench.config.catalogue import Catalogue
from knockbench.config.scenarios import scenario_spec
from knockbench.config.targets import instantiate
from knockbench.simulate.data import draw_design, draw_outcome
from knockbench.simulate.signals import Planted

CATALOGUE = Catalogue()
N = 40_000  # at which a correlation's standard error is at most 0.005


def simulate(name, amplitude, **keys):
    spec = scenario_spec(CATALOGUE, name, name, list(keys.items()))
    spec.check()
    parts, rng = instantiate(spec.settings), np.random.default_rng(1)
    design = draw_design(parts["covariates"], rng)
    return design, *draw_outcome(design, parts["signal"], parts["outcome"], amplitude, rng)


def slopes(X, y):
    return np.linalg.lstsq(np.column_stack([X, np.ones(len(X))]), y)[0][:-1]


def planted(p, truth, size):
    return size * np.isin(np.arange(p), truth)


@pytest.mark.parametrize(
    ("name", "first_row"),
    [
        ("ar1_linear", 0.3 ** np.arange(6)),
        ("equicorrelated", np.array([1, 0.5, 0.5, 0.5, 0.5, 0.5]) / N),
        ("trial_ar1", 0.5 ** np.arange(6) / N),
        ("trial_independent", np.eye(6)[0] / N),
        ("blocks", np.array([1, 0.9, 0.9, 0.9, 0.9, 0])),
        ("lognormal", np.e * np.expm1(0.3 ** np.arange(6))),
    ],
)
def test_covariates_have_their_covariance(name, first_row):
    design = simulate(name, 1, n=N, p=6, k=2)[0]
    np.testing.assert_allclose(design.covariance()[0], first_row)
    margin = 0.15 if name == "lognormal" else 0.025
    np.testing.assert_allclose(np.cov(design.X.T), design.covariance(), atol=margin * first_row[0])


def test_linear_and_squared_effects_have_their_size_and_signs():
    design, y, truth = simulate("ar1_linear", 0.5, n=N, p=20)
    found = slopes(design.X, y.values)
    np.testing.assert_allclose(abs(found), planted(20, truth, 0.5), atol=0.025)
    assert len(truth) == 10 and found.min() < -0.4 and found.max() > 0.4
    assert np.std(y.values - design.X @ found) == pytest.approx(1, abs=0.02)
    design, y, truth = simulate("ar1_squared", 0.5, n=N, p=20)
    np.testing.assert_allclose(abs(slopes(design.X**2, y.values)), planted(20, truth, 0.5), atol=0.025)
    design, y, truth = simulate("trial_ar1", 100, n=N, p=20, k=5)
    np.testing.assert_allclose(slopes(design.X, y.values), planted(20, truth, 100), atol=6)


def test_survival_times_follow_the_authors_code():
    _, y, truth = simulate("weibull_cox", 0, n=N, p=10)
    assert y.event.mean() == pytest.approx(2 / 3, abs=0.01) and len(truth) == 0
    assert y.time.mean() == pytest.approx(1 / (500 + 250), rel=0.02)
    design, y, truth = simulate("weibull_cox", 0.5, n=3000, p=3, k=2, signs="same")
    fit = CoxPHFitter().fit(pd.DataFrame(design.X**2).assign(t=y.time, e=y.event), "t", "e")
    np.testing.assert_allclose(fit.params_, planted(3, truth, -0.5), atol=0.1)


def test_binary_and_count_outcomes_follow_their_links():
    from sklearn.linear_model import LogisticRegression, PoissonRegressor

    for name, model in (("ar1_binary", LogisticRegression()), ("ar1_count", PoissonRegressor(alpha=0))):
        design, y, truth = simulate(name, 0.4, n=N, p=4, k=2)
        assert y.kind == name[4:]
        np.testing.assert_allclose(
            abs(model.fit(design.X, y.values).coef_.ravel()), planted(4, truth, 0.4), atol=0.05
        )


def test_mixed_covariates_carry_equally_strong_signals(rng):
    design = simulate("mixed", 1, n=N, p=4, k=1)[0]
    assert [len(np.unique(x)) for x in design.X.T[1:3]] == [2, 4]
    assert design.categorical.tolist() == [False, False, True, False]
    assert np.mean(design.X[:, 3] == 0) == pytest.approx(0.6, abs=0.01)
    for j in range(4):
        eta, _ = Planted(1, normal_scores=True)(design.X[:, [j]], 2, rng, design.categorical[[j]])
        assert eta.std() == pytest.approx(2)
    balanced = np.arange(10.0)[:, None] % 2
    assert Planted(1, "squared", normal_scores=True)(balanced, 1, rng)[0].std() == pytest.approx(1)


def test_confounded_nulls_matter_only_through_the_confounder():
    design, y, truth = simulate("confounded", 0.5, n=N, p=10, k=2)
    correlations = np.corrcoef(design.adjust.T, design.X.T)[0, 1:]
    np.testing.assert_allclose(np.sort(correlations), [0] * 8 + [0.9] * 2, atol=0.02)
    found = slopes(np.hstack([design.X, design.adjust]), y.values)
    np.testing.assert_allclose(abs(found), [*planted(10, truth, 0.5), 1], atol=0.05)


def test_only_predictive_markers_are_true_in_a_trial():
    design, y, truth = simulate("trial_predictive", 0.6, n=N, p=8, k=2, prognostic=3)
    arm = design.treatment[:, None] - 0.5
    main, interaction = np.split(abs(slopes(np.hstack([design.X, arm * design.X, arm]), y.values))[:-1], 2)
    np.testing.assert_allclose(interaction, planted(8, truth, 0.6), atol=0.05)
    assert (main > 0.4).sum() == 3 and (main[truth] < 0.05).all()


def test_signals_are_planted_in_the_normal_scores_of_a_table(tmp_path, rng):
    X = rng.lognormal(size=(200, 6))
    table = pd.DataFrame(X).add_prefix("g").assign(copy=X[:, 0], flat=1.0)
    path = tmp_path / "données (1).csv"
    table.to_csv(path, index=False)
    design, y, truth = simulate("table", 1, path=str(path), k=3, signs="same", noise=0)
    np.testing.assert_allclose(design.X, X)
    scores = norm.ppf((rankdata(X[:, truth], axis=0) - 0.5) / 200)
    np.testing.assert_allclose(y.values, (scores / scores.std(axis=0)).sum(axis=1), atol=1e-9)
    design, y, _ = simulate("table", 1, path=str(path), k=2, n=50, p=4, outcome="survival")
    assert design.X.shape == (50, 4) and y.kind == "survival"
    with pytest.raises(kb.InputError, match="k = 10 signals do not fit in p = 6"):
        simulate("table", 1, path=str(path))
