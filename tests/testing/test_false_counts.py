import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import knockbench as kb
from knockbench.testing.false_counts import kfwer_threshold, pfer_threshold
from knockbench.testing.thresholds import least_fdr, threshold

DRAWS = 4000


def null_scores(rng, odds):
    return rng.random((DRAWS, 200)) * np.where(rng.random((DRAWS, 200)) < 1 / (1 + odds), 1, -1)


@pytest.mark.parametrize("odds", [1, 3])
def test_the_expected_number_of_false_discoveries_is_the_one_asked_for(rng, odds):
    false = [np.sum(w >= pfer_threshold(w, 2, odds)) for w in null_scores(rng, odds)]
    assert np.mean(false) == pytest.approx(2, abs=3 * np.std(false) / DRAWS**0.5)


def test_the_chance_of_k_or_more_is_the_negative_binomial_tail(rng):
    """Five positives come before the second negative with chance 7/64, and before the third 29/128."""
    many = [np.sum(w >= kfwer_threshold(w, 5, 0.2)) >= 5 for w in null_scores(rng, 1)]
    assert np.mean(many) == pytest.approx(7 / 64, abs=0.015)
    assert kfwer_threshold(np.ones(50), 1, 0.2) == np.inf


@given(
    st.lists(st.integers(-4, 9), min_size=1, max_size=40), st.sampled_from([0.1, 0.2, 0.5]), st.integers(0, 1)
)
def test_the_least_fdr_gives_the_thresholds_selection(scores, fdr, offset):
    w = np.array(scores, float)
    assert np.array_equal(least_fdr(w, w, offset) <= fdr, w >= threshold(w, fdr, offset))


def test_a_count_can_be_controlled_where_the_fdr_allows_no_list(rng):
    X = rng.standard_normal((200, 20))
    y = X[:, 3] + X[:, 7] + rng.standard_normal(200)
    assert not len(kb.select(X, y, method="knockoff_lcd").selected)
    assert {3, 7} <= set(kb.select(X, y, method="knockoff_lcd", control="pfer").selected)
