"""The swap diagnostic: at chance for exchangeable knockoffs, and above it for each kind of fault."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import toeplitz
from scipy.stats import binom, chi2

import knockbench as kb


def exchangeable(n, p, rng):
    """Two noisy views of one AR(1) matrix."""
    shared = rng.standard_normal((n, p)) @ np.linalg.cholesky(toeplitz(0.7 ** np.arange(p))).T
    return shared + 0.7 * rng.standard_normal((2, n, p))


@pytest.mark.parametrize("visits", [1, 5])
def test_its_standard_error_and_level_are_right_for_valid_knockoffs(visits, rng):
    subject, runs = np.repeat(np.arange(80), visits), 200
    tests = [
        kb.swap_test(*np.exp(exchangeable(80, 12, rng))[:, subject], rng, subject=subject)
        for _ in range(runs)
    ]
    z = np.array([(test.accuracy - 0.5) / test.standard_error for test in tests if test.standard_error])
    assert len(z) > 0.9 * runs
    assert abs(z.mean()) < 3.3 / np.sqrt(len(z))
    assert chi2.ppf(0.001, len(z)) < np.sum(z**2) < chi2.isf(0.001, len(z))
    assert sum(test.p_value < 0.05 for test in tests) <= binom.isf(0.001, runs, 0.05)


def faulty(fault, rng):
    X, knockoffs = exchangeable(600, 40, rng)
    if fault == "rows shuffled":
        return X, rng.permutation(X)
    if fault == "not discrete":
        return X.round(), knockoffs
    if fault == "not skewed":
        return np.exp(X / 2), knockoffs * np.exp(X / 2).std() / X.std() + np.exp(X / 2).mean()
    first, second = rng.standard_normal((2, 600, 20))
    return np.c_[first, first**2], np.c_[second, second**2]


@pytest.mark.parametrize("fault", ["rows shuffled", "not discrete", "not skewed", "curves lost"])
def test_it_finds_a_fault(fault, rng):
    assert kb.swap_test(*faulty(fault, rng), rng).p_value < 1e-4


def test_groups_are_swapped_whole(rng):
    X, knockoffs = np.repeat(rng.standard_normal((2, 600, 10)), 3, axis=2) + rng.normal(0, 0.3, (2, 600, 30))
    assert kb.swap_test(X, knockoffs, rng).p_value < 1e-4
    assert kb.swap_test(X, knockoffs, rng, groups=np.arange(30) // 3).p_value > 0.001


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(1, 30), st.integers(1, 6), st.integers(1, 4))
def test_any_small_table_gets_an_answer_and_exact_copies_are_at_chance(n, p, levels):
    rng = np.random.default_rng(0)
    X, knockoffs = rng.integers(levels, size=(2, n, p))
    test = kb.swap_test(X, knockoffs, rng)
    assert 0 <= test.accuracy <= 1 and 0 <= test.p_value <= 1 and test.rows == (n + 1) // 2
    assert kb.swap_test(X, X, rng)[:3] == (0.5, 0, 1)


def test_bad_input_is_refused(rng):
    with pytest.raises(kb.InputError, match="matrices alike"):
        kb.swap_test(np.ones((5, 2)), np.ones((5, 3)), rng)
    with pytest.raises(kb.InputError, match="missing"):
        kb.swap_test(np.ones((5, 2)), np.full((5, 2), np.nan), rng)
