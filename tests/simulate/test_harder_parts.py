import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm, rankdata

import knockbench as kb
from knockbench.simulate.data import draw_design, draw_outcome
from knockbench.simulate.decoys import KINDS

JOINT = [kb.Trees, kb.Rules, kb.Network, kb.Maxima, kb.Subtypes, kb.Polygenic]
REAL = kb.Observed(), kb.Observed(), 1


def slopes(X, y):
    return np.linalg.lstsq(np.column_stack([X, np.ones(len(X))]), y)[0][:-1]


def test_decoys_leave_the_other_columns_their_labels_and_the_truth(rng):
    for part, keys in ((kb.Mixed, {}), (kb.Blocks, {"size": 4})):
        plain = draw_design(part(200, 8, 0.3, **keys), np.random.default_rng(1))
        sample = draw_design(part(200, 8, 0.3, decoys=5, **keys), np.random.default_rng(1))
        design, places = sample.design, sample.places
        assert design.X.shape == (200, 13) and design.covariance is None and places.tolist() != [*range(8)]
        assert np.array_equal(design.X[:, places], plain.design.X)
        if keys:
            assert design.groups[places].tolist() == [0] * 4 + [1] * 4 and len(set(design.groups)) == 7
        else:
            assert np.flatnonzero(design.categorical).tolist() == places[[2, 6]].tolist()
    y, truth, signs = draw_outcome(sample, kb.Planted(3), kb.Gaussian(0), 1, rng)
    np.testing.assert_allclose(design.X[:, truth] @ signs, y.values)


def test_a_decoy_is_its_function_plus_the_stated_noise(rng):
    sample = kb.LogNormal(5000, 1, 0, decoys=2, decoy_kinds=["copy", "square"], decoy_noise=0.5)(rng)
    z = norm.ppf((rankdata(sample.source.X[:, 0]) - 0.5) / 5000)
    decoys, functions = np.delete(sample.design.X, sample.places, 1), np.c_[z, (z**2 - 1) / np.sqrt(2)]
    fitted = np.linalg.lstsq(functions, decoys)[0]
    np.testing.assert_allclose(sorted(fitted.ravel()), [0, 0, 1, 1], atol=0.03)
    np.testing.assert_allclose((decoys - functions @ fitted).std(axis=0), 0.5, atol=0.02)


def test_decoys_are_complete_beside_gaps_and_need_noise(rng):
    sample = kb.Incomplete(50, 4, 0.3, decoys=9, decoy_kinds=list(KINDS))(rng)
    assert np.isfinite(np.delete(sample.design.X, sample.places, 1)).all()
    for keys, cause in (({"decoy_noise": 0}, "decoy_noise"), ({"decoy_kinds": "cube"}, "decoy_kinds")):
        with pytest.raises(kb.InputError, match=cause):
            kb.Autoregressive(50, 4, 0.3, decoys=2, **keys)


def test_a_real_outcome_stays_with_its_rows_and_every_real_column_is_true(rng):
    from sklearn.datasets import load_diabetes

    X, target = load_diabetes(return_X_y=True)
    sample = draw_design(kb.RealTable("diabetes", n=100, decoys=7), rng)
    y, truth, signs = draw_outcome(sample, *REAL, rng)
    assert sample.design.X.shape == (100, 17) and len(truth) == 10 and not signs.any()
    assert {*map(tuple, np.c_[sample.design.X[:, truth], y.values])} < {*map(tuple, np.c_[X, target])}
    with pytest.raises(kb.InputError, match="both be `observed`"):
        draw_outcome(sample, kb.Planted(2), kb.Observed(), 1, rng)
    with pytest.raises(kb.InputError, match="covariates that have one"):
        draw_outcome(draw_design(kb.Autoregressive(9, 2, 0), rng), *REAL, rng)


@given(
    st.sampled_from(JOINT), st.sampled_from([kb.Mixed, kb.Genotypes]), st.integers(1, 7), st.integers(0, 99)
)
def test_a_signal_depends_on_its_true_columns_and_on_no_other(part, covariates, k, seed):
    X = covariates(300, 10, 0.3)(np.random.default_rng(seed)).X

    def effect(X):
        return part(k, normal_scores=True, scale="sd")(X, 2, np.random.default_rng(seed))

    eta, truth, _ = effect(X)
    assert eta.std() == pytest.approx(2)
    for j in range(10):
        moved = X.copy()
        moved[:, j] = np.roll(X[:, j], 1)
        if j in truth:
            assert not np.allclose(effect(moved).eta, eta)
        elif part in (kb.Network, kb.Subtypes, kb.Polygenic) or len(truth) == k:
            assert np.array_equal(effect(moved).eta, eta)


