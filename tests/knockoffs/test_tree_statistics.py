import lightgbm
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestRegressor

import knockbench as kb
from knockbench.knockoffs.statistics.trees import ForestImportance, LightGBMGain
from knockbench.models.forest import BINS, quantile_bins

STATISTICS = pytest.mark.parametrize(
    "statistic",
    [ForestImportance(), ForestImportance("permutation"), LightGBMGain()],
    ids=["gini", "permutation", "lightgbm"],
)


@STATISTICS
@pytest.mark.parametrize("kind", ["continuous", "binary", "count", "survival"])
def test_nonlinear_and_categorical_signals_come_first(rng, statistic, kind):
    Z = rng.standard_normal((500, 20))
    Z[:, 7] = rng.integers(4, size=500)
    eta = 1.5 * np.abs(Z[:, 0]) + 1.5 * (Z[:, 7] % 2) + 0.8 * Z[:, 19] - 2
    y = {
        "continuous": 1e-9 * (eta + rng.standard_normal(500)),
        "binary": 2 * eta + rng.logistic(size=500) > 0,
        "count": kb.Count(rng.poisson(100 * np.exp(eta / 2))),
        "survival": kb.Survival(rng.exponential(np.exp(-eta)), rng.random(500) < 0.8),
    }[kind]
    assert set(np.argsort(statistic(Z, y, rng, categorical=np.arange(20) == 7))[-3:]) == {0, 7, 19}


@STATISTICS
def test_a_confounder_is_adjusted_for(rng, statistic):
    adjust, Z = rng.standard_normal((400, 1)), rng.standard_normal((400, 6))
    Z[:, 0] += 2 * adjust[:, 0]
    y = 3 * adjust[:, 0] + Z[:, 1] + rng.standard_normal(400)
    assert statistic(Z, y, rng).argmax() == 0
    adjusted = statistic(Z, y, rng, adjust=adjust)
    assert adjusted.shape == (6,) and adjusted[0] < adjusted[1] / 5


@STATISTICS
def test_increasing_transformations_change_nothing(rng, statistic):
    Z = rng.standard_normal((100, 8))
    y = Z[:, 0] + rng.standard_normal(100)
    assert np.array_equal(*(statistic(matrix, y, np.random.default_rng(1)) for matrix in (Z, np.exp(Z))))


def test_gini_importances_match_scikit_learn(rng):
    Z = rng.integers(20, size=(1000, 6)) / 10
    y = 2 * Z[:, 0] + Z[:, 1] * Z[:, 2] + rng.standard_normal(1000) / 2
    peer = RandomForestRegressor(200, max_features=0.5, min_samples_leaf=5, random_state=0).fit(Z, y)
    found = ForestImportance(share=0.5)(Z, y, rng)
    assert found / found.sum() == pytest.approx(peer.feature_importances_, abs=0.02)


def test_lightgbm_gains_are_those_of_its_own_binning(rng):
    Z = np.column_stack([rng.integers(20, size=(600, 3)), rng.random(600) < 0.05])
    y = Z[:, 0] / 10 + 2 * Z[:, 3] + rng.standard_normal(600)
    y = (y - y.mean()) / y.std()
    own = lightgbm.train({"num_leaves": 4, "verbosity": -1, "num_threads": 1}, lightgbm.Dataset(Z, y), 30)
    found = LightGBMGain(trees=30, share=1.0)(Z, y, rng)
    np.testing.assert_allclose(found, own.feature_importance("gain"), rtol=1e-3)


def test_permuting_a_column_costs_twice_the_variance_that_it_explains(rng):
    Z = rng.integers(2, size=(2000, 3)).astype(float)
    found = ForestImportance("permutation", share=1)(Z, kb.Continuous(Z @ [2, 1, 0]), rng)
    assert found == pytest.approx([2, 0.5, 0], abs=0.03)


@given(st.lists(st.integers(-60, 60), min_size=1, max_size=200))
def test_bins_follow_the_order_of_the_values(values):
    x = np.array(values, dtype=float)
    bins = quantile_bins(x[:, None])[:, 0].astype(int)
    assert bins.max() < BINS
    assert (np.subtract.outer(bins, bins)[x[:, None] <= x] <= 0).all()
    if len(set(values)) <= BINS:
        assert len(set(bins)) == len(set(values))


@pytest.mark.parametrize(
    ("statistic", "settings"),
    [
        (ForestImportance, {"importance": "gain"}),
        (ForestImportance, {"share": 0}),
        (LightGBMGain, {"leaves": 1}),
    ],
)
def test_bad_settings_are_named(statistic, settings):
    with pytest.raises(kb.InputError, match=next(iter(settings))):
        statistic(**settings)
