"""The tests of screening and regression, where a few rows carry a score."""

import numpy as np
import pytest
from scipy import stats

import knockbench as kb

NULLS = {
    "survival": lambda rng, n: kb.Survival(rng.exponential(size=n), rng.random(n) < 0.5),
    "binary": lambda rng, n: kb.Binary(rng.permutation(n) < n // 10),
    "count": lambda rng, n: kb.Count(rng.negative_binomial(0.7, 0.2, n)),
    "skewed": lambda rng, n: kb.Continuous(rng.lognormal(size=n)),
    "ordinal": lambda rng, n: kb.Ordinal(rng.choice(3, n, p=[0.85, 0.1, 0.05])),
}
METHODS = pytest.mark.parametrize("method", [kb.MarginalTests(), kb.RegressionTests()], ids=type)


def p_value(method, x, y):
    return method(x[:, None], y, 0.05, np.random.default_rng(0)).p_values[0]


@METHODS
@pytest.mark.parametrize("ill", [3, 4, 5])
def test_a_binary_outcome_is_near_fishers_exact_test(method, ill):
    y, carrier = np.arange(300) < 30, np.roll(np.arange(300) < 6, 30 - ill)
    exact = 2 * stats.hypergeom.sf(ill - 1, 300, 30, 6)
    assert 0.9 * exact < p_value(method, carrier, y) < 1.4 * exact


@METHODS
@pytest.mark.parametrize("rank", [20, 40, 60])
def test_survival_is_near_the_exact_tail_of_exponential_times(method, rank):
    y = kb.Survival(np.arange(1, 301), np.ones(300))
    carrier = np.roll(np.arange(300) < 4, rank)
    exact = 2 * stats.gamma.cdf(np.cumsum(1 / np.arange(300, 0, -1))[carrier].sum(), 4)
    assert 0.9 * exact < p_value(method, carrier, y) < 1.4 * exact


@pytest.mark.parametrize("kind", NULLS)
@pytest.mark.parametrize("shares", [[0.98, 0.02], [0.02, 0.58, 0.39, 0.01]], ids=["marker", "level"])
def test_small_p_values_are_no_commoner_than_they_should_be(kind, shares, rng):
    X = rng.choice(len(shares), (300, 500), p=shares)
    select = kb.MarginalTests().prepare(kb.Design(X, np.full(500, len(shares) > 2)), 0.05, rng)
    found = np.array([select(NULLS[kind](rng, 300), 0.05, rng).p_values for _ in range(8)])
    assert np.sum(found < 0.001) <= stats.binom.isf(0.001, found.size, 0.001)  # normal tails give 20 to 60
    assert np.sum(found < 0.05) > 20


@METHODS
@pytest.mark.parametrize("kind", NULLS)
def test_a_rare_marker_with_a_large_effect_is_still_found(method, kind, rng):
    y, X = NULLS[kind](rng, 600), rng.random((600, 5)) < 0.02
    X[:, 2] = np.isin(np.arange(600), np.argsort(-y.null_fit().residual)[:8])
    assert 2 in method(X, y, 0.05, rng).selected