def test_the_joint_signals_follow_their_formulas(rng):
    X = rng.standard_normal((4000, 4))
    keys = {"support": [0, 1, 2, 3], "signs": "same"}
    expected = np.maximum(X[:, 0], X[:, 1]) + np.maximum(X[:, 2], X[:, 3])
    np.testing.assert_allclose(kb.Maxima(4, among=2, **keys)(X, 1, rng).eta, expected)
    eta = kb.Subtypes(4, **keys)(X, 1, rng).eta
    first = np.isclose(eta, X[:, 0] + X[:, 2])
    assert first.mean() == pytest.approx(0.5, abs=0.03) and np.allclose(
        eta[~first], X[~first][:, 1::2].sum(1)
    )
    met = kb.Rules(4, conditions=4, **keys)(X, 1, rng).eta == 1
    assert np.array_equal(met, (X[met].min(axis=0) <= X).all(axis=1))
    assert len(set(kb.Trees(4, depth=4, **keys)(X, 1, rng).eta)) == 16


def test_the_awkward_outcomes_have_their_traits(rng):
    eta = rng.choice([-0.5, 0.5], 40_000)
    high = eta > 0
    y = kb.Spread()(eta, rng).values
    assert np.log(y[high].var() / y[~high].var()) == pytest.approx(1, abs=0.05) and abs(y[high].mean()) < 0.03
    y = kb.ZeroInflated(20)(eta, rng).values
    assert np.mean(y == 0) == pytest.approx(0.4, abs=0.01) and y[y > 0].mean() == pytest.approx(20, abs=0.2)
    assert np.sum(abs(kb.Outliers()(eta, rng).values) > 10) == 400
    assert np.sum(kb.MistypedCounts(3)(eta[:200], rng).values == 9999) == 1
    y = kb.CrossingHazards()(eta, rng)
    early = y.time < 0.7
    for events, exposure, sign in (
        (early, np.minimum(y.time, 0.7), 1),
        (~early, (y.time - 0.7) * ~early, -1),
    ):
        rates = [(y.event * events)[rows].sum() / exposure[rows].sum() for rows in (high, ~high)]
        np.testing.assert_allclose(np.log(rates), [0.5 * sign, -0.5 * sign], atol=0.05)


def test_matched_pairs_have_their_conditional_odds_ratio(rng):
    sample = draw_design(kb.Matched(40_001, 1, 0, exposed=0.4), rng)
    y = draw_outcome(sample, kb.Planted(1, signs="same"), kb.OneCase(), np.log(3), rng)[0].values
    assert (np.bincount(sample.design.strata, y) == 1).all()
    case_less_control = np.bincount(sample.design.strata, (2 * y - 1) * sample.design.X[:, 0])[:-1]
    assert np.sum(case_less_control > 0) / np.sum(case_less_control < 0) == pytest.approx(3, abs=0.25)


@pytest.mark.parametrize("acts_by", ["curve", "steps", "wave"])
def test_nulls_matter_only_through_the_adjusters_function(acts_by, rng):
    sample = draw_design(kb.Adjusted(20_000, 4, 0, acts_by, share=1), rng)
    y = draw_outcome(sample, kb.Planted(0, confounding=1), kb.Gaussian(), 1, rng)[0].values
    X, age = sample.design.X, sample.design.adjust
    assert slopes(np.c_[X, age], y)[:4].min() > 0.15
    bands = pd.get_dummies(np.floor(age[:, 0] * 2), drop_first=True).to_numpy(float)
    assert abs(slopes(np.c_[X, bands], y)[:4]).max() < 0.03


def test_derived_columns_are_close_to_their_functions_but_not_exact(rng):
    X = kb.Derived(5000, 6, 0.4, derived_share=0.67)(rng).X
    a, b, ratio, total, larger, flag = X.T
    spreads = [min(np.log(ratio * b / a).std(), np.log(ratio * a / b).std())]
    spreads += [np.log(total / (a + b)).std(), np.log(larger / np.maximum(a, b)).std()]
    np.testing.assert_allclose(spreads, 0.15, atol=0.01)
    assert 0.85 < max(np.mean(flag == (x > 1.5)) for x in (a, b)) < 0.98
