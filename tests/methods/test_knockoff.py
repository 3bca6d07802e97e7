"""The filter itself, with the simplest of samplers and statistics."""

import numpy as np
import pandas as pd
import pytest

import knockbench as kb
from knockbench.covariates.neighbours import cluster, nearest


def independent(X, rng):
    return rng.standard_normal(X.shape)


def correlation(Z, y, rng):
    return np.abs((y - y.mean()) @ Z)


@pytest.fixture
def data(rng):
    X = rng.standard_normal((400, 40))
    return X, X[:, :12].sum(axis=1) + rng.standard_normal(400)


def test_a_statistic_that_favours_the_first_block_gains_nothing(data):
    biased = kb.KnockoffMethod(independent, lambda Z, y, rng: np.linspace(2, 1, Z.shape[1]))
    wins = [(kb.select(*data, seed=seed, method=biased).scores > 0).mean() for seed in range(25)]
    assert abs(np.mean(wins) - 0.5) < 3 * 0.5 / np.sqrt(25 * 40)


def test_duplicates_are_reported_together_and_constants_never(data):
    X, y = data
    X[:, 30], X[:, 31] = 3 - 2 * X[:, 0], 7
    found = kb.select(X, y, method=kb.KnockoffMethod(independent, correlation))
    assert {0, 30} <= set(found.selected)
    assert (found.scores[30], found.scores[31]) == (found.scores[0], 0)


def test_further_draws_give_stability_and_leave_the_selection(data):
    method = kb.KnockoffMethod(independent, correlation)
    once, often = kb.select(*data, method=method), kb.select(*data, method=method, draws=10)
    assert np.array_equal(once.selected, often.selected)
    assert often.details["stability"][:12].min() >= 0.9
    assert 0 < often.details["stability"][12:].mean() < 0.3


def test_derandomised_selections_vary_less_with_the_seed(data):
    def disputed(**settings):
        method = kb.KnockoffMethod(independent, correlation, **settings)
        found = [set(kb.select(*data, seed=seed, method=method).selected) for seed in range(8)]
        assert set.intersection(*found) >= set(range(12))
        return len(set.union(*found) - set.intersection(*found))

    assert disputed(draws=30, derandomise=True) < disputed() / 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"copies": 3}, "one copy only"),
        ({"offset": 2}, "offset must be"),
        ({"derandomise": True}, "draws of 2"),
        ({"clusters": 1.5}, "clusters must be"),
        ({"sampler": lambda X, rng: X[1:]}, "sampler returned shape"),
        ({"statistic": lambda Z, y, rng: Z[0] * np.nan}, "missing or infinite importances"),
    ],
)
def test_bad_parts_are_named(data, settings, message):
    with pytest.raises(kb.InputError, match=message):
        kb.select(*data, method=kb.KnockoffMethod(independent, correlation), **settings)


def test_fixed_x_knockoffs_refuse_other_statistics(data):
    with pytest.raises(kb.InputError, match="Z'Z and Z'y"):
        kb.select(*data, method="knockoff_fixed_x", statistic=kb.RiskReduction())


def test_a_statistic_called_directly_checks_its_input(data, rng):
    X, y = data
    with pytest.raises(kb.InputError, match="400 rows but the outcome has 399"):
        kb.RiskReduction()(X, y[1:], rng)
    X[2, 5] = np.nan
    with pytest.raises(kb.InputError, match="row 2, column 5"):
        kb.LassoCoefficient()(X, y, rng)


@pytest.mark.parametrize(
    "wrap", [kb.Continuous, lambda y: kb.Binary(y > 0), lambda y: kb.Survival(abs(y), y > 0)]
)
def test_a_typed_outcome_in_another_order_is_not_matched_by_position(data, wrap):
    with pytest.raises(kb.InputError, match="indexes of X and y differ"):
        kb.select(pd.DataFrame(data[0]), wrap(pd.Series(data[1])[::-1]), method="bh_screening")


def test_nearest_agrees_with_the_dense_matrix(rng):
    columns = rng.standard_normal((1300, 12))
    products = np.abs(columns @ columns.T)
    np.fill_diagonal(products, -1)
    index, strength = nearest(columns, 5)
    assert np.allclose(strength, -np.sort(-products)[:, :5], rtol=1e-4)
    assert np.allclose(strength, np.take_along_axis(products, index, 1), rtol=1e-4)


@pytest.mark.parametrize(
    ("n", "p", "correlation", "share"),
    [(256, 6000, 0.45, 0.99), (40, 6000, 0.9, 0.99), (128, 26_000, 0.85, 0.97)],
)
def test_nearest_finds_the_strong_pairs_of_very_wide_data(rng, n, p, correlation, share):
    columns = rng.standard_normal((p, n))
    one, other = rng.permutation(p)[:1000].reshape(2, -1)
    columns[other] = -correlation * columns[one] + np.sqrt(1 - correlation**2) * columns[other]
    columns[one[:50], 3:] = 0  # a few rows carry these pairs
    columns[other[:50]] = columns[one[:50]]
    columns /= np.linalg.norm(columns, axis=1, keepdims=True)
    index, strength = nearest(columns, 8)
    found = (index[one] == other[:, None]).any(axis=1)
    assert found[:50].all() and found.mean() >= share
    assert np.allclose(strength, np.abs(np.vecdot(columns[:, None], columns[index])), atol=1e-5)
    assert (np.diff(np.sort(np.column_stack([np.arange(p), index]))) > 0).all()


def test_clusters_recover_blocks_of_either_sign(rng):
    block = rng.permutation(np.repeat(np.arange(8), [1, 1, 2, 2, 3, 5, 30, 30]))
    X = rng.standard_normal((300, 8))[:, block] * rng.choice([-3, 3], 74) + rng.standard_normal((300, 74))
    label = cluster(X, 0.7)
    assert np.array_equal(label[:, None] == label, block[:, None] == block)
