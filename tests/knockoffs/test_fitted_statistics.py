"""The statistics from boosting and the lasso, and screening."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, lars_path
from sklearn.tree import ExtraTreeRegressor

import knockbench as kb
from knockbench.contract.adapter import as_statistic
from knockbench.data.columns import standardise
from knockbench.data.design import Design
from knockbench.data.folds import folds_of
from knockbench.knockoffs.statistics.boosting import RSquaredDifference
from knockbench.knockoffs.statistics.lasso import LassoEntry, SignedMaxEntry
from knockbench.knockoffs.statistics.screening import Screened, marginal_scores
from knockbench.models.boosting.fit import boost
from knockbench.models.boosting.learners import Learners
from knockbench.models.boosting.splines import learner_bases
from knockbench.models.lasso.fit import baseline

STATISTICS = {
    "splines": kb.RiskReduction(),
    "lines": kb.RiskReduction(learner="linear"),
    "stumps": kb.RiskReduction(learner="tree"),
    "lasso": kb.LassoCoefficient(),
    "drs": RSquaredDifference(),
    "drs by regressor": RSquaredDifference(regressor=LinearRegression()),
}
each_statistic = pytest.mark.parametrize("statistic", STATISTICS.values(), ids=STATISTICS)
OUTCOMES = {
    "continuous": lambda eta, rng: kb.Continuous(eta + rng.standard_normal(len(eta))),
    "binary": lambda eta, rng: kb.Binary(eta + rng.logistic(size=len(eta)) > 0),
    "count": lambda eta, rng: kb.Count(rng.poisson(np.exp(eta / 3))),
    "survival": lambda eta, rng: kb.Survival(rng.exponential(np.exp(eta)), np.arange(len(eta)) % 4 > 0),
}
each_outcome = pytest.mark.parametrize("outcome", OUTCOMES.values(), ids=OUTCOMES)


@each_statistic
@each_outcome
def test_signals_lead_whatever_the_columns_order_and_units(statistic, outcome, rng):
    Z, categorical = rng.standard_normal((200, 8)), np.arange(8) == 7
    Z[:, 7], Z[:, 3] = rng.integers(3, size=200), 1.0
    y = outcome(1.5 * Z[:, 0] + 3 * (Z[:, 7] == 1) - 1, rng)
    found = statistic(Z, y, np.random.default_rng(1), categorical=categorical)
    assert set(np.argsort(found)[-2:]) == {0, 7}
    moved = ((Z - 40) * np.geomspace(1e-6, 1e6, 8))[:, ::-1]
    again = statistic(moved, y, np.random.default_rng(1), categorical=categorical[::-1])
    np.testing.assert_allclose(again[::-1], found, atol=2e-3 * found.max())


@each_statistic
@each_outcome
def test_a_confounders_proxy_loses_its_importance_once_adjusted(statistic, outcome, rng):
    Z, confounder = rng.standard_normal((300, 6)), rng.standard_normal((300, 1))
    Z[:, :1] = 0.4 * Z[:, :1] + confounder
    y = outcome(2 * confounder[:, 0] + Z[:, 1], rng)
    assert statistic(Z, y, rng).argmax() == 0
    assert statistic(Z, y, rng, adjust=confounder).argmax() == 1


def test_drs_is_the_change_in_r_squared_on_refitting_without_each_column(rng):
    Z = rng.standard_normal((60, 25))
    y, folds = (
        kb.Continuous(3 * Z[:, 0] + rng.standard_normal(60)),
        folds_of(Design(np.zeros((60, 1))), 5, np.random.default_rng(1)),
    )

    def r_squared(X):
        *_, last = boost(Learners.build(learner_bases(X, "spline"), folds), y, baseline(y, folds, None), 40)
        return 1 - np.mean((y.values - (last.eta * (1 - folds)).sum(axis=0)) ** 2) / y.values.var()

    expected = np.abs([r_squared(Z) - r_squared(np.delete(Z, j, axis=1)) for j in range(25)])
    found = RSquaredDifference(steps=40)(Z, y, np.random.default_rng(1))
    np.testing.assert_allclose(found, expected, atol=1e-10)
    assert 0 < np.count_nonzero(found) < 25


def test_drs_seeds_a_random_regressor(rng):
    Z, statistic = rng.standard_normal((40, 3)), RSquaredDifference(regressor=ExtraTreeRegressor())
    np.testing.assert_array_equal(*(statistic(Z, Z[:, 0], np.random.default_rng(1)) for _ in range(2)))


def test_entry_points_are_those_of_the_exact_path(rng):
    Z = standardise(rng.standard_normal((100, 30)) + rng.standard_normal((100, 1)))
    y = Z[:, :5].sum(axis=1) + rng.standard_normal(100)
    penalties, _, path = lars_path(Z, y - y.mean(), method="lasso")
    expected = penalties[(path != 0).argmax(axis=1) - 1]
    found = LassoEntry()(Z, y, rng)
    np.testing.assert_allclose(found, expected, rtol=0.016, atol=5e-4 * penalties[0])
    assert len(np.unique(found[found > 0])) == np.count_nonzero(found)


def test_entry_points_warn_if_a_fit_does_not_converge(rng, monkeypatch):
    monkeypatch.setattr("knockbench.models.lasso.fit.MOST_STEPS", 1)
    Z = rng.standard_normal((100, 10))
    with pytest.warns(UserWarning, match="did not converge"):
        LassoEntry()(Z, Z[:, 0] + rng.standard_normal(100), rng)


def test_the_signed_maximum_is_that_of_the_whole_path(rng):
    Z = rng.standard_normal((100, 30)) + rng.standard_normal((100, 1))
    y = Z[:, :5].sum(axis=1) + rng.standard_normal(100)
    whole, first = (
        statistic(Z, y, rng, copies=1).reshape(2, -1) for statistic in (LassoEntry(), SignedMaxEntry())
    )
    np.testing.assert_array_equal(first, whole * (whole == whole.max(axis=0)))
    assert first.max(axis=0).all()


def test_entry_points_depend_only_on_the_products(rng):
    Z = standardise(rng.standard_normal((100, 20)))
    y, noise = Z[:, 0] + rng.standard_normal(100), 5 * rng.standard_normal(100)
    rotation = np.linalg.qr(np.column_stack([np.ones(100), rng.standard_normal((100, 99))]))[0]
    rotation *= np.sign(rotation[0, 0])
    turn = rotation @ np.diag([1, *rng.choice([-1, 1], 99)]) @ rotation.T  # keeps columns centred
    unrelated = noise - Z @ np.linalg.lstsq(Z, noise)[0]
    expected = LassoEntry()(Z, y, rng)
    np.testing.assert_allclose(LassoEntry()(turn @ Z, turn @ (y + unrelated), rng), expected, rtol=1e-6)
    with pytest.raises(kb.NotApplicable, match="continuous"):
        LassoEntry()(Z, y > 0, rng)


def test_screening_hands_a_users_statistic_the_n_best_columns(rng):
    Z = rng.standard_normal((80, 300))
    y = Z[:, 299] ** 2 + 0.1 * rng.standard_normal(80)

    def first_row(Z, y, rng):
        return Z[0]

    found = Screened(as_statistic(first_row))(Z, y, rng)
    assert np.count_nonzero(found) == 80
    assert found[299] != 0
    np.testing.assert_array_equal(found[found != 0], Z[0, found != 0])
    np.testing.assert_array_equal(Screened(as_statistic(first_row))(Z[:, :80], y, rng), Z[0, :80])
    with pytest.raises(kb.InputError, match="for 80 columns"):
        Screened(as_statistic(lambda Z, y, rng: Z[0, :3]))(Z, y, rng)


def test_screening_keeps_copies_together_for_a_statistic_that_asks_for_them(rng):
    def paired(Z, y, rng, copies, categorical):
        return 1.0 + categorical

    Z, categorical = rng.integers(5, size=(40, 200)).astype(float), np.arange(200) % 2 == 0
    screened = Screened(as_statistic(paired)).prepare(kb.Design(Z, categorical), 1, rng)
    found = screened(kb.Continuous(Z[:, 150]), rng)
    np.testing.assert_array_equal(found[:100], found[100:])
    assert np.count_nonzero(found) == 40
    assert found[50] == 2


def test_screening_is_as_likely_to_keep_a_two_valued_null_as_a_continuous_one(rng):
    Z = np.column_stack([rng.standard_normal((200, 1000)), rng.integers(2, size=(200, 1000))])
    scores = marginal_scores(Z)(kb.Continuous(rng.standard_normal(200)))
    assert np.mean(np.argsort(scores)[-200:] >= 1000) == pytest.approx(0.5, abs=0.11)
