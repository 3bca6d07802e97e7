import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from knockbench.testing.posterior import find_sets, least_fdr

CHANCES = st.lists(st.floats(0, 1), min_size=1, max_size=30).map(np.array)


def by_posterior(chance):
    return least_fdr(chance, np.zeros(len(chance)), np.empty((0, len(chance))))


@given(CHANCES, st.floats(0.01, 0.5))
def test_a_lists_mean_doubt_is_within_the_target_and_every_member_has_evidence(chance, fdr):
    listed = by_posterior(chance) <= fdr
    if listed.any():
        assert np.mean(1 - chance[listed]) <= fdr + 1e-12
        assert chance[listed].min() >= (1 - fdr) ** 4 - 1e-12
        assert chance[listed].min() > chance[~listed].max(initial=-1)


def test_sure_findings_are_not_padded():
    chance = np.array([1.0] * 30 + [0.8, 0.3, 0.01])
    assert np.flatnonzero(by_posterior(chance) > 0.1).tolist() == [31, 32]


def test_trusted_knockoffs_count_the_errors(rng):
    """Under the tail P(odds > t) = 0.001 / t, 1,000 knockoffs pass odds of 1 once, and 1.4 is the margin."""
    copy_odds = 0.001 / rng.random((200, 1000))
    chance = np.append(np.full(6, 0.5), np.zeros(994))
    assert least_fdr(chance, np.ones(1000), copy_odds)[0] == pytest.approx(1.4 / 6, rel=0.2)
    assert least_fdr(chance, np.ones(1000), 3 * copy_odds)[0] == pytest.approx(4.2 / 6, rel=0.2)
    assert least_fdr(chance, np.ones(1000), copy_odds, 2.8)[0] == pytest.approx(2.8 / 6, rel=0.2)
    assert least_fdr(chance, np.zeros(1000), copy_odds)[0] == 0.5


def test_a_set_joins_alike_units_that_share_an_effect(rng):
    scores = rng.standard_normal((5, 400))
    scores[1] = scores[0]
    first = np.arange(100) < 55
    draws = sparse.csc_array(np.column_stack([first, ~first, first, ~first, np.ones(100)]).astype(float))
    free, plural = np.ones(5, bool), np.arange(5) == 4
    assert [each.tolist() for each in find_sets(draws, free, plural, scores.__getitem__, 0.1)] == [
        [4],
        [0, 1],
    ]
    assert not find_sets(draws, np.arange(5) != 1, ~free, scores.__getitem__, 0.1)
