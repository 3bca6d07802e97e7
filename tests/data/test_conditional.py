"""The conditional likelihoods of small strata."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

import knockbench as kb
from knockbench.data.folds import folds_of

KINDS = ["continuous", "binary", "count", "ordinal", "survival"]


def outcome(kind, n, rng):
    return {
        "continuous": kb.Continuous(rng.standard_normal(n)),
        "binary": kb.Binary(rng.random(n) < 0.55),
        "count": kb.Count(rng.poisson(1, n)),
        "ordinal": kb.Ordinal(rng.integers(4, size=n)),
        "survival": kb.Survival(rng.integers(1, 9, n), rng.random(n) < 0.7),
    }[kind]


def shuffled_strata(sizes, rng):
    return rng.permutation(np.repeat(np.arange(len(sizes)), sizes))


@given(st.integers(0, 10**6), st.sampled_from([1, 30, 1000]))
def test_the_binary_loss_is_the_chance_of_the_cases_among_all_sets_of_their_size(seed, spread):
    rng = np.random.default_rng(seed)
    strata = shuffled_strata(rng.integers(1, 9, 12), rng)
    y, eta = outcome("binary", len(strata), rng), spread * rng.standard_normal(len(strata))
    kept, expected = rng.random(len(strata)) < 0.8, 0
    for code in range(12):
        own, cases = eta[kept & (strata == code)], y.values[kept & (strata == code)]
        expected += logsumexp([sum(each) for each in combinations(own, int(cases.sum()))]) - own @ cases
    assert y.stratified(strata).derivatives(eta, 1.0 * kept).loss == pytest.approx(expected)


@pytest.mark.parametrize("kind", KINDS)
def test_derivatives_agree_with_differences_and_ignore_each_baseline(kind, rng):
    strata = shuffled_strata([1, 300, 70, 9, *[2] * 20, *[3] * 10], rng)
    n = len(strata)
    y, (eta, x), weights = outcome(kind, n, rng).stratified(strata), rng.standard_normal((2, n)), np.ones(n)
    weights[::7] = 0
    at = y.derivatives(eta, weights)
    moved = y.derivatives(eta + np.outer([1e-5, -1e-5], x), np.tile(weights, (2, 1)))
    assert np.diff(moved.loss)[0] / 2e-5 == pytest.approx(at.residual @ x, abs=1e-5)
    bent = y.hessian_times(x[:, None], eta, weights)[:, 0]
    np.testing.assert_allclose(np.diff(moved.residual, axis=0)[0] / 2e-5, bent, atol=1e-6)
    assert y.row_scores(x[:, None], eta, weights).sum() == pytest.approx(at.residual @ x)
    shifted = y.derivatives(eta + 10 * rng.standard_normal(n)[strata], weights)
    assert shifted.loss == pytest.approx(at.loss) and not at.residual[::7].any()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [2, 6])
def test_the_hessians_root_is_exact_in_pairs_and_close_in_larger_sets(kind, size, rng):
    strata = shuffled_strata([size] * 40, rng)
    y, (eta, x) = outcome(kind, len(strata), rng).stratified(strata), rng.standard_normal((2, len(strata)))
    x, ones, total, mean = x + 5 * strata, np.ones(len(x)), 0, 0
    for row, scale, share in zip(*y.hessian_root(eta, ones), strict=True):
        total, mean = total + (scale * (x[row] - mean)) ** 2, mean + share * (x[row] - mean)
    exact = x @ y.hessian_times(x[:, None], eta, ones)[:, 0]
    assert total == pytest.approx(exact, rel=0.05 if size > 2 and y.is_classes else 1e-8)


def test_few_large_strata_get_dummies_and_others_none():
    def design(count, size):
        return kb.Design(np.zeros((count * size, 1)), strata=np.arange(count * size) // size)

    assert design(10, 20).fixed.shape == (200, 9) and design(10, 20).matched is None
    assert design(10, 19).fixed is None and design(101, 50).fixed is None


def test_folds_keep_matched_sets_and_their_subjects_whole_and_spread_a_large_stratum(rng):
    strata, subject = np.append(np.arange(100) // 2, np.full(50, 50)), np.arange(150)
    subject[2] = 0
    fold = folds_of(kb.Design(np.zeros((150, 1)), strata=strata, subject=subject), 5, rng).argmin(axis=0)
    assert (fold[:100:2] == fold[1:100:2]).all() and fold[0] == fold[2]
    assert (np.bincount(fold[100:]) == 10).all()


def test_what_has_no_conditional_likelihood_is_refused(rng):
    class Other(kb.Continuous):
        kind = "other"

    pairs = np.arange(40) // 2
    with pytest.raises(kb.NotApplicable, match="no likelihood for small strata"):
        Other(rng.random(40)).stratified(pairs)
    with pytest.raises(kb.NotApplicable, match="does not vary within any stratum"):
        kb.Binary(pairs % 2).stratified(pairs)
